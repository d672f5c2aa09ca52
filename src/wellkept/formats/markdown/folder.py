"""Finds a workspace's files, and replaces them without losing an edit made meanwhile."""

import glob
import os
import stat
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from wellkept.errors import Conflict, InvalidInput
from wellkept.formats.markdown.page import DAYS, MAIN, Page
from wellkept.formats.markdown.reading import read

FILE_BYTES = 20_000_000
DRAFT = ".wellkept-draft"


class Disturbed(Conflict):
    """Someone else has changed a file since it was read."""


@dataclass
class Contents:
    """The files that could be read, and the reason for each that could not."""

    pages: dict[str, Page] = field(default_factory=dict)
    unread: dict[str, str] = field(default_factory=dict)


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._parsed: dict[str, Page] = {}
        self._looked_for: set[str] = set()

    def read(self, known: Iterable[str] = ()) -> Contents:
        """The standard files, those known from before, and all that their indexes link to."""
        contents, seen = Contents(), set()
        names = [MAIN, *self._daily_names(), *sorted(known)]
        for name in names:
            if (real := os.path.realpath(self.root / name)) in seen:
                continue
            seen.add(real)
            try:
                page = contents.pages[name] = self._page(name)
            except FileNotFoundError:
                continue
            except (OSError, InvalidInput) as error:
                contents.unread[name] = getattr(error, "strerror", None) or str(error)
                continue
            targets = (entry.target for entry in page.entries if entry.target)
            names += (
                Path(os.path.normpath(Path(name).parent / target)).as_posix()
                for target in targets
                if target.isprintable()
            )
        self._parsed, self._looked_for = contents.pages, set(names)
        return contents

    def fingerprint(self) -> object:
        """Changes when one of the files does. It opens none of them."""
        found = {}
        with suppress(OSError):
            for name in {MAIN, *self._daily_names(), *self._looked_for}:
                with suppress(OSError):
                    status = (self.root / name).stat()
                    found[name] = (
                        status.st_ino,
                        status.st_size,
                        status.st_mtime_ns,
                        status.st_mode,
                    )
        return found

    def write(self, name: str, old: str | None, new: str) -> None:
        """Replace a file in one step, if it still holds `old`. None stands for no file."""
        path, data = self._inside(name), new.encode()
        if len(data) > FILE_BYTES:
            raise InvalidInput(f"{path} would be larger than the limit of {FILE_BYTES:,} bytes.")
        path.parent.mkdir(mode=0o700, exist_ok=True)
        if old is not None and not os.access(path, os.W_OK) and path.exists():
            raise PermissionError(f"{path} is read-only.")
        with suppress(FileNotFoundError):
            if _swap(path, None if old is None else old.encode(), data):
                return
        raise Disturbed(f"{path} keeps changing. Try again when it is at rest.")

    def discard_drafts(self) -> None:
        """Remove the copies that a killed process may have left beside the files."""
        parents = {self._inside(name).parent for name in self._parsed}
        for parent in parents | {self.root, self.root / DAYS}:
            for draft in parent.glob(f".*{DRAFT}"):
                draft.unlink(missing_ok=True)

    def _daily_names(self) -> list[str]:
        try:
            files = [path.name for path in (self.root / DAYS).iterdir()]
        except (FileNotFoundError, NotADirectoryError):
            return []
        return sorted(
            f"{DAYS}/{name}"
            for name in files
            if name.endswith(".md") and not name.startswith(".") and name.isprintable()
        )

    def _inside(self, name: str) -> Path:
        path = Path(os.path.realpath(self.root / name))
        if not path.is_relative_to(self.root):
            raise InvalidInput("It is outside the folder")
        return path

    def _page(self, name: str) -> Page:
        path = self._inside(name)
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InvalidInput("It is not a file")
        if status.st_size > FILE_BYTES:
            raise InvalidInput(f"It is larger than the limit of {FILE_BYTES:,} bytes")
        try:
            text = path.read_bytes().decode()
        except UnicodeDecodeError:
            raise InvalidInput("It is not UTF-8. Save it as UTF-8") from None
        if "\0" in text:
            raise InvalidInput("It has NUL characters. Save it as UTF-8 text")
        before = self._parsed.get(name)
        return before if before and before.text == text else read(name, text)


def _swap(path: Path, old: bytes | None, new: bytes) -> bool:
    """Put `new` in the place of `old`, and say whether `old` was still there."""
    descriptor, name = tempfile.mkstemp(DRAFT, f".{path.name}.", path.parent)
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(new)
            file.flush()
            os.fsync(descriptor)
        # This also settles a race with another store's sync: whoever loses its draft starts over.
        for other in path.parent.glob(f".{glob.escape(path.name)}.*{DRAFT}"):
            if other != draft:
                other.unlink(missing_ok=True)
        if old is None:
            if path.exists():
                return False
            draft.replace(path)
        elif not _replace(path, old, new, draft):
            return False
        _flush(path.parent)
        return True
    finally:
        draft.unlink(missing_ok=True)


def _replace(path: Path, old: bytes, new: bytes, draft: Path) -> bool:
    status = path.stat()
    draft.chmod(stat.S_IMODE(status.st_mode))
    if os.name == "posix" and os.geteuid() == 0:
        os.chown(draft, status.st_uid, status.st_gid)
    with path.open("rb", buffering=0) as file:
        if file.read() != old or not os.path.samestat(os.fstat(file.fileno()), path.stat()):
            return False
        if os.name != "posix":
            file.close()  # Windows does not replace a file that is open
        draft.replace(path)
        if file.closed:
            return True
        file.seek(0)
        late = file.read()
    if late != old:  # written between the comparison and the replacement, so it goes back
        _swap(path, new, late)
    return late == old


def _flush(folder: Path) -> None:
    """The store is about to record the new file, so a power cut must not bring back the old."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
