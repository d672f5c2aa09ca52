"""Works out which line is which, since a line carries no id."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby
from operator import attrgetter

from wellkept.core.sync import ledger
from wellkept.core.sync.ledger import Ledger
from wellkept.formats.markdown.folder import Contents
from wellkept.formats.markdown.page import SUBSECTION, Entry, MarkdownNote
from wellkept.storage.stored import digest
from wellkept.storage.synced import SyncedLine

ALIKE = 0.5  # the score from which a new line counts as an edit of a missing one
NEARBY = 40  # how many missing lines, each way, a new one is compared with


class Matching:
    """Sorts a folder's entries by what they are to the store. Each is in exactly one group."""

    def __init__(
        self, contents: Contents, store: Ledger, erased: Mapping[int, MarkdownNote] = {}
    ) -> None:
        """`erased` has the text of what has just been forgotten, to know an edit of it by."""
        self._store = store
        self._notes = {**store.notes, **erased}
        self._entries = [entry for page in contents.pages.values() for entry in page.entries]
        self._links = [link for link in store.links if link.file not in contents.unread]
        found = self._unchanged()

        self.same = {entry: link for entry, link in found.items() if link.item in store.items}
        """As they were at the last sync, though perhaps in another place."""
        self.known = self._stored([entry for entry in self._entries if entry not in self.same])
        """New to the file, with the id of a current item that already says so."""
        rest = [e for e in self._entries if e not in self.same and e not in self.known]
        self.forgotten = {entry for entry in rest if store.is_forgotten(entry.note)}
        rest = [entry for entry in rest if entry not in self.forgotten]
        self.edited = self._edits(rest, found)
        self.new = [entry for entry in rest if entry not in self.edited]

        used = {*found.values(), *self.edited.values()}
        self.missing = [link for link in self._links if link not in used]
        """The links whose lines are gone."""

    def _unchanged(self) -> dict[Entry, SyncedLine]:
        """Equal lines go first to links of living items, and first to those in the same place."""
        marks = {e: (ledger.words(e.note), e.file, ledger.section(e.note)) for e in self._entries}
        found: dict[Entry, SyncedLine] = {}
        for living, depth in [(True, 3), (True, 2), (True, 1), (False, 2), (False, 1)]:
            used = set(found.values())
            waiting: dict[Hashable, deque[SyncedLine]] = defaultdict(deque)
            for link in self._links:
                if link not in used and (link.item in self._store.items) == living:
                    waiting[(link.line_words, link.file, link.line_section)[:depth]].append(link)
            for entry, mark in marks.items():
                if entry not in found and (queue := waiting.get(mark[:depth])):
                    found[entry] = queue.popleft()
        return found

    def _stored(self, entries: Sequence[Entry]) -> dict[Entry, int]:
        if not entries:
            return {}
        store = self._store
        placed = {link.item for link in self.same.values()}
        saying: dict[int, list[int]] = defaultdict(list)
        for id in store.current:
            for wording in wordings(store.notes[id]):
                saying[wording].append(id)

        def candidates(note: MarkdownNote) -> Iterator[int]:
            if note.at and note.at.tzinfo and 1 < note.at.year < 9999:
                local = note.at.astimezone(store.clock.timezone)
                note = replace(note, at=local.replace(tzinfo=None))
            if note.label:
                yield from saying[ledger.words(replace(note, label=qualified(note)))]
            yield from sorted(saying[ledger.words(note)], key=lambda id: id in placed)

        known = {}
        for entry in entries:
            note = entry.note
            for id in candidates(note):
                # "Status: active" under another heading is another fact. A log may repeat itself.
                apart = note.at or (note.label and note.section != store.notes[id].section)
                if not (apart and id in placed):
                    known[entry] = id
                    placed.add(id)
                    break
        return known

    def _edits(
        self, new: Sequence[Entry], found: Mapping[Entry, SyncedLine]
    ) -> dict[Entry, SyncedLine]:
        """Pair each new line with the missing line of its file that it is most like."""
        used, fresh = set(found.values()), set(new)
        missing: dict[str, dict[SyncedLine, SyncedLine | None]] = defaultdict(dict)
        for file, links in groupby(self._links, attrgetter("file")):
            above = None
            for link in links:
                if link in used:
                    above = link
                else:
                    missing[file][link] = above
        edits: dict[Entry, SyncedLine] = {}
        for file, entries in groupby(self._entries, attrgetter("file")):
            above, added = None, {}
            for entry in entries:
                above = found.get(entry, above)
                if entry in fresh:
                    added[entry] = above
            edits |= self._pair(added, missing[file])
        return edits

    def _pair(
        self,
        added: Mapping[Entry, SyncedLine | None],
        missing: Mapping[SyncedLine, SyncedLine | None],
    ) -> dict[Entry, SyncedLine]:
        """Each line comes with the unchanged line above it, which names the gap that it is in."""
        links, scored = list(missing), []
        turn = _turns(added) | _turns(missing)
        alike = cache(_trigrams)
        for n, entry in enumerate(added):
            middle = n * len(links) // len(added)
            for link in links[max(0, middle - NEARBY) : middle + NEARBY]:
                old, score = self._notes.get(link.item), 0.0
                if old:
                    score = _overlap(entry.note, old, alike)
                if link.line_section == ledger.section(entry.note):
                    fits = old is None or has_label(old, entry.note.label)
                    score += bool(fits and old and old.label)
                    if fits and added[entry] is missing[link]:
                        score += ALIKE if turn[entry] == turn[link] else ALIKE / 2
                else:
                    score -= ALIKE / 2
                if score >= ALIKE:
                    scored.append((score, entry, link))
        pairs: dict[Entry, SyncedLine] = {}
        paired = set()
        for _, entry, link in sorted(scored, key=lambda each: -each[0]):
            if entry not in pairs and link not in paired:
                pairs[entry] = link
                paired.add(link)
        return pairs


def wordings(stored: MarkdownNote) -> set[int]:
    """The lines that would say what an item says. A keyed fact may stand without its key."""
    return {ledger.words(stored)} | (set() if stored.at else {digest(stored.text)})


def qualified(note: MarkdownNote) -> str:
    """The key for a label that another fact already has."""
    return SUBSECTION.join(filter(None, [note.section, note.label]))


def has_label(stored: MarkdownNote, label: str | None) -> bool:
    if stored.label is None or label is None:
        return stored.label == label
    return stored.label == label or stored.label.endswith(SUBSECTION + label)


def resembles(note: MarkdownNote, stored: MarkdownNote) -> bool:
    """Whether an edited line is still a version of an item, and not just in its place."""
    same_key = stored.label is not None and has_label(stored, note.label)
    return same_key or _overlap(note, stored, _trigrams) >= ALIKE


def _turns(
    gaps: Mapping[Entry, SyncedLine | None] | Mapping[SyncedLine, SyncedLine | None],
) -> dict[object, object]:
    """Each line's number within its gap, and the size of that gap."""
    sizes, seen = Counter(gaps.values()), Counter[SyncedLine | None]()
    turns: dict[object, object] = {}
    for line, gap in gaps.items():
        seen[gap] += 1
        turns[line] = (seen[gap], sizes[gap])
    return turns


def _trigrams(note: MarkdownNote) -> set[str]:
    text = f" {note.words.casefold()} "
    return {text[n : n + 3] for n in range(len(text) - 2)}


def _overlap(
    new: MarkdownNote, old: MarkdownNote, trigrams: Callable[[MarkdownNote], set[str]]
) -> float:
    """From 0 to 1. A line that holds nearly all of the old one is alike, however it has grown."""
    now, before = trigrams(new), trigrams(old)
    shared = len(now & before)
    return max(2 * shared / (len(now) + len(before)), ALIKE * (shared >= 0.9 * len(before)))
