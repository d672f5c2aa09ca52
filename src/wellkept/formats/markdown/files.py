"""Lists the files in a folder of notes, and reads one as text."""

import os
import re
import stat
from collections.abc import Collection
from pathlib import Path

from wellkept.errors import InvalidInput

FILE_BYTES = 20_000_000
COPY = "It is a copy that a sync tool made in a conflict. Merge it into the original, and delete it"

# As Syncthing, Dropbox, Nextcloud, ownCloud and Obsidian Sync name them.
_CONFLICT = re.compile(
    r"\.sync-conflict-\d{8}|\([^()]*conflicted copy[^()]*\)|_conflict-\d{8}", re.I
)
# iCloud and Google Drive only add a number, which is no sign of a copy in "Chapter 2.md".
_NUMBERED = re.compile(r"(.*(?:\d{4}-\d\d-\d\d|^MEMORY)) (?:\d|\(\d\))(\.md)", re.I)


def names(root: Path, *, deep: bool = True) -> list[str]:
    """Return the files under a folder, in order, without hidden ones and installed packages.

    A link to a folder is listed like a file, and not followed.
    """
    found: list[str] = []
    for folder, folders, files in os.walk(root):
        here = Path(folder).relative_to(root)
        files += [name for name in folders if Path(folder, name).is_symlink()]
        found += ((here / name).as_posix() for name in files if not name.startswith("."))
        folders[:] = [n for n in folders if deep and not n.startswith(".") and n != "node_modules"]
    return sorted(found)


def copies(names: Collection[str]) -> set[str]:
    """Return the names that a sync tool gave to the losing side of a conflict."""
    present = set(names)
    return {
        name
        for name in names
        if _CONFLICT.search(name)
        or ((numbered := _NUMBERED.fullmatch(name)) and numbered[1] + numbered[2] in present)
    }


def text(path: Path) -> str:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise InvalidInput("It is not a file")
    if status.st_size > FILE_BYTES:
        raise InvalidInput(f"It is larger than the limit of {FILE_BYTES:,} bytes")
    try:
        decoded = path.read_bytes().decode()
    except UnicodeDecodeError:
        raise InvalidInput("It is not UTF-8. Save it as UTF-8") from None
    if "\0" in decoded:
        raise InvalidInput("It has NUL characters. Save it as UTF-8 text")
    return decoded
