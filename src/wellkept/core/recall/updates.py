"""What promotion knows to have changed, so that the old is never shown without the new."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from wellkept.core import included, topics
from wellkept.core.engine import Scoped
from wellkept.records import Fact
from wellkept.storage import Transaction, facts, items, links
from wellkept.text import forms

Vectors = dict[int, NDArray[np.float32]]

CLOSEST = 2  # of many facts that may outdate one, so many come with it, and also the latest


class Updates:
    """The later news on some facts, and on the facts that were made from some messages."""

    def __init__(
        self,
        scoped: Scoped,
        given: Sequence[Fact],
        message_ids: Collection[int],
        vectors_of: Callable[[Sequence[Fact]], Vectors],
    ) -> None:
        self.origins: dict[int, included.Origin] = {}
        self._now, self._given, self._vectors_of = scoped.now(), given, vectors_of
        self._facts: dict[int, Fact] = {}
        self._versions: dict[int, list[int]] = defaultdict(list)  # the later ones, of past facts
        self._doubters: dict[int, list[int]] = defaultdict(list)
        self._made: dict[int, list[int]] = defaultdict(list)
        if given or message_ids:
            ids = {fact.id for fact in given}
            with scoped.read() as tx:
                for origin in included.visit(tx, scoped):
                    self.origins |= dict.fromkeys(self._load(tx, ids, message_ids), origin)

    def of_fact(self, fact: Fact) -> list[Fact]:
        """Return the facts that outdate this one or may do so, and those that follow them.

        In a busy topic one doubt leads to the next, until the fact would fit in no prompt. So of
        many, only the likeliest are returned.
        """
        certain = self._versions[fact.id]
        possible = [id for id in self._following(fact.id) if id not in certain]
        if len(possible) > CLOSEST + 1:
            closest = sorted(possible, key=lambda id: -self._likeness(id, fact.id))[:CLOSEST]
            possible = [*closest, max(possible)]
        ids = [*certain, *(each for id in possible for each in (id, *self._versions[id]))]
        return [self._facts[id] for id in dict.fromkeys(ids) if id in self._facts and id != fact.id]

    def of_sentence(self, message: int, sentence: str) -> list[Fact]:
        """Return the facts that say what has become of a sentence."""
        made = self.made_of(message, sentence)
        ended = [fact for fact in made if fact.status == "past" and fact.reason]
        return ended + [later for fact in made for later in self.of_fact(fact)]

    def is_outdated(self, message: int, sentence: str) -> bool:
        """Whether facts were made of a sentence, and all of them have ended.

        A plan whose day has merely come is not outdated: "I start in June" tells where one works.
        """
        made = self.made_of(message, sentence)
        return bool(made) and all(f.status == "past" and not self._has_come(f) for f in made)

    def made_of(self, message: int, sentence: str) -> list[Fact]:
        """Return the facts that promotion made of a sentence."""
        made = [self._facts[id] for id in self._made.get(message, ()) if id in self._facts]
        said = forms.wording(sentence) if made else ""
        return [f for f in made if (told := forms.wording(f.text)).endswith(said) or told in said]

    def _following(self, first: int) -> list[int]:
        found, waiting = list[int](), [first]
        while waiting:
            older = waiting.pop()
            for id in (*self._versions[older], *self._doubters[older]):
                if id in self._facts and id not in found and id != first:
                    found.append(id)
                    waiting.append(id)
        return found

    def _likeness(self, one: int, other: int) -> float:
        vectors = self._vectors
        return float(vectors[one] @ vectors[other]) if one in vectors and other in vectors else 0

    @cached_property
    def _vectors(self) -> Vectors:
        return self._vectors_of([*self._given, *self._facts.values()])

    def _has_come(self, fact: Fact) -> bool:
        return topics.of(fact) == "plans" and not (fact.reason or self.of_fact(fact))

    def _load(self, tx: Transaction, ids: Collection[int], messages: Collection[int]) -> list[int]:
        """Read one scope's part, and return the ids of the facts that were found in it."""
        found, wanted = [], set[int]()
        for link in links.to_origins(tx, messages, links.SOURCE):
            self._made[link.origin].append(link.item)
            wanted.add(link.item)
        asked = {*ids, *wanted}
        while asked:
            for link in links.of_items(tx, asked, links.DOUBTED):
                self._doubters[link.item].append(link.origin)
                wanted.add(link.origin)
            new = (
                [f for f in items.get(tx, wanted - self._facts.keys()) if f.kind == "fact"]
                if wanted
                else []
            )
            hidden = links.off_record_among(tx, [fact.id for fact in new])
            new = [fact for fact in new if fact.id not in hidden]
            for fact in new:
                self._facts[fact.id] = fact.as_fact(self._now)
                if fact.status(self._now) == "past":
                    later = [v.id for v in facts.versions(tx, fact.lineage) if v.id > fact.id]
                    self._versions[fact.id] = later
                    wanted.update(later)
            found += [fact.id for fact in new]
            asked = {fact.id for fact in new}
        return found
