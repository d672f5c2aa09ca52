"""What a user said after a fact that may outdate it, where promotion made nothing of it.

"Report sent" is too slight to end a fact. But a model that sees both can tell what holds.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from wellkept.core import topics
from wellkept.core.recall.companions import RIVALS, Part, outdating, text_of
from wellkept.core.recall.excerpts import Scored
from wellkept.core.recall.sources import Sources
from wellkept.core.recall.updates import Updates
from wellkept.records import Fact
from wellkept.text.reader import Text

ALIKE = 0.3  # the cosine of a fact and a sentence, below which the reader is not asked


def after(
    facts: Sequence[Fact], hits: Sequence[Scored], sources: Sources, updates: Updates
) -> Iterator[Part]:
    """Yield such sentences from `hits`, which are the user's turns."""
    if not (facts and hits):
        return
    said = [(hit, at) for hit in hits for at in hit.best]
    meanings = np.array([text_of(hit, at).vector for hit, at in said])
    vectors, reader = sources.vectors(facts), hits[0].matches.query.reader

    def is_rival(fact: Fact, hit: Scored, at: int) -> bool:
        return (
            hit.speaker == fact.metadata.get("speaker", "user")
            and (hit.item.at, hit.item.id) > (topics.said(fact), fact.id)
            and not updates.made_of(hit.item.id, hit.sentences[at])
            and reader.read(text_of(hit, at)).chance("tell", "rule") >= 0.5
        )

    for fact in (each for each in facts if each.id in vectors):
        alike = np.vecdot(meanings, vectors[fact.id])
        near = (said[n] for n in np.argsort(-alike)[: np.count_nonzero(alike > ALIKE)].tolist())
        rivals = (((hit, [at]), text_of(hit, at)) for hit, at in near if is_rival(fact, hit, at))
        yield from outdating(Text(fact.text, vectors[fact.id]), [*islice(rivals, RIVALS)], reader)
