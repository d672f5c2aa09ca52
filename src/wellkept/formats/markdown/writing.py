"""Changes some entries of a file, and leaves every other byte as it is."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from wellkept.errors import InvalidInput
from wellkept.formats.markdown.inline import escape, escape_name
from wellkept.formats.markdown.page import (
    MAIN,
    SUBSECTION,
    Entry,
    MarkdownNote,
    MarkdownPage,
    day_of,
)
from wellkept.formats.markdown.reading import BOM, read
from wellkept.text import lists

# What is put around a change: nothing, unless its neighbours would then run together.
FENCES: tuple[list[str], ...] = ([], [""], ["", "<!-- -->", ""])


@dataclass(frozen=True)
class Revision:
    """A page after changes. Each of its entries comes from an old entry or a new note."""

    page: MarkdownPage
    origins: list[Entry | MarkdownNote]


@dataclass(frozen=True)
class _Splice:
    """New lines in the place of old ones, and whether they need blank lines around them."""

    start: int
    end: int
    lines: Sequence[str] = ()
    origins: Sequence[Entry | MarkdownNote] = ()
    apart: bool = False
    in_table: bool = False


def blank_page(name: str) -> MarkdownPage:
    day = day_of(name)
    return read(name, f"# {day.date() if day else 'Memory'}\n")


def find_section(page: MarkdownPage, section: str | None) -> int | None:
    """Where a section goes on. "food" will do for "Preferences / 🍜 Food" if nothing is closer."""
    if section in page.anchors or section is None:
        return page.anchors.get(section)
    alike = (
        line
        for name, line in page.anchors.items()
        if name and _plain(section) in (_plain(name), _plain(name.rpartition(SUBSECTION)[2]))
    )
    return next(alike, None)


def revise(
    page: MarkdownPage, changed: Mapping[Entry, MarkdownNote | None], added: Sequence[MarkdownNote]
) -> Revision:
    """Reword or remove entries and add notes, and prove it by reading the result."""
    if not changed and not added:
        return Revision(page, [*page.entries])
    splices = [*_additions(page, added)]
    for entry, note in changed.items():
        splices += _change(page, entry, note)
    splices.sort(key=lambda splice: (splice.start, splice.end))
    placed: list[tuple[int, int, Sequence[Entry | MarkdownNote]]] = [
        *((splice.start, splice.end, splice.origins) for splice in splices),
        *((entry.start, entry.end, [entry]) for entry in page.entries if entry not in changed),
    ]
    origins = [each for *_, some in sorted(placed, key=lambda place: place[:2]) for each in some]
    wanted = [
        each if isinstance(each, MarkdownNote) else changed.get(each) or each.note
        for each in origins
    ]
    for fence in FENCES:
        revised = read(page.name, _spliced(page, splices, fence))
        if [_gist(entry.note) for entry in revised.entries] == list(map(_gist, wanted)):
            return Revision(revised, origins)
    raise InvalidInput(
        f"{page.name} cannot be changed without changing what its other lines mean. "
        "Look for a code fence or a comment that is never closed."
    )


def _gist(note: MarkdownNote) -> object:
    return note.words.split(), note.at


def _plain(name: str) -> str:
    return re.sub(r"[^\w+#]|\ufe0f", "", name.casefold()) or name


def _spell(note: MarkdownNote, marker: str, lead: str = "") -> list[str]:
    if note.at:
        lead = f"[{note.at.isoformat(' ', 'minutes')}] "
    elif note.label is not None:
        lead = lead or f"**{escape_name(note.label)}**: "
    first, *rest = escape(note.text)
    return [marker + lead + first, *(" " * max(2, len(marker)) + line for line in rest)]


def _additions(page: MarkdownPage, notes: Sequence[MarkdownNote]) -> list[_Splice]:
    if day_of(page.name):
        return [_Splice(page.end, page.end, _spell(note, ""), [note], True) for note in notes]
    sections: dict[str | None, list[MarkdownNote]] = defaultdict(list)
    for note in notes:
        sections[note.section].append(note)
    markers = {entry.end: entry.marker for entry in page.entries}
    continued, begun = [], []
    for section, some in sections.items():
        line = find_section(page, section)
        marker = markers.get(line or 0, "")
        lines = [
            each for n, note in enumerate(some, 1) for each in _spell(note, _following(marker, n))
        ]
        if line is None:
            heading = f"{'#' * page.level} {escape_name(section or 'Other')}"
            begun.append(_Splice(page.end, page.end, [heading, "", *lines], some, True))
        else:
            if section is None and not marker:
                line = max(line, _after_title(page))
            continued.append(_Splice(line, line, lines, some, not marker))
    return continued + begun


def _after_title(page: MarkdownPage) -> int:
    """Nothing goes above a file's title, even if the title reads as a section."""
    top = page.anchors[None]
    n, line = next(((n, x) for n, x in enumerate(page.lines[top:], top) if x.strip()), (top, ""))
    return n + 1 if line.startswith("# ") and page.level > 1 else top


def _following(marker: str, steps: int) -> str:
    """The marker of a later item in the same list."""
    if marker.strip() in ("", *lists.BULLETS):
        return "- "
    return re.sub(r"\d+", lambda number: str(int(number[0]) + steps), marker)


def _change(page: MarkdownPage, entry: Entry, note: MarkdownNote | None) -> list[_Splice]:
    if note is None:
        return [_Splice(entry.start, entry.end, in_table=bool(entry.columns))]
    if entry.columns:
        return _change_row(page, entry, note)
    lead = entry.lead if note.label == entry.note.label else ""
    lines = _as_typed(entry, note, lead) or _spell(note, entry.marker, lead)
    lines = [*lines[:-1], *(lines[-1] + "".join(entry.comments)).split("\n")]
    return [_Splice(entry.start, entry.end, lines, [entry])]


def _as_typed(entry: Entry, note: MarkdownNote, lead: str) -> list[str] | None:
    """An entry that a person wrote with nested bullets, code or a link keeps that form."""
    if not (entry.target or re.search(r"^[ \t]*(?:[-+*] |\d+\. |```)", entry.note.text, re.M)):
        return None
    first, *rest = note.text.split("\n")
    lines = [entry.marker + lead + first, *(" " * len(entry.marker) + line for line in rest)]
    found = [(e.start, e.end, e.note.words, e.target) for e in read(MAIN, "\n".join(lines)).entries]
    has_heading = re.search(r"^[ \t>*+\d.-]*#|^[ \t]*[-=]+[ \t]*$|<", note.text, re.M)
    return (
        lines if found == [(0, len(lines), note.words, entry.target)] and not has_heading else None
    )


def _change_row(page: MarkdownPage, entry: Entry, note: MarkdownNote) -> list[_Splice]:
    """A row stays one while its text still names the columns. Else it goes below the table."""
    pattern = "; ".join(
        re.escape(f"{name}: " if name else "") + "([^;]+)" for name in entry.columns
    )
    found = re.fullmatch(pattern, note.words)
    if found and all(escape(cell) == [cell] for cell in found.groups()):
        row = " | ".join(cell.replace("|", r"\|") for cell in found.groups())
        return [_Splice(entry.start, entry.end, [f"| {row} |"], [entry], in_table=True)]
    below = entry.end
    while below < len(page.lines) and "|" in page.lines[below]:
        below += 1
    bullet = _Splice(below, below, _spell(note, "- "), [entry], True)
    return [_Splice(entry.start, entry.end, in_table=True), bullet]


def _spliced(page: MarkdownPage, splices: Sequence[_Splice], around: list[str]) -> str:
    ending = re.search(r"\r\n?|\n", page.text)
    newline = ending[0] if ending else "\n"
    out: list[str] = []

    def write(lines: Sequence[str]) -> None:
        if lines and out and not out[-1].endswith(("\n", "\r")):
            out[-1] += newline
        out.extend(line + newline for line in lines)

    done, gap_due = 0, False
    for splice in [*splices, _Splice(len(page.lines), len(page.lines))]:
        if kept := page.lines[done : splice.start]:
            if gap_due and kept[0].strip():
                write([""])
            out += kept
            gap_due = False
        fence = [] if splice.in_table else around
        after_blank = not out or not out[-1].strip()
        if splice.lines:
            gap = fence or ([""] if splice.apart and not after_blank else [])
            write([*gap, *splice.lines, *fence])
            gap_due = splice.apart
        elif splice.start < splice.end:
            following = "".join(page.lines[splice.end : splice.end + 1])
            if fence:
                write(fence)
            elif out and after_blank and not following.strip():
                out.pop()  # or each removal would leave one more blank line behind
        done = splice.end
    return BOM * page.text.startswith(BOM) + "".join(out)
