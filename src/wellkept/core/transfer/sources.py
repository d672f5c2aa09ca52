"""Finds what a file or a folder holds, and hands each part to what imports it."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import chain, groupby
from pathlib import Path
from typing import IO, Any

from wellkept.core import unembedded
from wellkept.core.engine import Engine
from wellkept.core.transfer import importing
from wellkept.core.transfer.histories import HistoryImporter
from wellkept.core.transfer.notes import Notes
from wellkept.core.transfer.reading import FileReader
from wellkept.core.transfer.reports import Imported
from wellkept.core.transfer.tally import Options, Tally
from wellkept.errors import InvalidInput
from wellkept.formats import archives, chats, json_files
from wellkept.formats.json_files import at_position
from wellkept.formats.markdown import files
from wellkept.formats.markdown.page import is_main, is_markdown
from wellkept.projects.rules import CaptureRules
from wellkept.storage import passages

# The rest of these folders is settings, logs and other people's plug-ins.
AGENT_HOMES = {
    ".claude": ("projects/*", "rules/*", "CLAUDE.md"),
    ".codex": ("sessions/*", "archived_sessions/*", "memories/*", "AGENTS.md"),
    ".gemini": ("tmp/*/chats/*", "GEMINI.md"),
}
HISTORIES = ("*.jsonl", "*.jsonl.zst", "*.zip", "session-*.json")
NAMED = 3  # of the files in a folder that are neither notes nor history


def run(engine: Engine, source: Path | IO[str] | IO[bytes], options: Options) -> Imported:
    with engine.store.read() as tx:
        passages.require_embedder(tx, engine.index.embedder.name)
    importer = _Importer(engine, options, CaptureRules.saved())
    if isinstance(source, Path) and source.is_dir():
        importer.folder(source.resolve())
    else:
        importer.file(source)
    report = importer.tally.report()
    if not options.defer:
        unembedded.embed(engine, report.scopes, options.progress)
    return replace(report, pending=unembedded.count(engine, report.scopes))


class _Importer:
    def __init__(self, engine: Engine, options: Options, rules: CaptureRules) -> None:
        self._rules = replace(rules, exclude=(*rules.exclude, *options.exclude_projects))
        options = replace(options, exclude_projects=self._rules.exclude)
        self._engine, self._options, self.tally = engine, options, Tally()
        # Embedding takes far longer than storing, so a caller who waits for it sees only that.
        self._quiet = replace(options, progress=None)
        self._histories = HistoryImporter(
            engine, options if options.defer else self._quiet, self.tally, self._rules
        )

    def file(self, source: Any) -> None:
        if not isinstance(source, Path):
            name = getattr(source, "title", "imported")  # what a path's stem would be
            return self._json(source, name, only_history=False)
        if source.suffix.lower() == ".db":
            raise InvalidInput(
                f"{source} is not JSON. To use a store or a backup, open it. "
                "To add it to this one, export it first."
            )
        if is_main(source.name):
            raise InvalidInput(
                f"To keep {source.name} and the store in step, sync its folder. "
                "To only read it, import its folder."
            )
        try:
            if is_markdown(source.name):
                with at_position(str(source)):
                    self._notes().import_(source.resolve())
            else:
                self._json(source, source.stem, only_history=False)
        except OSError as error:
            raise InvalidInput(f"Cannot read {source}: {error.strerror}.") from error

    def folder(self, root: Path) -> None:
        """Import each file by itself. One that cannot be read is reported, and stops no other."""
        if self._options.thread:
            raise InvalidInput("Each conversation in a folder gets a thread. Do not name one.")
        self._histories = HistoryImporter(self._engine, self._quiet, self.tally, self._rules)
        names = [n for n in files.names(root) if _fits(n, AGENT_HOMES.get(root.name, ("*",)))]
        notes, copies = self._notes(), files.copies(names)
        # Oldest first, so that what a fork repeats goes to the conversation that it came from.
        histories = sorted(filter(_is_history, names), key=lambda name: _modified(root / name))
        wanted = [*histories, *filter(is_markdown, names)]
        for done, name in enumerate(wanted, 1):
            with self._reporting(name):
                if name in copies:
                    raise InvalidInput(files.COPY)
                if not (root / name).is_file():
                    raise InvalidInput("It is not a file")
                if not (root / name).resolve().is_relative_to(root):
                    raise InvalidInput("It is a link to outside the folder")
                if is_markdown(name):
                    notes.import_(root / name)
                else:
                    self._json(root / name, Path(name).stem, only_history=not _is_memories(name))
            if self._options.defer and self._options.progress:
                self._options.progress(done, len(wanted))
        notes.remove_missing(root)
        if not (wanted or self.tally.outcomes["removed"]):
            raise InvalidInput(
                f"{root} has no Markdown notes, no transcripts and no conversations.json. "
                "To import another file, name the file."
            )
        if others := sorted(set(names) - set(wanted)):
            more = f" and {len(others) - NAMED:,} more" * (len(others) > NAMED)
            self.tally.skip(_shown(", ".join(others[:NAMED])) + more, "Neither notes nor history.")

    def _notes(self) -> Notes:
        return Notes(self._engine, self._options, self.tally, self._histories.folders)

    def _json(self, source: Any, name: str, *, only_history: bool) -> None:
        with ExitStack() as opened:
            folder = None
            if isinstance(source, Path):
                folder = chats.folder_of(source)
                source = opened.enter_context(source.open("rb"))
            texts: Iterator[tuple[str, IO[str]]] = iter([("", source)])
            if not hasattr(source, "encoding"):
                texts = opened.enter_context(archives.opened(source))
            member, text = next(texts)
            if member:
                return self._zip(chain([(member, text)], texts))
            found, values = chats.recognise(json_files.values(text), name, folder)
            if found:
                return self._histories.import_(found)
            if only_history:
                raise InvalidInput("It is no transcript or chat export. Try to import it by itself")
            self._records(values, name)

    def _zip(self, members: Iterator[tuple[str, IO[str]]]) -> None:
        has_conversations = False
        for are_memories, group in groupby(members, lambda each: _is_memories(each[0])):
            if not are_memories:
                has_conversations = True
                self._histories.import_(_conversations(group))
                continue
            values = (value for _, text in group for value in json_files.values(text))
            with self._reporting("memories") if has_conversations else nullcontext():
                self._records(values, "memories")

    def _records(self, values: Iterator[json_files.Value], name: str) -> None:
        reader = FileReader(self._engine, self._options, self._options.thread or name, self.tally)
        importing.run(self._engine, reader, values, self._options)

    @contextmanager
    def _reporting(self, name: str) -> Iterator[None]:
        """Put a file's name before what is skipped in it, and skip the file if it is refused."""
        skipped, before = self.tally.skipped, len(self.tally.skipped)
        try:
            yield
        except (OSError, InvalidInput) as error:
            del skipped[before:]
            reason = getattr(error, "strerror", None) or str(error)
            self.tally.skip(_shown(name), f"{reason.rstrip('.')}.")
        else:
            skipped[before:] = [
                replace(each, position=f"{_shown(name)}: {each.position}")
                for each in skipped[before:]
            ]


def _conversations(members: Iterable[tuple[str, IO[str]]]) -> Iterator[chats.Found]:
    for member, text in members:
        with at_position(member):
            yield from chats.exported(json_files.values(text))


def _fits(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def _is_history(name: str) -> bool:
    return _fits(Path(name).name, HISTORIES) or archives.is_exported(name)


def _is_memories(name: str) -> bool:
    return bool(archives.MEMORIES.fullmatch(name))


def _modified(path: Path) -> tuple[int, int]:
    """Return a file's time, and its size to settle a tie: a fork is longer than its parent."""
    try:
        status = path.stat()
    except OSError:  # reported when the file is read
        return 0, 0
    return status.st_mtime_ns, status.st_size


def _shown(name: str) -> str:
    return name.encode(errors="backslashreplace").decode()
