"""Decides what a sync will do to each side. Nothing here writes."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from wellkept import limits, secrets
from wellkept.core import checks, facts, log
from wellkept.core.engine import Engine
from wellkept.core.sync import ledger
from wellkept.core.sync.ledger import Ledger
from wellkept.core.sync.matching import Matching, has_label, qualified
from wellkept.core.versions import Draft
from wellkept.errors import InvalidInput, SecretRefused
from wellkept.formats.markdown.folder import Contents
from wellkept.formats.markdown.page import (
    MAIN,
    Entry,
    MarkdownNote,
    MarkdownPage,
    daily_name,
    day_of,
)
from wellkept.formats.markdown.writing import Revision, blank_page, find_section, revise
from wellkept.storage.stored import StoredItem, digest
from wellkept.storage.synced import NOWHERE, SyncedLine

NOT_MEMORY = "Not read, as it is outside memory/. To search it, import it."
TO_REVIVE = "To have it back, remember or log it again."


@dataclass(frozen=True)
class SyncRemark:
    """A notice about a file, or about a line whose number is known once the file is revised."""

    file: str
    message: str
    about: Entry | None = None
    offset: int = 0


class SyncPlan:
    """Compares each side with how the last sync left it, and carries its changes to the other."""

    def __init__(self, contents: Contents, store: Ledger, engine: Engine) -> None:
        self.contents, self.store, self._engine = contents, store, engine
        self.incoming: dict[Entry, Draft] = {}
        self.moved: dict[int, Entry] = {}
        self.retired: dict[int, str] = {}  # with the file that each was in
        self.items: dict[
            Entry | MarkdownNote, int
        ] = {}  # the stored item that each line stands for
        self.held: dict[Entry, SyncedLine] = {}  # an edit that is not imported keeps its old link
        self.conflicts: list[SyncRemark] = []
        self.skipped = [
            SyncRemark(name, f"Not read. {why}.") for name, why in contents.unread.items()
        ]
        if store.folder == NOWHERE:  # once is enough to be told
            self.skipped += [SyncRemark(name, NOT_MEMORY) for name in contents.others]
        self._changed: dict[str, dict[Entry, MarkdownNote | None]] = defaultdict(dict)
        self._added: dict[str, list[MarkdownNote]] = defaultdict(list)

        lines = Matching(contents, store)
        unread = {link.item for link in store.links if link.file in contents.unread}
        self._unread = {store.latest(id) for id in unread}
        self._present = {*lines.known.values(), *(link.item for link in lines.same.values())}
        self._present |= unread
        self._keys = {store.notes[id].label: id for id in store.current}
        self._keyless = {store.items[id].digest for id in store.current if not store.items[id].key}

        self.items.update(lines.known.items())
        for entry, link in lines.same.items():
            self._follow_store(entry, link)
        for entry in lines.forgotten:
            self._changed[entry.file][entry] = None
            self.skipped.append(
                SyncRemark(entry.file, f"A forgotten line was removed. {TO_REVIVE}")
            )
        for entry, link in lines.edited.items():
            self._follow_edit(entry, link)
        emptied = self._follow_removals(lines.missing)
        for entry in lines.new:
            self._take_new(entry)
        self._report_repeats(lines)
        self._write_out(emptied)
        self.revisions = self._revise()

    @property
    def ends_facts(self) -> bool:
        return bool(self.retired) or any(draft.replaces for draft in self.incoming.values())

    def _follow_store(self, entry: Entry, link: SyncedLine) -> None:
        """The line says what it did, so it takes on whatever has become of its fact."""
        id = self.store.latest(link.item)
        if id is None or (id != link.item and id in self._present):
            self._changed[entry.file][entry] = None
            return
        self.items[entry] = id
        stored = self.store.notes[id]
        if stored.at:
            if self.store.has_changed(link):  # an erasure could not reach this file
                self._changed[entry.file][entry] = replace(entry.note, text=stored.text)
            return
        if has_label(stored, entry.note.label):
            stored = replace(stored, label=entry.note.label)
        if self.store.has_changed(link) and ledger.words(stored) != link.line_words:
            if self._withholds(stored, id):
                self._changed[entry.file][entry] = None
                return
            self._changed[entry.file][entry] = stored
        if entry.note.section == stored.section:
            return
        if ledger.section(stored) != link.item_section:
            page = self.contents.pages[entry.file]
            if find_section(page, stored.section) != find_section(page, entry.note.section):
                self._changed[entry.file][entry] = None
                self._add(entry.file, replace(stored), id)
        elif ledger.section(entry.note) != link.line_section:
            self.moved[id] = entry

    def _follow_edit(self, entry: Entry, link: SyncedLine) -> None:
        old = self.store.items.get(link.item)
        if old is None:
            self.held[entry] = link
            message = "This stands where a forgotten line did, and may be an edit of it. "
            self.skipped.append(
                SyncRemark(entry.file, message + "Remove it, or remember it.", entry)
            )
        elif self.store.has_changed(link):
            if self._take_in(entry):
                latest = self.store.latest(link.item)
                outcome = "Both are kept." if latest else "It was retired there; the edit is kept."
                message = f"Fact {latest or link.item} was changed here and in the store. {outcome}"
                self.conflicts.append(SyncRemark(entry.file, message, entry))
        elif old.kind == "log" or link.item in self._present:
            if not self._take_in(entry):
                self.held[entry] = link
        else:
            self._present.add(link.item)
            if not self._take_in(entry, old):
                self.held[entry] = link

    def _follow_removals(self, missing: Sequence[SyncedLine]) -> set[int]:
        """Retire the facts whose lines were removed, and give the items of files that were lost."""
        had = Counter(link.file for link in self.store.links if link.item in self.store.items)
        present, lost = self._present | set(self.items.values()), set()
        for link in missing:
            id = self.store.latest(link.item)
            if id is None or id in present:
                continue
            if _is_emptied(self.contents.pages.get(link.file), had[link.file]):
                lost.add(id)
                message = (
                    "Missing or emptied. Nothing was deleted, and its lines are written again."
                )
                self.conflicts.append(SyncRemark(link.file, message))
            elif self.store.notes[id].at:
                message = (
                    f"Log entry {id} stays in the store without its line. To erase it, forget it."
                )
                self.skipped.append(SyncRemark(link.file, message))
            elif self.store.has_changed(link):
                message = f"Fact {id} was removed here but changed in the store, so it is kept."
                self.conflicts.append(SyncRemark(link.file, message))
            else:
                self.retired[id] = link.file
        return lost

    def _take_new(self, entry: Entry) -> None:
        rival = self._keys.get(entry.note.label) if entry.note.label else None
        if self._take_in(entry) and rival and rival not in self.store.once_written:
            message = f"Fact {rival} has this key in the store, with another text. Both are kept."
            self.conflicts.append(SyncRemark(entry.file, message, entry))

    def _take_in(self, entry: Entry, old: StoredItem | None = None) -> bool:
        """Make a new item of an entry, or say why not."""
        note = self._keyed(entry.note, old)
        loses_key = old and old.key and entry.note.label and not note.label
        try:
            self.incoming[entry] = _draft(self._engine, note, None if loses_key else old)
        except InvalidInput as error:
            offset = self._secret_at(entry) if isinstance(error, SecretRefused) else 0
            self.skipped.append(SyncRemark(entry.file, str(error), entry, offset))
            return False
        if old and loses_key:
            self.retired[old.id] = entry.file
        if note.label:
            self._keys[note.label] = 0
        elif not note.at:
            self._keyless.add(digest(note.text))
        return True

    def _keyed(self, note: MarkdownNote, old: StoredItem | None) -> MarkdownNote:
        """A label is the key, unless that would replace another fact. Then it stays in the text."""
        if old and old.key and (not note.label or has_label(self.store.notes[old.id], note.label)):
            return replace(note, label=old.key)
        says_other = digest(note.text) in self._keyless and not (
            old and old.digest == digest(note.text)
        )
        if note.label and not says_other:
            for key in (note.label, qualified(note)):
                if key not in self._keys and len(key.encode()) <= limits.NAME_BYTES:
                    return replace(note, label=key)
        return replace(note, text=note.words, label=None)

    def _secret_at(self, entry: Entry) -> int:
        lines = self.contents.pages[entry.file].lines[entry.start : entry.end]
        return next((n for n, line in enumerate(lines) if secrets.redact(line) != line), 0)

    def _report_repeats(self, lines: Matching) -> None:
        """One text is one fact, even where a heading meant it of someone else. Say so, once."""
        sections: dict[int, str | None] = {}
        for entry in (*lines.same, *lines.known, *self.incoming):
            note = entry.note
            if note.at or note.label:
                continue
            first = sections.setdefault(digest(note.text), note.section)
            if first != note.section and entry not in lines.same:
                message = "This also stands under another heading, and the two lines are one fact. "
                self.skipped.append(
                    SyncRemark(entry.file, message + "To part them, reword one.", entry)
                )

    def _write_out(self, lost: set[int]) -> None:
        """Give a line to each fact that has none, and to each log entry that never had one."""
        done = self._present | self._unread | {*self.items.values(), *self.retired}
        homes = {self.store.latest(link.item): link.file for link in self.store.links}
        topics = {
            section: name
            for name, page in reversed(self.contents.pages.items())
            for section in page.anchors
            if section and not day_of(name)
        }
        pages = self.contents.pages
        moved = {
            day.date(): name
            for name in pages
            if (day := day_of(name)) and name.count("/") > 1  # into a subfolder
        }
        waiting = (id for id in self.store.current if id not in done)
        for id in sorted(waiting, key=lambda id: self.store.items[id].at):
            note = self.store.notes[id]
            is_due = not note.at or id in lost or id not in self.store.once_written
            if not is_due or self._withholds(note, id):
                continue
            if note.at:
                name = daily_name(note.at.date())
                self._add(name if name in pages else moved.get(note.at.date(), name), note, id)
            else:
                home = homes.get(id)
                if home not in self.contents.pages:
                    home = topics.get(note.section or "", self.contents.main)
                self._add(home, note, id)

    def _withholds(self, note: MarkdownNote, id: int) -> bool:
        """Keep a stored credential out of the files, which tend to be shared, and say so."""
        try:
            _refuse_secrets(self._engine, note)
        except SecretRefused:
            message = f"Item {id} holds a credential, so it is not written. To write it, "
            self.skipped.append(
                SyncRemark(self.contents.main, message + "sync with secrets allowed.")
            )
            return True
        return False

    def _add(self, file: str, note: MarkdownNote, id: int) -> None:
        self._added[file].append(note)
        self.items[note] = id

    def _revise(self) -> dict[str, Revision]:
        pages = dict(self.contents.pages)
        needed = set(self._added) or (set() if pages else {MAIN})
        for name in needed - self.contents.unread.keys():
            if name not in pages or not pages[name].text:
                pages[name] = blank_page(name)
        return {
            name: revise(page, self._changed[name], self._added[name])
            for name, page in sorted(pages.items())
        }


def _draft(engine: Engine, note: MarkdownNote, old: StoredItem | None) -> Draft:
    """Check a note as it would be stored, with the fact that it replaces."""
    checks.text(note.words)
    _refuse_secrets(engine, note)
    if note.at:
        about = {"section": note.section} if note.section else None
        return Draft(log.draft(engine, note.text, at=note.at, source="markdown", metadata=about))
    new = facts.draft(engine, note.text, key=note.label, section=note.section, source="markdown")
    if old is None:
        return new
    kept = replace(new.item, tags=old.tags, importance=old.importance, metadata=old.metadata)
    return Draft(replace(kept, until=old.expires), replaces=old.id)


def _refuse_secrets(engine: Engine, note: MarkdownNote) -> None:
    if not engine.allow_secrets:  # a password may be known only by the heading in front of it
        secrets.refuse({"text": note.words, "section": note.section})


def _is_emptied(page: MarkdownPage | None, had: int) -> bool:
    """Removing a file's only line is an edit. Losing several and keeping none is an accident."""
    return not page or not "".join(page.lines).strip() or (had > 1 and not page.entries)
