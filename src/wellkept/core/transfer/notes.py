"""Imports Markdown notes as documents, one for each section. The files are only ever read."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from wellkept import limits, projects, secrets
from wellkept.core import documents as drafting
from wellkept.core.engine import Engine, Scoped
from wellkept.core.erasure import plan
from wellkept.core.tombstones import Tombstones
from wellkept.core.transfer.tally import NOBODY, Options, Tally
from wellkept.errors import InvalidInput
from wellkept.formats.markdown import files, sections
from wellkept.formats.markdown.page import SUBSECTION
from wellkept.storage import Transaction, documents, imported
from wellkept.storage.imported import ImportedItem
from wellkept.storage.stored import StoredItem, digest

AGENT_HOMES = (".claude", ".codex", ".gemini")


class Notes:
    """`folders` gives the project of each folder that a coding agent is known to have run in."""

    def __init__(
        self, engine: Engine, options: Options, tally: Tally, folders: Mapping[str, str]
    ) -> None:
        self._engine, self._options, self._tally = engine, options, tally
        self._folders = folders

    def import_(self, path: Path) -> None:
        """Bring one file's sections up to date."""
        project = self._options.into.get("project") or self._project(path.parent)
        if self._options.excludes(project):
            return
        scoped = Scoped(self._engine, self._options.scope(replace(NOBODY, project=project)))
        found = {_digest(each): each for each in self._sections(path)}
        self._tally.formats["markdown"] = self._tally.scopes[scoped.scope] = None
        with scoped.read() as tx:
            known = imported.from_source(tx, digest(str(path)))
            living = imported.living(tx, known)
        if {each.digest for each in known} == found.keys() and not self._options.include_forgotten:
            self._tally.outcomes.update(
                "present" if e.item in living else "forgotten" for e in known
            )
            return
        with scoped.write() as tx:
            self._write(tx, path, found)

    def remove_missing(self, root: Path) -> None:
        """Delete the sections of the files that were imported from a folder and have left it."""
        for scope in {*self._tally.scopes, self._options.scope()}:
            scoped = Scoped(self._engine, scope)
            with scoped.read() as tx:
                paths = set(
                    _files_of(documents.ids_by_key(tx, str(root), self._engine.clock.now()))
                )
            if gone := [path for path in paths if path.is_relative_to(root) and not path.exists()]:
                with scoped.write() as tx:
                    for path in gone:
                        self._write(tx, path, {})

    def _write(self, tx: Transaction, path: Path, found: Mapping[int, StoredItem]) -> None:
        source, outcomes = digest(str(path)), self._tally.outcomes
        known = {each.digest: each for each in imported.from_source(tx, source)}
        living = imported.living(tx, known.values())
        forgotten = Tombstones(None if self._options.include_forgotten else tx)
        entries, new = [], []
        for id, section in found.items():
            if id in known and known[id].item in living:
                outcomes["present"] += 1
            elif id in known and not self._options.include_forgotten:
                outcomes["forgotten"] += 1
            elif body := forgotten.without(secrets.redact(section.text)):
                new.append(
                    (ImportedItem(id, source, 0, section.at), _document(path, section, body))
                )
            else:
                entries.append(ImportedItem(id, source, 0, section.at))
                outcomes["forgotten"] += 1
        outdated = [each for id, each in known.items() if id not in found]
        stale = {each.item for each in outdated} & living
        replaced = set(documents.with_keys(tx, [str(document.key) for _, document in new]))
        plan.deleting(tx, stale | replaced).apply(tx, self._engine.index)
        imported.delete(tx, [each.digest for each in outdated])
        drafts, index = [document for _, document in new], self._engine.index
        stored = index.add(tx, drafts, index.prepare(drafts, defer=True))
        entries += (replace(e, item=item.id) for (e, _), item in zip(new, stored, strict=True))
        imported.add(tx, entries)
        outcomes.update(added=len(stored), removed=len(stale - replaced))

    def _sections(self, path: Path) -> Iterator[StoredItem]:
        """Yield a file's sections as they stand, with no credential masked yet."""
        now, seen = self._engine.clock.now(), Counter[str]()
        at = min(path.stat().st_mtime_ns // 1000, now)
        for section in sections.read(files.text(path)):
            if len(section.text) > limits.CONTENT_CHARS // 2:
                limit = limits.CONTENT_CHARS // 2
                raise InvalidInput(f"A section may have {limit:,} characters. Add more headings")
            heading = secrets.redact(SUBSECTION.join(section.headings))[: limits.NAME_BYTES]
            seen[heading] += 1
            key = f"{path}#{heading}" + f" ({seen[heading]})" * (seen[heading] > 1)
            yield StoredItem(
                kind="document",
                key=_shortened(key),
                text=section.text,
                section=heading,
                at=at,
                created_at=now,
            )

    def _project(self, folder: Path) -> str:
        """Return the project for the notes in a folder: its repository's, or else none."""
        above = (folder, *folder.parents)
        for each in above:
            if each.name == "memory" and each.parent.parent.name == "projects":
                return self._claude_code_project(each.parent.name)
        # A vault or an agent's own folder is about the person, even under version control.
        homes = [Path.home() / name for name in AGENT_HOMES]
        is_personal = any(each in homes or (each / ".obsidian").is_dir() for each in above)
        if is_personal or not projects.in_repository(folder):
            return NOBODY.project
        return projects.project_name(folder)

    def _claude_code_project(self, name: str) -> str:
        """Claude Code names a project's folder after its path, with a dash for each other sign."""
        for folder, project in self._folders.items():
            if name in (_dashed(folder), _dashed(project)):
                return project
        root = Path(f"{name[0]}:/" if name[1:3] == "--" and name[0].isalpha() else "/")
        found = {projects.project_name(each) for each in _folders_named(name, root)}
        if len(found) != 1:
            raise InvalidInput(
                "Its repository is not known. Import it with a project of your choice"
            )
        return found.pop()


def _digest(section: StoredItem) -> int:
    return digest(f"{section.key}\0{section.text}")


def _document(path: Path, section: StoredItem, body: str) -> StoredItem:
    """Return the document for a section. A search sees the note's name and its headings too."""
    heading = section.section or ""
    title = heading if heading.startswith(path.stem) else f"{path.stem}{SUBSECTION}{heading}"
    about = {"file": str(path), "section": heading}
    draft = drafting.draft(str(section.key), body, f"{title.strip(SUBSECTION)}\n{body}", about)
    return replace(draft, at=section.at, created_at=section.created_at)


def _shortened(key: str) -> str:
    key = "".join(each if each.isprintable() else " " for each in key).removesuffix("#")
    if len(data := key.encode()) <= limits.NAME_BYTES:
        return key
    return f"{data[: limits.NAME_BYTES - 24].decode(errors='ignore')} {digest(key):x}"


def _files_of(keys: Iterable[str]) -> Iterator[Path]:
    found = (re.match(r".*?\.(?:md|markdown)(?=#|$)", key, re.IGNORECASE) for key in keys)
    return (Path(match[0]) for match in found if match)


def _dashed(path: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "-", path)


def _folders_named(name: str, under: Path) -> Iterable[Path]:
    for folder in under.glob("*/"):
        if (dashed := _dashed(str(folder))) == name:
            yield folder
        elif name.startswith(f"{dashed}-"):
            yield from _folders_named(name, folder)
