"""What commands print. Stored text is shown as text: it carries no markup and no escape codes."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, tzinfo
from typing import Any

from wellkept import Fact, Item, as_dict, limits

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
CELL_CHARS = 400


def printable(text: str) -> str:
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def say(text: str = "") -> None:
    print(printable(text))


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr)


def print_json(value: Any) -> None:
    text = json.dumps(value, default=as_dict, ensure_ascii=False, indent=2)
    print(_CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text))


def when(moment: datetime | None, timezone: tzinfo) -> str:
    return "" if moment is None else f"{moment.astimezone(timezone):%Y-%m-%d %H:%M}"


def shorten(text: str) -> str:
    return limits.cut(text, CELL_CHARS)


def describe(item: Item) -> str:
    """An item in a line or so."""
    key = f"{item.key}: " if isinstance(item, Fact) and item.key else ""
    return f"{item.kind} {item.id}: {key}{shorten(item.text) or '(a tool call or result)'}"


def with_period(fact: Fact, timezone: tzinfo) -> str:
    """A fact's text and, unless it simply holds, when it does and why it ends."""
    notes: list[str] = [] if fact.status == "current" else [fact.status]
    if fact.status == "upcoming":
        notes.append(f"from {when(fact.at, timezone)}")
    if fact.until:
        notes.append(f"until {when(fact.until, timezone)}")
    why = f": {shorten(fact.reason)}" if fact.reason else ""
    return shorten(fact.text) + (f" ({', '.join(notes)}{why})" if notes else "")


def table(headers: Sequence[str], rows: Iterable[Sequence[object]], *, empty: str = "") -> None:
    """Print rows, without the columns that have nothing in them. The last column wraps."""
    from rich.console import Console
    from rich.table import Table

    cells = [[printable("" if cell is None else str(cell)) for cell in row] for row in rows]
    if not cells:
        say(empty)
        return
    used = [n for n in range(len(headers)) if any(row[n] for row in cells)]
    grid = Table(box=None, pad_edge=False, show_header=any(headers))
    for n in used:
        last = n == used[-1]
        grid.add_column(headers[n], overflow="fold", style=None if last else "dim")
    for row in cells:
        grid.add_row(*(row[n] for n in used))
    # Into a pipe, a row stays on one line, for grep.
    width = None if sys.stdout.isatty() else 10_000
    console = Console(markup=False, emoji=False, highlight=False, width=width)
    with console.capture() as captured:
        console.print(grid)
    print("\n".join(line.rstrip(" ") for line in captured.get().splitlines()))


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function to call with the amount done and the total."""
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=sys.stderr.isatty()) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
