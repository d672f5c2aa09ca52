"""Finds a workspace's files, and replaces them without losing an edit made meanwhile."""

import glob
import hashlib
import os
import stat
import tempfile
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from wellkept.errors import Conflict, InvalidInput
from wellkept.formats.markdown import files
from wellkept.formats.markdown.files import FILE_BYTES
from wellkept.formats.markdown.page import DAYS, MAIN, Page, is_main, is_markdown
from wellkept.formats.markdown.reading import read

DRAFT = ".wellkept-draft"


class Disturbed(Conflict):
    """Someone else has changed a file since it was read."""


@dataclass
class Contents:
    """The files that could be read, and the reason for each that could not."""

    pages: dict[str, Page] = field(default_factory=dict)
    unread: dict[str, str] = field(default_factory=dict)
    others: list[str] = field(default_factory=list)  # Markdown files that are no part of a memory
    looked_for: list[str] = field(default_factory=list)
    digest: str = ""  # of all that was found under those names

    @property
    def main(self) -> str:
        """The name of the file for facts that have no other place."""
        return next(filter(is_main, [*self.pages, *self.unread]), MAIN)


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._parsed: dict[str, Page] = {}
        self._looked_for: set[str] = set()

    def read(self, known: Collection[str] = ()) -> Contents:
        """The standard files, those known from before, and all that their indexes link to."""
        standard, left_out, others = self._listing()
        contents, texts = Contents(), {}
        names = list(dict.fromkeys([*standard, *sorted(known)]))
        for name, text in self._texts(names, contents.unread):
            texts[name], before = text, self._parsed.get(name)
            page = before if before and before.text == text else read(name, text)
            contents.pages[name] = page
            targets = (entry.target for entry in page.entries if entry.target)
            names += (
                Path(os.path.normpath(Path(name).parent / target)).as_posix()
                for target in targets
                if target.isprintable()
            )
        self._parsed, self._looked_for = contents.pages, set(names)
        contents.looked_for = list(dict.fromkeys(names))
        contents.digest = _digest(standard, left_out, contents.unread, texts)
        contents.unread |= {n: why for n, why in left_out.items() if n not in self._looked_for}
        contents.others = [name for name in others if name not in self._looked_for]
        return contents

    def digest(self, looked_for: list[str]) -> str:
        """Return the digest that `read` would give if nothing has changed, without parsing."""
        standard, left_out, _ = self._listing()
        unread: dict[str, str] = {}
        texts = dict(self._texts(looked_for, unread))
        return _digest(standard, left_out, unread, texts)

    def fingerprint(self) -> object:
        """Changes when one of the files does. It opens none of them."""
        found = {}
        with suppress(OSError):
            for name in {*self._listing()[0], *self._looked_for}:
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

    def _listing(self) -> tuple[list[str], dict[str, str], list[str]]:
        """Return the files to read, the reason for each that is left out, and other Markdown."""
        top = [name for name in files.names(self.root, deep=False) if is_markdown(name)]
        below = [f"{DAYS}/{name}" for name in files.names(self.root / DAYS)]
        copies = files.copies([*top, *below])
        left_out = {name: "It is not Markdown" for name in below if not is_markdown(name)}
        left_out |= {name: files.COPY for name in copies if name.lower().startswith(DAYS)}
        left_out |= {ascii(n): "Its name cannot be shown" for n in below if not n.isprintable()}
        standard = [*filter(is_main, top), MAIN, *(n for n in below if n.isprintable())]
        others = [name for name in top if name not in left_out and name.isprintable()]
        others = [name for name in others if not name.lower().startswith("readme.")]
        return [name for name in standard if name not in left_out], left_out, others

    def _texts(self, names: list[str], unread: dict[str, str]) -> Iterator[tuple[str, str]]:
        """Yield each file once with its text, or note why not. `names` may grow meanwhile."""
        seen = set()
        for name in names:
            try:
                status = (path := self._inside(name)).stat()
                # Another name may lead to the same file, by a link or by another case.
                if (identity := (status.st_dev, status.st_ino or name)) not in seen:
                    seen.add(identity)
                    yield name, files.text(path)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except (OSError, InvalidInput) as error:
                unread[name] = getattr(error, "strerror", None) or str(error)

    def _inside(self, name: str) -> Path:
        path = Path(os.path.realpath(self.root / name))
        if not path.is_relative_to(self.root):
            raise InvalidInput("It is outside the folder")
        return path


def _digest(*found: object) -> str:
    return hashlib.sha256(repr(found).encode()).hexdigest()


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
