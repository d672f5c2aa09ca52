"""What an item leaves behind in threads, and its removal.

Any program may have written a thread, so traces are found by reading the messages, and links only
add what reading cannot tell. All of this runs inside one transaction.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from wellkept.core.threads import blocks, messages, recalled
from wellkept.records import Message
from wellkept.storage import Transaction, items, threads
from wellkept.storage.store import Row

BLOT = "[forgotten]"
SHORTEST_QUOTE = 5  # anything shorter, like "yes" or "42", turns up everywhere by chance
_NEVER = re.compile("(?!)")
_READS = re.compile("recall|search|find|forget", re.IGNORECASE)


class Target:
    """What is being forgotten: its ids, its wordings, and the messages it was taken from."""

    def __init__(
        self, ids: Collection[int], texts: Collection[str] = (), sources: Collection[int] = ()
    ) -> None:
        self.ids = frozenset(ids)
        self.sources = frozenset(sources)
        self._texts = {text.strip() for text in texts}
        quotes = (text.rstrip(".!。") for text in self._texts)
        self.quote = _any_of(q for q in quotes if len(q.encode()) >= SHORTEST_QUOTE)
        self._word = _any_of(word for text in texts for word in _telling_words(text))

    def clean_turn(self, turn: Sequence[Message], *, latest: bool) -> Iterator[Message]:
        """What stays of a turn."""
        calls = [call for message in turn for call in blocks.calls(message)]
        gone = self.ids | self.sources
        if blocks.opens_turn(turn[0]) and any(map(self._stores_it, calls)):
            gone |= {turn[0].id}
        # Where it was first told, or asked to be forgotten, it is named in other words too.
        about_it = (
            any(message.id in gone for message in turn)
            or any(map(self.is_forgotten_by, calls))
            or (latest and "forget" in turn[0].text.casefold())
        )
        for round in blocks.rounds(turn):
            pairs = {id for m in round for id in self._carrying(m, whole=m.id in gone)}
            for message in round:
                if message.id not in gone and (kept := self._clean(message, pairs, about_it)):
                    yield kept

    def is_forgotten_by(self, call: blocks.Call) -> bool:
        return "forget" in call.name and not self.ids.isdisjoint(_numbers(call))

    def _stores_it(self, call: blocks.Call) -> bool:
        given = (text.strip() for text in blocks.strings(call.arguments))
        return not self._texts.isdisjoint(given) and not _READS.search(call.name)

    def _is_in(self, value: object) -> bool:
        return any(
            self.quote.search(text) or any(id in self.ids for id, _ in recalled.notes(text))
            for text in blocks.strings(value)
        )

    def _carrying(self, message: Message, *, whole: bool) -> Iterator[str]:
        """The ids of the tool calls and results that must go."""
        for call in blocks.calls(message):
            if whole or self._is_in(call.arguments) or self._stores_it(call):
                yield call.id
        for result in blocks.results(message):
            if whole or self._is_in(result.content) or self.ids & {*recalled.written_by(result)}:
                yield result.id

    def _clean(self, message: Message, pairs: set[str], about_it: bool) -> Message | None:
        def blot(text: str) -> str:
            pieces = self.quote.split(text)
            if about_it and not blocks.results(message):
                pieces = [part for piece in pieces for part in self._word.split(piece)]
            return BLOT.join(pieces)

        def is_copy(id: int, note: str) -> bool:
            return id in self.ids or bool(self.quote.search(note))

        def clean(text: str) -> str:
            return recalled.changed_outside(recalled.without(text, is_copy), blot)

        cleaned = replace(
            message,
            content=blocks.rewritten(message.content, clean),
            recalled=message.recalled and recalled.without(message.recalled, is_copy),
            metadata=blocks.rewritten(message.metadata, lambda text: self.quote.sub(BLOT, text)),
        )
        if self._is_in(cleaned.metadata):
            cleaned = replace(cleaned, metadata={})
        if cleaned == message and not pairs and not about_it and not self._is_in(message.content):
            return message
        return blocks.without(cleaned, pairs=pairs, reasoning=True)


@dataclass(frozen=True)
class Removal:
    """What one thread loses. `edited` holds whole rows, as they will be."""

    thread: Row
    deleted: list[int]
    edited: list[Row]
    withheld: list[Row]
    drops_summary: bool

    def apply(self, tx: Transaction) -> None:
        items.delete(tx, self.deleted)
        for row in self.edited:
            names = ("text", "content", "metadata", "envelope")
            items.update(tx, [row["id"]], **{name: row[name] for name in names})
        for row in self.withheld:
            items.update(tx, [row["id"]], envelope=items.envelope_with(row, withheld=True))
        threads.revise(tx, self.thread, drop_summary=self.drops_summary)


def find(tx: Transaction, target: Target, resembling: Collection[int] = ()) -> list[Removal]:
    """Every thread's traces, expired threads included.

    `resembling` messages stay, but are withheld from summaries and promotion from now on.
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
    after = {
        message.id: message
        for turn in turns
        for message in target.clean_turn(turn, latest=turn is turns[-1])
    }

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
    withheld = [rows[id] for id in resembling if id in rows and id not in deleted]

    # A summary is made from what was said, so a lost tool call or recalled note leaves it sound.
    unsaid = [id for id in deleted if before[id].text] + [row["id"] for row in withheld]
    unsaid += [row["id"] for row in edited if row["text"] != before[row["id"]].text]
    drops_summary = thread["summary"] is not None and (
        any(id <= thread["summarised_to"] for id in unsaid)
        or bool(target.quote.search(thread["summary"]))
    )
    if deleted or edited or withheld or drops_summary:
        return Removal(thread, deleted, edited, withheld, drops_summary)
    return None


def _any_of(phrases: Iterable[str]) -> re.Pattern[str]:
    """Matches any of these in any case, spacing or Unicode composition, but not inside a word."""
    forms = {unicodedata.normalize(form, p) for p in phrases for form in ("NFC", "NFD")}
    options = [r"\s+".join(map(re.escape, f.split())) for f in sorted(forms, key=len, reverse=True)]
    # Only Latin letters mark the inside of a word, since Chinese and Japanese have no spaces.
    pattern = rf"(?!(?<=[a-z0-9])[a-z0-9])(?:{'|'.join(options)})(?!(?<=[a-z0-9])[a-z0-9])"
    return re.compile(pattern, re.IGNORECASE) if options else _NEVER


def _telling_words(text: str) -> Iterator[str]:
    """The long words, the names and the numbers."""
    for position, word in enumerate(re.findall(r"\w{2,}", text)):
        if len(word) >= 4 or (position and not word.islower()):
            yield word


def _numbers(call: blocks.Call) -> set[int]:
    return {int(digits) for digits in re.findall(r"\b[0-9]{1,18}\b", str(call.arguments))}
