"""A prompt block being filled."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from wellkept.core import included
from wellkept.core.engine import Engine
from wellkept.core.recall import prompt
from wellkept.core.recall.companions import Part
from wellkept.core.recall.excerpts import Excerpt, wording
from wellkept.core.recall.prompt import Note
from wellkept.core.recall.repeats import Repeats
from wellkept.core.recall.updates import Updates
from wellkept.records import Context, Fact
from wellkept.text import sentences

SHORTEST_REPEAT = 7  # in letters. Anything shorter, like "yes", means something new each time.


class Block:
    """Takes notes while they fit a budget, and says nothing twice.

    `known` is text that the model sees anyway. `repeats` says which entries stand for several,
    and `origins` which items are from other scopes. What has `updates` comes only with those of
    them that the model was not `shown` before.
    """

    def __init__(
        self,
        engine: Engine,
        budget: int,
        known: str,
        query: str,
        repeats: Repeats,
        origins: Mapping[int, included.Origin],
        updates: Updates,
        shown: Collection[int],
    ) -> None:
        self._origins, self._updates, self._shown = origins, updates, shown
        self._count, self._timezone = engine.count_tokens, engine.clock.timezone
        self._meter, self._budget, self._repeats = engine.meter, budget, repeats
        self._known, self._asked = set(_wordings(known)), set(_wordings(query))
        self._said: set[tuple[str | None, str]] = set()  # speaker and sentence
        self._notes: dict[int, Note] = {}
        self._chosen: dict[int, set[int]] = {}  # the sentences of each excerpt
        self._partial: set[int] = set()
        self._costs: dict[int, int] = {}
        self._titles: set[str] = set()
        self.used = self._count(prompt.render([], 99, self._timezone))

    @property
    def facts(self) -> list[Fact]:
        return [note.item for note in self._notes.values() if isinstance(note.item, Fact)]

    def holds(self, facts: Sequence[Fact], most: int) -> bool:
        """Whether all of these facts together come to `most` tokens at most."""
        return self._count(prompt.render(map(self._whole, facts), 0, self._timezone)) <= most

    def take_facts(self, facts: Iterable[Fact], most: int) -> None:
        """Take each in turn that still fits within `most` tokens in all."""
        for fact in facts:
            if fact.id not in self._notes:
                self._take([], [fact, *self._updates.of_fact(fact)], most)

    def quote(self, parts: Sequence[Part], most: int) -> bool:
        """Take these sentences together, or none. False if they do not fit in `most` tokens."""
        if not any(self._is_new(parts[0][0], at) for at in parts[0][1]):
            return True  # what the others were needed for is there already
        new: dict[Excerpt, set[int]] = {}
        said = set()
        # Of two that say the same, the later is kept.
        for excerpt, wanted in sorted(parts, key=lambda part: part[0].order, reverse=True):
            for at in wanted:
                if self._is_new(excerpt, at) and _saying(excerpt, at) not in said:
                    said.add(_saying(excerpt, at))
                    new.setdefault(excerpt, set(self._chosen.get(excerpt.item.id, ()))).add(at)
        later = [
            fact
            for each, chosen in new.items()
            for at in chosen
            for fact in self._updates.of_sentence(each.item.id, each.sentences[at])
        ]
        if not self._take([self._note(each, chosen) for each, chosen in new.items()], later, most):
            return False
        self._chosen |= {excerpt.item.id: chosen for excerpt, chosen in new.items()}
        self._said |= said
        self._partial -= {excerpt.item.id for excerpt in new}
        self._partial |= {e.item.id for e, chosen in new.items() if not e.is_all(chosen)}
        return True

    def is_told(self, excerpt: Excerpt) -> bool:
        """Whether the model gets some of an excerpt, from its own note or from elsewhere."""
        return not all(self._is_new(excerpt, at) for at in range(len(excerpt.sentences)))

    def finish(self, facts: int, wanted: Collection[int]) -> Context:
        """The block. It counts as left out what is missing of so many facts and these other ids."""
        notes = list(self._notes.values())

        def left_out() -> int:
            shown = sum(isinstance(n.item, Fact) and n.item.id not in wanted for n in notes)
            return max(0, facts - shown) + len(set(wanted) - {note.item.id for note in notes})

        # A caller's counter need not be additive, so the whole is what counts in the end.
        while notes or left_out():
            text = prompt.render(notes, left_out(), self._timezone)
            if (tokens := self._count(text)) <= self._budget:
                ids = tuple(note.item.id for note in notes)
                partial = tuple(id for id in ids if id in self._partial)
                self._meter.add(recalled_blocks=1, recalled_tokens=tokens)
                return Context(text, tokens, ids, left_out(), partial)
            if not notes:
                break
            notes.pop()
        return Context("", 0, (), left_out())

    def _is_new(self, excerpt: Excerpt, at: int) -> bool:
        if at in self._chosen.get(excerpt.item.id, ()):
            return False
        _, words = saying = _saying(excerpt, at)
        # That the query was said before is no news. That it happened on some day is.
        echoes = excerpt.item.kind == "message" and words in self._asked
        return len(words) < SHORTEST_REPEAT or not (
            echoes or saying in self._said or words in self._known
        )

    def _note(self, excerpt: Excerpt, chosen: Collection[int]) -> Note:
        note = self._repeats.note(excerpt.item)
        return replace(note, text=excerpt.quotation(chosen), origin=self._origins.get(note.item.id))

    def _whole(self, fact: Fact) -> Note:
        return Note(fact, origin=self._origins.get(fact.id))

    def _take(self, quotations: Sequence[Note], facts: Sequence[Fact], most: int) -> bool:
        facts = [f for f in facts if f.id not in self._notes and f.id not in self._shown]
        notes = [*quotations, *map(self._whole, facts)]
        costs = {n.item.id: self._count(prompt.line(n, self._timezone) + "\n") for n in notes}
        headings = self._headings(notes) - self._titles
        more = sum(cost - self._costs.get(id, 0) for id, cost in costs.items())
        more += sum(self._count(title + "\n") for title in headings)
        if self.used + more > min(most, self._budget):
            return False
        self.used += more
        self._costs |= costs
        self._titles |= headings
        self._notes |= {note.item.id: note for note in notes}
        self._known.update(each for fact in facts for each in _wordings(fact.text))
        return True

    def _headings(self, notes: Sequence[Note]) -> set[str]:
        return {title for note in notes for title in prompt.headings(note, self._timezone)}


def _saying(excerpt: Excerpt, at: int) -> tuple[str | None, str]:
    return excerpt.speaker, excerpt.wordings[at]


def _wordings(text: str) -> list[str]:
    return [wording(sentence) for sentence in sentences.split(text)]
