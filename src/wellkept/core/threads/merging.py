"""Merges a conversation that is held elsewhere into a thread, each message once.

The same turn may arrive from a hook, twice from a hook, in a transcript, and again in a fork's
transcript. So every message that is merged leaves an entry of digests, which outlives it.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from wellkept import secrets
from wellkept.core import checks, erasure, messages
from wellkept.core.clock import Clock, When
from wellkept.core.engine import Scoped
from wellkept.core.threads import off_record, pairing
from wellkept.core.tombstones import Tombstones
from wellkept.errors import InvalidInput
from wellkept.search.index import Prepared
from wellkept.search.labelling import Labeller
from wellkept.storage import Transaction, imported, threads
from wellkept.storage.imported import ImportedItem
from wellkept.storage.stored import StoredItem, StoredThread, digest

SAME_TURN = 120 * 10**6  # the most by which a hook and a transcript differ on a message's time


@dataclass(frozen=True, slots=True)
class IncomingTurn:
    """A checked message that is not yet stored. One from a hook has no `id`."""

    item: StoredItem
    id: int | None
    keep: bool


@dataclass(frozen=True)
class Incoming:
    """Turns for the thread of this name. `ttl` and `private` add to its settings."""

    name: str
    turns: list[IncomingTurn]
    ttl: int | None = None
    private: bool = False


@dataclass(frozen=True)
class Merged:
    """`outcomes` counts the turns that were "added", "present" or "forgotten"."""

    added: list[StoredItem]
    outcomes: Counter[str]


def turn(
    clock: Clock,
    role: str,
    content: str | Sequence[Any],
    *,
    at: When | None = None,
    id: str | None = None,
    metadata: Mapping[str, Any] | None = None,
    keep: bool = True,
    shown: Iterable[int] = (),
) -> IncomingTurn:
    """Check one of the messages of `Thread.merge`. Without `keep`, it counts as forgotten."""
    if role not in ("user", "assistant"):
        raise InvalidInput("role must be user or assistant.")
    item = messages.draft(clock, role, content, at=at, metadata=metadata)
    if ids := sorted({*map(checks.item_id, checks.several(shown, "shown"))}):
        item = replace(item, envelope=item.envelope_with(shown=ids))
    if role == "user" and off_record.has_private_part(item):  # which is not stored here
        envelope = item.envelope_with(private_part=True)
        item = replace(item, text=item.text.strip() or "[private]", envelope=envelope)
    known_as = None if id is None else digest(checks.text(id, "id"))
    return IncomingTurn(_saying(item, item.text.strip()), known_as, checks.flag(keep, "keep"))


def merge(scoped: Scoped, batch: Sequence[Incoming], *, include_forgotten: bool = False) -> Merged:
    """Store what is new in these conversations, in one write. It is embedded later."""
    merger = _Merger(scoped, include_forgotten)
    with scoped.read() as tx:
        unknown = [(each, turns) for each in batch if (turns := merger.unknown(tx, each.turns))]
        expired = [each.name for each, _ in unknown if _has_expired(tx, each.name, scoped.now())]
    for name in expired:
        erasure.delete_thread(scoped, name, only_if_expired=True)
    # The slow part, masking and finding the keywords, holds no lock.
    masked = [replace(each, turns=[*map(merger.masked, turns)]) for each, turns in unknown]
    if masked:
        with scoped.write() as tx:
            forgotten = Tombstones(None if include_forgotten else tx)
            for each in masked:
                merger.write(tx, each, forgotten)
    return Merged(merger.added, merger.outcomes)


class _Merger:
    def __init__(self, scoped: Scoped, include_forgotten: bool) -> None:
        self._scoped, self._include_forgotten = scoped, include_forgotten
        self._prepared: dict[str, Prepared] = {}
        self.added: list[StoredItem] = []
        self.outcomes = Counter[str]()

    def unknown(self, tx: Transaction, turns: Sequence[IncomingTurn]) -> list[IncomingTurn]:
        """Return the turns that say something and whose ids are new, and count the others."""
        known = imported.find(tx, [each.id for each in turns if each.id is not None])
        living = imported.living(tx, known.values())
        new, seen = [], set()
        for each in turns:
            if not each.item.text or each.id in seen:
                continue
            if each.id is not None:
                seen.add(each.id)
            entry = None if each.id is None else known.get(each.id)
            if entry is None or not self._settles(entry, living):
                new.append(each)
        return new

    def masked(self, turn: IncomingTurn) -> IncomingTurn:
        item = _saying(turn.item, secrets.redact(turn.item.text))
        self._keywords(item)
        return replace(turn, item=item)

    def write(self, tx: Transaction, incoming: Incoming, forgotten: Tombstones) -> None:
        source, thread = digest(incoming.name), threads.find(tx, incoming.name)
        earlier = imported.from_source(tx, source)
        # Another process may have stored some since they were last looked for.
        turns = _without_repeats(self.unknown(tx, incoming.turns), earlier, self.outcomes)
        claims = _claims(tx, source, turns)
        covered, living = _with_remarks(turns, claims), imported.living(tx, claims.values())
        cutoff = None if self._include_forgotten else _deleted_until(thread, earlier)

        entries, new = [], []
        for n, each in enumerate(turns):
            entry, item = _entry(source, each, len(earlier) + n), each.item
            # An assistant that repeats what was forgotten has it from the conversation so far.
            text = forgotten.without(item.text, item.at if item.role == "user" else None)
            if (claim := covered.get(n)) and self._settles(claim, living):
                entries.append(replace(entry, item=claim.item))
            elif not (each.keep and text) or (cutoff is not None and item.at <= cutoff):
                entries.append(entry)
                self.outcomes["forgotten"] += 1
            else:
                new.append((entry, _saying(item, text)))
        if new:
            stored = self._append(tx, incoming, thread, [item for _, item in new])
            entries += (replace(e, item=item.id) for (e, _), item in zip(new, stored, strict=True))
        imported.delete(tx, [claim.digest for claim in claims.values()])
        imported.add(tx, entries)

    def _settles(self, entry: ImportedItem, living: set[int]) -> bool:
        """Return whether an entry keeps its message from being added, and count it if so."""
        if entry.item not in living and self._include_forgotten:
            return False
        self.outcomes["present" if entry.item in living else "forgotten"] += 1
        return True

    def _append(
        self, tx: Transaction, incoming: Incoming, old: StoredThread | None, new: list[StoredItem]
    ) -> list[StoredItem]:
        """Add messages to a thread, which takes its dates from theirs."""
        times = [min(item.at, self._scoped.now()) for item in new]
        if old is None:
            [id] = tx.new_ids(1)
            made = StoredThread(
                id=id,
                name=incoming.name,
                created_at=min(times),
                updated_at=max(times),
                ttl=incoming.ttl,
                private=incoming.private,
            )
            threads.insert(tx, made)
        else:
            threads.update(
                tx,
                id := old.id,
                created_at=min(old.created_at, *times),
                updated_at=max(old.updated_at, *times),
                ttl=incoming.ttl or old.ttl,
                archived=False,
                private=incoming.private or old.private,
            )
        new = [replace(item, thread=id) for item in new]
        stored = self._scoped.index.add(tx, new, [self._keywords(item) for item in new])
        off_record.mark(tx, stored, off_record.wishes(stored, Labeller(None)))
        self.added += stored
        self.outcomes.update(added=len(stored), threads=1)
        return stored

    def _keywords(self, item: StoredItem) -> Prepared:
        if item.text not in self._prepared:
            self._prepared[item.text] = self._scoped.index.prepare_masked(item)
        return self._prepared[item.text]


def _saying(item: StoredItem, text: str) -> StoredItem:
    return replace(item, text=text, content=text)


def _words(turn: IncomingTurn) -> int:
    return digest(f"{turn.item.role}: {turn.item.text}")


def _entry(source: int, turn: IncomingTurn, number: int) -> ImportedItem:
    words, at = _words(turn), turn.item.at
    id = digest(f"{source} {words} {at} {number}") if turn.id is None else turn.id
    return ImportedItem(
        id, source, words, at, 0, turn.item.role == "user", provisional=turn.id is None
    )


def _has_expired(tx: Transaction, name: str, now: int) -> bool:
    return bool(threads.find(tx, name)) and not threads.find(tx, name, now)


def _deleted_until(thread: StoredThread | None, earlier: Sequence[ImportedItem]) -> int | None:
    """Return the time of the last message in an earlier, deleted thread of this name."""
    before = (e.at for e in earlier if e.item and (thread is None or e.at < thread.created_at))
    return max(before, default=None)


def _without_repeats(
    turns: list[IncomingTurn], earlier: Sequence[ImportedItem], outcomes: Counter[str]
) -> list[IncomingTurn]:
    """Drop the leading turns with no id that the thread has already.

    A person may well say "yes" twice. So a turn counts as a repeat only if the thread has it from
    that turn's time on, or if the thread ends with it and what comes with it.
    """
    if not turns or turns[0].id is not None:
        return turns
    given, known = [_words(each) for each in turns], [each.words for each in earlier]
    since = next((n for n, e in enumerate(earlier) if e.at >= turns[0].item.at), len(earlier))
    if turns[0].item.role == "assistant":  # it may be anywhere after the last prompt
        since = max((n + 1 for n in range(since) if earlier[n].by_user), default=0)
    later = iter(known[since:])
    found = next((n for n, words in enumerate(given) if words not in later), len(given))
    outcomes["present"] += (repeats := max(found, pairing.overlap(known, given)))
    return turns[repeats:]


def _claims(tx: Transaction, source: int, turns: Sequence[IncomingTurn]) -> dict[int, ImportedItem]:
    """Return, by position, the entry that a hook made for each turn that now comes with its id.

    The entry may be in another thread if this conversation is a fork of that one.
    """
    saying: dict[int, list[int]] = {}
    for n, each in enumerate(turns):
        if each.id is not None:
            saying.setdefault(_words(each), []).append(n)
    waiting: dict[tuple[bool, int], list[ImportedItem]] = {}
    for entry in imported.provisional(tx, saying):
        waiting.setdefault((entry.source != source, entry.words), []).append(entry)
    claims: dict[int, ImportedItem] = {}
    for (elsewhere, words), entries in sorted(waiting.items()):  # the thread's own come first
        free = [n for n in saying[words] if n not in claims]
        times = [turns[n].item.at for n in free], [entry.at for entry in entries]
        pairs = pairing.closest_pairs(*times, SAME_TURN if elsewhere else math.inf)
        claims |= {free[ours]: entries[theirs] for ours, theirs in pairs}
    return claims


def _with_remarks(
    turns: Sequence[IncomingTurn], claims: Mapping[int, ImportedItem]
) -> dict[int, ImportedItem]:
    """Return the claims, and for each remark on the way to an answer, that of the answer.

    Hooks see only the answer, and what led up to it would now be stored after it.
    """
    covered = dict(claims)
    for n in reversed(range(len(turns) - 1)):
        if turns[n].item.role == turns[n + 1].item.role == "assistant" and n + 1 in covered:
            covered.setdefault(n, covered[n + 1])
    return covered
