"""What an import reports."""

from dataclasses import dataclass

from wellkept.records import Scope


@dataclass(frozen=True, slots=True)
class Skipped:
    """A record that an import left out. The reason never quotes it."""

    position: str
    reason: str


@dataclass(frozen=True, slots=True)
class Imported:
    """What an import did. `added` and `present` count facts, log entries, messages and documents.

    `renumbered` says that the store had used an export's ids before, so those added have new ones.
    `forgotten` counts what was left out because it had been forgotten or deleted, `removed` the
    sections that have left their notes, and `threads` the conversations with new messages.
    `pending` is how many items in these scopes still wait for their vectors.
    """

    format: str
    added: int
    present: int
    skipped: tuple[Skipped, ...]
    scopes: tuple[Scope, ...]
    renumbered: bool
    forgotten: int = 0
    removed: int = 0
    threads: int = 0
    pending: int = 0
