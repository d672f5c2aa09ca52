"""Carries out a plan, and reports on it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import astuple
from difflib import unified_diff

from wellkept import secrets
from wellkept.core import versions
from wellkept.core.sync import ledger
from wellkept.core.sync.plan import SyncPlan, SyncRemark
from wellkept.core.sync.reports import SyncChange, Synced, SyncNotice
from wellkept.formats.markdown.folder import Folder
from wellkept.formats.markdown.page import Entry, MarkdownNote, MarkdownPage
from wellkept.search.index import Prepared, SearchIndex
from wellkept.storage import Transaction, items, synced
from wellkept.storage.synced import SyncedLine


class Outcome:
    def __init__(self, plan: SyncPlan) -> None:
        self._plan = plan
        self._ids: dict[Entry | MarkdownNote, int] = dict(plan.items)
        self._notes = dict(plan.store.notes)
        self._written: list[tuple[MarkdownPage | None, MarkdownPage]] = [
            (old, revision.page)
            for name, revision in plan.revisions.items()
            if not (old := plan.contents.pages.get(name)) or old.text != revision.page.text
        ]

    def is_nothing(self) -> bool:
        plan = self._plan
        return not (
            plan.incoming or plan.moved or plan.retired or self._written or self._relinked()
        )

    def apply(
        self,
        tx: Transaction,
        folder: Folder,
        index: SearchIndex,
        prepared: Mapping[Entry, Prepared],
        now: int,
    ) -> None:
        """Change the store and then, before it commits, the files.

        If the process dies in between, the files have lines that the store's items already say,
        and the next sync links them.
        """
        plan = self._plan
        versions.end(tx, list(plan.retired), now)
        for id, entry in plan.moved.items():
            items.update(tx, [id], section=entry.note.section)
        for entry, draft in plan.incoming.items():
            if draft.item.kind == "fact":
                self._ids[entry] = versions.place(tx, index, draft, prepared[entry], now)
        logged = [entry for entry in plan.incoming if entry.note.at]
        added = index.add(
            tx, [plan.incoming[e].item for e in logged], [prepared[e] for e in logged]
        )
        self._ids.update(zip(logged, (item.id for item in added), strict=True))

        touched = [*plan.moved, *(self._ids[entry] for entry in plan.incoming)]
        for item in items.get(tx, touched):
            self._notes[item.id] = ledger.note_of(item, plan.store.clock)
        for name, links in self._relinked().items():
            synced.replace_lines(tx, plan.store.folder, name, links)
        for old, new in self._written:
            folder.write(new.name, old.text if old else None, new.text)

    def report(self, *, dry_run: bool) -> Synced:
        return Synced(
            changes=tuple(self._changes()),
            files=tuple(new.name for _, new in self._written),
            diff="".join(_diff(old, new) for old, new in self._written),
            conflicts=self._notices(self._plan.conflicts),
            skipped=self._notices(self._plan.skipped),
            dry_run=dry_run,
        )

    def _relinked(self) -> dict[str, list[SyncedLine]]:
        """The new links of each file in which they differ from the old."""
        plan = self._plan
        old, new = defaultdict(list), defaultdict(list)
        for link in plan.store.links:
            if link.file not in plan.contents.unread:
                old[link.file].append(link)
        for name, revision in plan.revisions.items():
            for origin, entry in zip(revision.origins, revision.page.entries, strict=True):
                if id := self._ids.get(origin):
                    new[name].append(ledger.line_of(entry, id, self._notes[id]))
                elif isinstance(origin, Entry) and origin in plan.held:
                    new[name].append(plan.held[origin])
        return {
            name: new[name]
            for name in old.keys() | new.keys()
            if [*map(astuple, old[name])] != [*map(astuple, new[name])]
        }

    def _changes(self) -> Iterator[SyncChange]:
        plan = self._plan
        for entry in sorted(plan.incoming, key=lambda entry: (entry.file, entry.start)):
            id, words = self._ids.get(entry), entry.note.words
            if entry.note.at:
                yield SyncChange("logged", id, words, entry.file)
            else:
                replaces = plan.incoming[entry].replaces
                yield SyncChange("replaced" if replaces else "added", id, words, entry.file)
        for id, entry in plan.moved.items():
            yield SyncChange("moved", id, self._notes[id].words, entry.file)
        for id, file in plan.retired.items():
            yield SyncChange("retired", id, self._notes[id].words, file)

    def _notices(self, remarks: Iterable[SyncRemark]) -> tuple[SyncNotice, ...]:
        """With the line numbers that the files have afterwards."""
        starts: dict[object, int] = {
            origin: entry.start
            for revision in self._plan.revisions.values()
            for origin, entry in zip(revision.origins, revision.page.entries, strict=True)
        }
        notices = {
            SyncNotice(r.file, starts[r.about] + r.offset + 1 if r.about else None, r.message)
            for r in remarks
        }
        return tuple(sorted(notices, key=lambda each: (each.file, each.line or 0, each.message)))


def _diff(old: MarkdownPage | None, new: MarkdownPage) -> str:
    """With no lines of context, since one of them could hold a secret."""
    before, after = (
        [line.rstrip("\r\n") + "\n" for line in page.lines] if page else [] for page in (old, new)
    )
    return secrets.redact("".join(unified_diff(before, after, new.name, new.name, n=0)))
