"""Finds a workspace's files, and replaces them without losing an edit made meanwhile."""

import os
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from wellkept import atomic
from wellkept.errors import Conflict, InvalidInput
from wellkept.formats.markdown import files
from wellkept.formats.markdown.files import FILE_BYTES
from wellkept.formats.markdown.page import DAYS, MAIN, MarkdownPage, is_main, is_markdown
from wellkept.formats.markdown.reading import read


class Disturbed(Conflict):
    """Someone else has changed a file since it was read."""


@dataclass
class Contents:
    """The files that could be read, and the reason for each that could not."""

    pages: dict[str, MarkdownPage] = field(default_factory=dict)
    unread: dict[str, str] = field(default_factory=dict)
    others: list[str] = field(default_factory=list)  # Markdown files that are no part of a memory

    @property
    def main(self) -> str:
        """The name of the file for facts that have no other place."""
        return next(filter(is_main, [*self.pages, *self.unread]), MAIN)


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._parsed: dict[str, MarkdownPage] = {}
        self._looked_for: set[str] = set()

    def read(self, known: Collection[str] = ()) -> Contents:
        """The standard files, those known from before, and all that their indexes link to."""
        standard, left_out, others = self._listing()
        contents = Contents()
        names = list(dict.fromkeys([*standard, *sorted(known)]))
        for name, text in self._texts(names, contents.unread):
            before = self._parsed.get(name)
            page = before if before and before.text == text else read(name, text)
            contents.pages[name] = page
            targets = (entry.target for entry in page.entries if entry.target)
            names += (
                Path(os.path.normpath(Path(name).parent / target)).as_posix()
                for target in targets
                if target.isprintable()
            )
        self._parsed, self._looked_for = contents.pages, set(names)
        contents.unread |= {n: why for n, why in left_out.items() if n not in self._looked_for}
        contents.others = [name for name in others if name not in self._looked_for]
        return contents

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
        with suppress(FileNotFoundError, Disturbed):
            if _swap(path, None if old is None else old.encode(), data):
                return
        raise Disturbed(f"{path} keeps changing. Try again when it is at rest.")

    def discard_drafts(self) -> None:
        """Remove the copies that a killed process may have left in the folder."""
        parents = {self._inside(name).parent for name in self._parsed}
        for parent in parents | {self.root, self.root / DAYS}:
            atomic.remove_abandoned(parent)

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


def _swap(path: Path, old: bytes | None, new: bytes) -> bool:
    """Put `new` in the place of `old`, and return whether `old` was there until the end."""
    with ExitStack() as opened:
        file = None if old is None else opened.enter_context(path.open("rb", buffering=0))

        def require_old(draft: Path) -> None:
            # This settles a race with another store's sync: whoever loses its draft starts over.
            for other in atomic.drafts(path.parent):
                if other != draft and other.name.startswith(f".{path.name}."):
                    other.unlink(missing_ok=True)
            if not _holds(path, file, old):
                raise Disturbed(f"{path} has changed.")
            if file and os.name != "posix":
                file.close()  # Windows does not replace a file that is open

        with (
            atomic.replacing(path, keep_access=True, check=require_old) as draft,
            draft.open("r+b") as written,  # a draft that was removed is not made again
        ):
            written.write(new)
        if file is None or file.closed:
            return True
        file.seek(0)
        late = file.read()
    if late != old:  # written between the comparison and the replacement, so it goes back
        _swap(path, new, late)
    return late == old


def _holds(path: Path, file: IO[bytes] | None, data: bytes | None) -> bool:
    """Return whether a path still names this open file with this data or, for None, no file."""
    if file is None:
        return not path.exists()
    return file.read() == data and os.path.samestat(os.fstat(file.fileno()), path.stat())
