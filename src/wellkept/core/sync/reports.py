"""What a sync says it did."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class SyncChange:
    """A change to the store that a file asked for. In a dry run, a new item has no id yet."""

    action: Literal["added", "replaced", "moved", "retired", "logged"]
    id: int | None
    text: str
    file: str


@dataclass(frozen=True, slots=True)
class SyncNotice:
    """Something in a file that a person should look at. It never quotes the file."""

    file: str
    line: int | None
    message: str


@dataclass(frozen=True, slots=True)
class Synced:
    """What a sync did, or in a dry run would do.

    `changes` are to the store. `files` are those written, relative to the folder, and `diff` shows
    how. `skipped` holds all that was not imported from the files as it stood.
    """

    changes: tuple[SyncChange, ...] = ()
    files: tuple[str, ...] = ()
    diff: str = ""
    conflicts: tuple[SyncNotice, ...] = ()
    skipped: tuple[SyncNotice, ...] = ()
    dry_run: bool = False

    @property
    def changed(self) -> bool:
        return bool(self.changes or self.files)
