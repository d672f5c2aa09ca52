"""What an item leaves behind in threads, and its removal.

Any program may have written a thread, so traces are found by reading the messages, and links only
add what reading cannot tell. All of this runs inside one transaction.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace

from wellkept.core.threads import blocks, messages, recalled, wording
from wellkept.core.threads.wording import BLOT, Wording
from wellkept.records import Message
from wellkept.storage import Transaction, items, threads
from wellkept.storage.store import Row

_WRITES = re.compile("remember|memor|save|note|(?<![a-z])log|update", re.IGNORECASE)
_READS = re.compile("recall|search|find|forget", re.IGNORECASE)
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
        self.wording = Wording(texts)

    def clean(
        self, turns: Sequence[Sequence[Message]], resembling: Collection[int]
    ) -> Iterator[Message]:
        """What stays of a thread."""
        shown = False
        unsaid = self.wording.keys  # those that only the memory could have told the assistant
        for turn in turns:
            gone = self.ids | self.sources
            calls = [call for message in turn for call in blocks.calls(message)]
            if blocks.opens_turn(turn[0]) and any(map(self._stores_it, calls)):
                gone |= {turn[0].id}
            shown = shown or any(id in self.ids for m in turn for id, _ in recalled.notes_in(m))

            if (
                any(message.id in gone for message in turn)
                or any(map(self.is_forgotten_by, calls))
                or (turn is turns[-1] and self._asks_to_forget(turn))
            ):
                yield from self._clean_turn(turn, gone, self.wording.keys)
                continue
            kept = list(self._clean_turn(turn, gone, frozenset()))
            unsaid -= _news(kept) if unsaid else set()
            alike = any(message.id in resembling for message in turn)
            if shown and unsaid and (alike or self.wording.is_told_by(_heard(turn))):
                kept = list(self._clean_turn(turn, gone, unsaid))
            yield from kept

    def is_forgotten_by(self, call: blocks.Call) -> bool:
        return "forget" in call.name and not self.ids.isdisjoint(_numbers(call))

    def _asks_to_forget(self, turn: Sequence[Message]) -> bool:
        return bool(_ASKS_TO_FORGET.search(turn[0].text)) and self.wording.is_told_by(_heard(turn))

    def _stores_it(self, call: blocks.Call) -> bool:
        given = (text.strip() for text in blocks.strings(call.arguments))
        writes = _WRITES.search(call.name) and not _READS.search(call.name)
        return bool(writes) and not self.wording.texts.isdisjoint(given)

    def _is_in(self, value: object) -> bool:
        return any(
            self.wording.quote.search(text) or any(id in self.ids for id, _ in recalled.notes(text))
            for text in blocks.strings(value)
        )

    def _clean_turn(
        self, turn: Sequence[Message], gone: Set[int], keys: Set[int]
    ) -> Iterator[Message]:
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
        quote = self.wording.quote

        def blot(text: str) -> str:
            text = quote.sub(BLOT, text)
            return text if blocks.results(message) else wording.blot(text, keys)

        def is_copy(id: int, note: str) -> bool:
            return id in self.ids or bool(quote.search(note))

        def clean(text: str) -> str:
            return recalled.changed_outside(recalled.without(text, is_copy), blot)

        cleaned = replace(
            message,
            content=blocks.rewritten(message.content, clean),
            recalled=message.recalled and recalled.without(message.recalled, is_copy),
            metadata=blocks.rewritten(message.metadata, lambda text: quote.sub(BLOT, text)),
        )
        if self._is_in(cleaned.metadata):
            cleaned = replace(cleaned, metadata={})
        if cleaned == message and not pairs and not keys and not self._is_in(message.content):
            return message
        return blocks.without(cleaned, pairs=pairs, reasoning=True)


@dataclass(frozen=True)
class Removal:
    """What one thread loses. `edited` and `withheld` hold whole rows, as they will be."""

    thread: Row
    deleted: list[int]
    edited: list[Row]
    withheld: list[Row]
    drops_summary: bool

    def apply(self, tx: Transaction) -> None:
        items.delete(tx, self.deleted)
        for row in self.edited + self.withheld:
            names = ("text", "content", "metadata", "envelope")
            items.update(tx, [row["id"]], **{name: row[name] for name in names})
        threads.revise(tx, self.thread, drop_summary=self.drops_summary)


def find(tx: Transaction, target: Target, resembling: Collection[int] = ()) -> list[Removal]:
    """Every thread's traces, expired threads included.

    Key words that stay, in a `resembling` message or a turn that tells the fact, are withheld from
    summaries and promotion from now on.
    """
    everywhere = tx.rows("SELECT * FROM threads WHERE scope = :scope ORDER BY id")
    found = (_in_thread(tx, thread, target, resembling) for thread in everywhere)
    return [removal for removal in found if removal]


def delete_threads(tx: Transaction, ids: Sequence[int]) -> int:
    """Delete threads, and recalled copies of their messages. Gives the number of messages."""
    gone = tx.column("SELECT id FROM items WHERE scope = :scope AND thread IN :ids", ids=list(ids))
    items.delete(tx, gone)
    tx.run("DELETE FROM threads WHERE scope = :scope AND id IN :ids", ids=list(ids))
    delete_copies(tx, gone)
    return len(gone)


def delete_copies(tx: Transaction, ids: Collection[int]) -> None:
    """Remove the recalled copies of items that are gone. What anyone said stays as it is."""
    holders = ids and tx.rows(
        """
        SELECT * FROM threads WHERE scope = :scope AND id IN (
            SELECT thread FROM items WHERE scope = :scope AND content LIKE '%<memory>%'
        )
        """
    )
    target = Target(ids)
    for thread in holders or ():
        if removal := _in_thread(tx, thread, target, ()):
            removal.apply(tx)


def admit(tx: Transaction, rows: Sequence[Row]) -> list[Row]:
    """New messages, less the copies of anything that was forgotten while they were on their way."""
    drafts = [items.as_message(items.DEFAULTS | row | {"id": 0}, "") for row in rows]
    named = {id for draft in drafts for id, _ in recalled.notes_in(draft)}
    for call in (call for draft in drafts for call in blocks.calls(draft)):
        named.update(_numbers(call) if "forget" in call.name else ())
    if not (gone := threads.forgotten_among(tx, named)):
        return list(rows)

    def clean(text: str) -> str:
        kept = recalled.without(text, lambda id, _: id in gone)
        return kept if kept == text or kept.strip() else BLOT

    admitted = []
    for row, draft in zip(rows, drafts, strict=True):
        if any(map(Target(gone).is_forgotten_by, blocks.calls(draft))):
            draft = blocks.without(draft, reasoning=True) or draft
        draft = replace(draft, content=blocks.rewritten(draft.content, clean))
        admitted.append(row | messages.columns(row, draft))
    return admitted


def _in_thread(
    tx: Transaction, thread: Row, target: Target, resembling: Collection[int]
) -> Removal | None:
    rows = {row["id"]: row for row in threads.messages(tx, thread["id"])}
    before = {id: items.as_message(row, thread["name"]) for id, row in rows.items()}
    turns = blocks.turns(before.values())
    after = {message.id: message for message in target.clean(turns, resembling)}

    deleted: list[int] = []
    edited: list[Row] = []
    for id, original in before.items():
        kept = after.get(id)
        # Reasoning can restate all that came before it, and some of it is encrypted.
        if kept and (deleted or edited) and blocks.reasons(kept):
            kept = blocks.without(kept, reasoning=True)
        if kept is None:
            deleted.append(id)
        elif kept != original:
            rows[id] |= messages.columns(rows[id], kept)
            edited.append(rows[id])

    withheld, gone = [], set(deleted)
    for turn in turns if target.wording.keys else ():
        tells = target.wording.is_told_by("\n".join(message.text for message in turn))
        for id in (m.id for m in turn if m.id not in gone and (tells or m.id in resembling)):
            if keys := target.wording.keys & wording.terms(rows[id]["text"]):
                rows[id]["envelope"] = messages.withholding(rows[id], keys)
                withheld.append(rows[id])

    # A summary is made from what was said, so a lost tool call or recalled note leaves it sound.
    unsaid = [id for id in deleted if before[id].text] + [row["id"] for row in withheld]
    unsaid += [row["id"] for row in edited if row["text"] != before[row["id"]].text]
    drops_summary = thread["summary"] is not None and (
        any(id <= thread["summarised_to"] for id in unsaid)
        or bool(target.wording.quote.search(thread["summary"]))
        or target.wording.is_told_by(thread["summary"])
    )
    if deleted or edited or withheld or drops_summary:
        return Removal(thread, deleted, edited, withheld, drops_summary)
    return None


def _heard(said: Iterable[Message]) -> str:
    """All that these messages say, pass to tools and get back, but for recalled blocks."""
    parts = [
        [m.text, [c.arguments for c in blocks.calls(m)], [r.content for r in blocks.results(m)]]
        for m in said
    ]
    return "\n".join(map(recalled.outside, blocks.strings(parts)))


def _news(turn: Sequence[Message]) -> set[int]:
    """The terms that a turn gives the assistant. A result that echoes its call gives none."""
    others = [message for message in turn if message.role != "assistant"]
    found = wording.terms(_heard(message for message in others if blocks.results(message)))
    if found:
        found -= wording.terms(_heard(message for message in turn if blocks.calls(message)))
    return found | wording.terms("\n".join(message.text for message in others))


def _numbers(call: blocks.Call) -> set[int]:
    return {int(digits) for digits in re.findall(r"\b[0-9]{1,18}\b", str(call.arguments))}
