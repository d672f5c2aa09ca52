"""Which project a folder belongs to. It reads Git's own files, so Git need not be installed."""

import hashlib
import os
from pathlib import Path

from wellkept import limits

Folder = str | os.PathLike[str]


def project_name(folder: Folder) -> str:
    """The full path of the folder's repository or, outside any, of the folder itself.

    A worktree has the name of its repository. The folder need not exist any more.
    """
    start = Path(folder).resolve()
    checkout = _checkout(start)
    return _name(_repository(checkout) if checkout else start)


def in_repository(folder: Folder) -> bool:
    return _checkout(Path(folder).resolve()) is not None


def _checkout(start: Path) -> Path | None:
    # A home folder under version control does not make all that is in it one project.
    home = Path.home().resolve()
    folders = (each for each in (start, *start.parents) if each != home)
    return next((each for each in folders if os.path.exists(each / ".git")), None)  # noqa: PTH110


def _repository(checkout: Path) -> Path:
    """The main checkout of a worktree, or the repository's own folder if that is bare."""
    link = _git_folder(checkout) / "commondir"
    if not link.is_file():
        return checkout
    shared = _follow(link)
    return shared.parent if _git_folder(shared.parent) == shared else shared


def _git_folder(checkout: Path) -> Path:
    return _follow(checkout / ".git")


def _follow(link: Path) -> Path:
    """The path that one of Git's one-line files names. Anything else stands for itself."""
    try:
        named = os.fsdecode(link.read_bytes()).removeprefix("gitdir: ").rstrip("\r\n")
        return (link.parent / named).resolve()
    except (OSError, ValueError):
        return link.resolve()


def _name(folder: Path) -> str:
    path = os.fsencode(folder)
    name = path.decode(errors="backslashreplace")
    return name if len(name.encode()) <= limits.NAME_BYTES else hashlib.sha256(path).hexdigest()
