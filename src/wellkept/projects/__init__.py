"""Which project a folder belongs to. It reads Git's own files, so Git need not be installed."""

import hashlib
import os
from collections.abc import Callable, Collection
from pathlib import Path

from wellkept import limits

Folder = str | os.PathLike[str]
Known = Callable[[], Collection[str]]

# What stands at the top of a project that is not in Git.
MARKERS = """
    .hg .svn .jj pyproject.toml package.json Cargo.toml go.mod pom.xml Gemfile composer.json
    AGENTS.md CLAUDE.md GEMINI.md
""".split()


def project_name(folder: Folder, known: Known = tuple) -> str:
    """The full path of the folder's repository or, outside any, of its project's top folder.

    A worktree or a submodule has the name of its repository. The folder need not exist any more.
    `known` gives the projects that have memories, and is called only outside a repository.
    """
    start = Path(folder).resolve()
    checkout = _checkout(start)
    return _name(_repository(checkout) if checkout else _top(start, known()))


def recorded(folder: str, known: Known = tuple) -> str:
    """The project of a folder that a transcript names."""
    return project_name(folder, known) if is_path(folder) else folder


def is_path(text: str) -> bool:
    """A path from another kind of system would be read as one under the current folder."""
    return Path(text).is_absolute() and text.isprintable()


def in_repository(folder: Folder) -> bool:
    return _checkout(Path(folder).resolve()) is not None


def _checkout(start: Path) -> Path | None:
    # A home folder under version control does not make all that is in it one project.
    home = Path.home().resolve()
    folders = (each for each in (start, *start.parents) if each != home)
    return next((each for each in folders if os.path.exists(each / ".git")), None)  # noqa: PTH110


def _top(start: Path, known: Collection[str]) -> Path:
    """The nearest folder that has memories or, failing that, looks like the top of a project."""
    home = Path.home().resolve()
    # The home folder, and one such as /tmp or /srv, holds many things that are unrelated.
    above = (
        each for each in start.parents if len(each.parts) > 2 and not home.is_relative_to(each)
    )
    folders = [start, *above]
    remembered = (each for each in folders if _name(each) in known)
    marked = (each for each in folders if any(os.path.exists(each / name) for name in MARKERS))  # noqa: PTH110
    return next(remembered, None) or next(marked, start)


def _repository(checkout: Path) -> Path:
    """The main checkout of a worktree, or the repository's own folder if that is bare."""
    link = _git_folder(checkout) / "commondir"
    if not link.is_file():
        outer = _checkout(checkout.parent) if checkout != checkout.parent else None
        is_submodule = outer and link.is_relative_to(_git_folder(outer) / "modules")
        return _repository(outer) if outer and is_submodule else checkout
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
