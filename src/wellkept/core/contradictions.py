"""Facts that recent log entries and messages speak against. This takes a language model."""

from dataclasses import dataclass

from wellkept.records import Fact, LogEntry, Message


@dataclass(frozen=True, slots=True)
class Contradiction:
    """A fact, what speaks against it, and the model's wording of what holds now, if anything."""

    fact: Fact
    evidence: list[LogEntry | Message]
    suggestion: str | None
