"""What a Markdown file says, and where."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime

MAIN = "MEMORY.md"
DAYS = "memory"
SUBSECTION = " / "

_DAILY = re.compile(
    rf"{DAYS}/(?:[^/]+/)*(\d{{4}})[-/](\d\d)[-/](\d\d)(?:-([01]\d|2[0-3])([0-5]\d)\b)?"
    r"(?:[-_ ][^/]*)?\.(?i:md|markdown)",
    re.ASCII,
)


@dataclass(frozen=True, eq=False)
class MarkdownNote:
    """A fact as a file words it or, with `at`, a log entry. A time with no zone is local."""

    text: str
    label: str | None = None
    section: str | None = None
    at: datetime | None = None

    @property
    def words(self) -> str:
        return self.text if self.label is None else f"{self.label}: {self.text}"


@dataclass(frozen=True, eq=False)
class Entry:
    """A note in its place: lines `start` up to `end`, counted from 0, and how they are laid out."""

    file: str
    start: int
    end: int
    note: MarkdownNote
    marker: str = ""  # the bullet or number, with its spaces
    lead: str = ""  # the label as it is spelled
    columns: tuple[str, ...] = ()  # for a row, the table's header
    comments: tuple[str, ...] = ()
    target: str | None = None  # for a line of an index, the file that it links to


@dataclass(frozen=True)
class MarkdownPage:
    """One file. `anchors` gives, for each section, the line at which it would go on."""

    name: str
    text: str
    lines: list[str]  # with their ends, and without a byte order mark
    entries: list[Entry]
    anchors: dict[str | None, int]
    end: int  # where a new section goes: before a fence or comment that is never closed
    level: int  # of a new section's heading


def day_of(name: str) -> datetime | None:
    """When a daily file begins, or None for a file of facts."""
    if found := _DAILY.fullmatch(name):
        with suppress(ValueError):
            return datetime.fromisoformat("{}-{}-{}T{}:{}".format(*found.groups("00")))
    return None


def is_main(name: str) -> bool:
    return name.lower() == MAIN.lower()


def is_markdown(name: str) -> bool:
    return name.lower().endswith((".md", ".markdown"))


def daily_name(day: date) -> str:
    return f"{DAYS}/{day.isoformat()}.md"
