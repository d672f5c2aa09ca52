"""Which facts seem to replace older ones, where no key says so."""

from collections.abc import Callable, Mapping

import numpy as np

from wellkept.search import traits
from wellkept.search.candidates import Candidates
from wellkept.search.scan import Rows
from wellkept.text.reader import Text

Texts = Callable[[list[int]], Mapping[int, str]]
"""Gives the texts of items by their ids."""

OUTDATED = 3  # only the best so many facts matter if they are outdated
COMPARED = 8  # of the best facts, and as many again of those that tell of a change
ALIKE = 0.25  # a cosine
AS_APT = 0.65  # the share of the older fact's cosine with the query that a silent rival needs
LIKELY = 0.4


def replacements(found: Candidates, facts: Rows, texts: Texts) -> list[tuple[int, int]]:
    """Return pairs of a newer fact and an older one, oldest first. `facts` has the best first."""
    changes, rest = found.has(traits.CHANGE), facts[COMPARED:]
    rest = rest[changes[rest]]
    likeness = np.vecdot(found.vectors[rest], found.vectors[facts[0]])
    rivals = np.concatenate([facts[:COMPARED], rest[np.argsort(-likeness)[:COMPARED]]])
    best = facts[:OUTDATED]
    order = np.lexsort((found["id"], found["at"])).argsort()
    # In each of these, the row is the newer fact and the column the older.
    possible = order[rivals, None] > order[best]
    possible &= found.vectors[rivals] @ found.vectors[best].T > ALIKE
    as_apt = found.cosines[rivals, None] > AS_APT * found.cosines[best]
    as_apt &= (found.holds[rivals, None] >= found.holds[best]).all(axis=2)
    possible &= as_apt | changes[rivals, None]
    pairs = [(int(rivals[new]), int(best[old])) for new, old in np.argwhere(possible)]
    if not pairs:
        return []
    ids = {row: int(found["id"][row]) for pair in pairs for row in pair}
    written = texts(list(ids.values()))
    read = {row: Text(written.get(id, ""), found.vectors[row]) for row, id in ids.items()}
    asked = Text(found.query.text).words.figures  # "order 77" is not answered by a later order
    pairs = [(n, o) for n, o in pairs if asked & read[o].words.figures <= read[n].words.figures]
    relations = found.query.reader.compare([(read[old], read[new]) for new, old in pairs])
    likely = (pair for pair, each in zip(pairs, relations, strict=True) if each.outdates >= LIKELY)
    return sorted(likely, key=lambda pair: order[pair[0]])
