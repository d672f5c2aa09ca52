"""What stays of a thread once something is forgotten. Nothing here touches the store.

Any program may have written a thread, so traces are found by reading the messages, and links only
add what reading cannot tell.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from dataclasses import replace
from itertools import pairwise

from wellkept.core.erasure import wording
from wellkept.core.erasure.wording import MASK, FactMatcher
from wellkept.core.messages import blocks, recalled
from wellkept.records import Message

Turn = Sequence[Message]

_WRITES = re.compile("remember|memor|save|note|(?<![a-z])log|update", re.IGNORECASE)
_READS = re.compile("recall|search|find|forget", re.IGNORECASE)
_ID = re.compile(r"\b[0-9]{1,18}\b")
_ASKS_TO_FORGET = re.compile(
    r"(?<!n['’]t )(?<!dont )(?<!not )(?<!never )(?<!always )(?<!\bI )\bforget\b", re.IGNORECASE
)


class Target:
    """What is being forgotten: its ids, its wordings, and the messages it was taken from."""

    def __init__(
        self, ids: Collection[int], texts: Collection[str] = (), sources: Collection[int] = ()
    ) -> None:
        self.ids = frozenset(ids)
        self.sources = frozenset(sources)
        self.wording = FactMatcher(texts)

    def clean(self, turns: Sequence[Turn], resembling: Collection[int]) -> Iterator[Message]:
        """What stays of a thread.

        Every turn loses the exact words and the recalled copies. One that told the fact or asked
        to forget it loses all the key words too. Any other that speaks of it loses the key words
        that the assistant can only have had from memory.
        """
        shown = False
        from_memory = self.wording.keys
        for turn, following in pairwise([*turns, ()]):
            shown = shown or any(id in self.ids for m in turn for id, _ in recalled.notes_in(m))
            gone = self._gone_from(turn)
            if gone or self._restates(turn) or self._asks_to_forget(turn, following):
                yield from self._clean_turn(turn, gone, self.wording.keys)
                continue
            kept = list(self._clean_turn(turn, gone, frozenset()))
            if from_memory:
                from_memory -= _news(kept)
            if shown and from_memory and self._speaks_of_it(turn, resembling):
                kept = list(self._clean_turn(turn, gone, from_memory))
            yield from kept

    def _gone_from(self, turn: Turn) -> set[int]:
        """The messages that go whole: the item, its sources, and one that had a tool store it."""
        gone = {message.id for message in turn} & (self.ids | self.sources)
        calls = (call for message in turn for call in blocks.calls(message))
        if blocks.opens_turn(turn[0]) and any(map(self._stores_it, calls)):
            gone.add(turn[0].id)
        return gone

    def _restates(self, turn: Turn) -> bool:
        return blocks.opens_turn(turn[0]) and self.wording.is_restated_by(turn[0].text)

    def _asks_to_forget(self, turn: Turn, following: Turn) -> bool:
        if self.ids & named_to_forget(turn):
            return True
        # A model often has the user confirm first. At a thread's end, the call is yet to be stored.
        leads_to_it = (
            self.ids & named_to_forget(following)
            if following
            else _ASKS_TO_FORGET.search(turn[0].text)
        )
        return bool(leads_to_it) and self.wording.is_told_by(_heard(turn))

    def _speaks_of_it(self, turn: Turn, resembling: Collection[int]) -> bool:
        return any(m.id in resembling for m in turn) or self.wording.is_told_by(_heard(turn))

    def _stores_it(self, call: blocks.Call) -> bool:
        given = (text.strip() for text in blocks.strings(call.arguments))
        writes = _WRITES.search(call.name) and not _READS.search(call.name)
        return bool(writes) and not self.wording.texts.isdisjoint(given)

    def _is_in(self, value: object) -> bool:
        return any(
            self.wording.quote.search(text) or any(id in self.ids for id, _ in recalled.notes(text))
            for text in blocks.strings(value)
        )

    def _clean_turn(self, turn: Turn, gone: Set[int], keys: Set[int]) -> Iterator[Message]:
        """A turn less the messages that are `gone`, the exact words, and these key words."""
        for round in blocks.rounds(turn):
            pairs = {call for call, id in recalled.receipts(round) if id in self.ids}
            pairs |= {id for m in round for id in self._carrying(m, keys, whole=m.id in gone)}
            for message in round:
                if message.id not in gone and (kept := self._clean(message, pairs, keys)):
                    yield kept

    def _carrying(self, message: Message, keys: Set[int], *, whole: bool) -> Iterator[str]:
        """The ids of the tool calls and results that must go."""
        for call in blocks.calls(message):
            given = " ".join(blocks.strings(call.arguments))
            tells = keys and keys & wording.terms(given) and self.wording.is_told_by(given)
            if whole or tells or self._is_in(call.arguments) or self._stores_it(call):
                yield call.id
        for result in blocks.results(message):
            if whole or self._is_in(result.content):
                yield result.id

    def _clean(self, message: Message, pairs: Set[str], keys: Set[int]) -> Message | None:
        """A message less those calls and results, and less its reasoning if it may be involved."""
        quote = self.wording.quote

        def masked(text: str) -> str:
            text = quote.sub(MASK, text)
            return text if blocks.results(message) else wording.redact(text, keys)

        def is_copy(id: int, note: str) -> bool:
            return id in self.ids or bool(quote.search(note))

        def clean(text: str) -> str:
            return recalled.changed_outside(recalled.without(text, is_copy), masked)

        cleaned = replace(
            message,
            content=blocks.rewritten(message.content, clean),
            recalled=message.recalled and recalled.without(message.recalled, is_copy),
            metadata=blocks.rewritten(message.metadata, lambda text: quote.sub(MASK, text)),
        )
        if self._is_in(cleaned.metadata):
            cleaned = replace(cleaned, metadata={})
        if cleaned == message and not pairs and not keys and not self._is_in(message.content):
            return message
        return blocks.without(cleaned, pairs=pairs, reasoning=True)


def named_to_forget(said: Iterable[Message]) -> set[int]:
    """The ids that these messages pass to a tool that forgets."""
    calls = (call for message in said for call in blocks.calls(message) if "forget" in call.name)
    return {int(digits) for call in calls for digits in _ID.findall(str(call.arguments))}


def _heard(said: Iterable[Message]) -> str:
    """All that these messages say, pass to tools and get back, but for recalled blocks."""
    parts = [
        [m.text, [c.arguments for c in blocks.calls(m)], [r.content for r in blocks.results(m)]]
        for m in said
    ]
    return "\n".join(map(recalled.outside, blocks.strings(parts)))


def _news(turn: Turn) -> set[int]:
    """The terms that a turn gives the assistant. A result that echoes its call gives none."""
    others = [message for message in turn if message.role != "assistant"]
    found = wording.terms(_heard(message for message in others if blocks.results(message)))
    if found:
        found -= wording.terms(_heard(message for message in turn if blocks.calls(message)))
    return found | wording.terms("\n".join(message.text for message in others))
