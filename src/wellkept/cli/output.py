"""What commands print. Stored text is shown as text: it carries no markup and no escape codes."""

import json
import os
import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, tzinfo
from itertools import zip_longest
from typing import Any

from wellkept import Fact, Item, as_dict, limits

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
CELL_CHARS = 400
NARROWEST = 20  # of a table's last column
DIM = "\x1b[2m{}\x1b[0m"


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
    from rich.cells import cell_len, set_cell_size  # `rich.table` is slow to import

    cells = [[printable("" if cell is None else str(cell)) for cell in row] for row in rows]
    if not cells:
        say(empty)
        return
    used = [n for n in range(len(headers)) if any(row[n] for row in cells)]
    shown = [headers, *cells] if any(headers) else cells
    grid = [[row[n].expandtabs().split("\n") for n in used] for row in shown]
    widths = [max(cell_len(line) for row in grid for line in row[n]) for n in range(len(used) - 1)]
    terminal = sys.stdout.isatty()
    room = max(shutil.get_terminal_size().columns - sum(widths) - 2 * len(widths), NARROWEST)
    dim = DIM if terminal and not os.environ.get("NO_COLOR") else "{}"
    for *labels, text in filter(None, grid):
        if terminal:  # into a pipe, a row stays on one line, for grep
            text = [part for line in text for part in _wrapped(line, room)]
        for *parts, line in zip_longest(*labels, text, fillvalue=""):
            left = "".join(set_cell_size(p, w + 2) for p, w in zip(parts, widths, strict=True))
            print((dim.format(left) + line).rstrip(" "))


def _wrapped(line: str, width: int) -> list[str]:
    """`textwrap` counts characters, and some take two cells."""
    from rich.cells import chop_cells

    return [part for each in textwrap.wrap(line, width) for part in chop_cells(each, width)] or [""]


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function to call with the amount done and the total."""
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=sys.stderr.isatty()) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
