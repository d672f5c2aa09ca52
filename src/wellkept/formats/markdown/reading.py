"""Reads the facts or log entries in one file."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from itertools import zip_longest
from pathlib import PurePosixPath
from urllib.parse import unquote

from wellkept import limits
from wellkept.formats.markdown.blocks import MarkdownBlock, Outline
from wellkept.formats.markdown.inline import LABEL, STAMP, decode, split_stamp, unescape
from wellkept.formats.markdown.page import (
    SUBSECTION,
    Entry,
    MarkdownNote,
    MarkdownPage,
    day_of,
    is_main,
)
from wellkept.text import lists

BOM = "\ufeff"

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_CODE_OR_COMMENT = re.compile(
    r"(?<!`)(`+)(?!`).+?\1|(?P<comment>(?<![ \t])[ \t]*(?:<!--.*?-->|(?<!\S)%%.*?%%))|<!--.*",
    re.DOTALL,
)
_CAPTION = re.compile(r"(?:\*\*)?([^\n:：*]{1,60})(?:\*\*)?[:：](?:\*\*)?")
_BOLD_LINE = re.compile(r"\*\*([^\n*]{0,59}[^\n*.!])\*\*")
_BLANK = re.compile(r"(?:\s|\[[ xX]?\]|[_*]\([^()]*\)[_*]|</?[a-zA-Z]\w*(?: [^<>]*)?/?>)*+")
_INDEX_LINE = re.compile(
    r"(?:\*\*)?\[[^\]]*\]\(<?(?!\w+:)([^()<>#]+?\.md)(?:#[^()]*)?>?(?: \"[^\"]*\")?\)"
)


def read(name: str, text: str) -> MarkdownPage:
    lines = lines_of(text)
    outline, front = outline_of(lines)
    reader = _Reader(name, outline, front)
    blocks = list(reader.joined())
    for block, following in zip_longest(blocks, blocks[1:]):
        reader.add(block, above_list=bool(following and following.kind == "bullet"))
    return MarkdownPage(
        name, text, lines, reader.entries, reader.anchors, outline.end, reader.level
    )


def lines_of(text: str) -> list[str]:
    return _LINE.findall(text.removeprefix(BOM))


def outline_of(lines: list[str]) -> tuple[Outline, list[str]]:
    """Return the blocks of a file's lines, and its front matter."""
    # Text pasted from a web page has no-break spaces, even after a bullet or a `#`.
    bare = [line.rstrip("\r\n").replace("\xa0", " ") for line in lines]
    front = _front_matter(bare)
    return Outline([""] * len(front) + bare[len(front) :]), front


def _front_matter(lines: list[str]) -> list[str]:
    fence = lines[0].strip() if lines else ""
    if fence in ("---", "+++") and re.match(r"[\w-]+ ?[:=]|---", "".join(lines[1:3])):
        for n, line in enumerate(lines[1:], 2):
            if line.rstrip() in (fence, "..."):
                return lines[:n]
    return []


class _Reader:
    """Goes through the blocks in order, and keeps track of the headings above."""

    def __init__(self, name: str, outline: Outline, front: list[str]) -> None:
        self._name, self._outline, self._day = name, outline, day_of(name)
        self._headings: list[tuple[int, str]] = []
        self._caption: str | None = None  # a line such as "Never:", for the list right after it
        self._titled = False
        self._topic = None
        if not is_main(name) and not self._day:
            named = re.search(r"^(?:name|title): *[\"']?(\w.*?)[\"' ]*$", "\n".join(front), re.M)
            self._topic = named[1] if named else PurePosixPath(name).stem
        self._filled: set[str | None] = set()
        self.entries: list[Entry] = []
        self.anchors = {self._section(): len(front)}
        self.level = 2

    def joined(self) -> Iterator[MarkdownBlock]:
        """The blocks, with code joined to the line that announces it, and a timed heading to all
        that stands under it."""
        held: MarkdownBlock | None = None
        for block in self._outline.blocks:
            if held and block.start < self._outline.end and self._belongs(block, held):
                held = replace(held, end=block.end)
                continue
            if held:
                yield held
            held = block
        if held:
            yield held

    def add(self, block: MarkdownBlock, *, above_list: bool) -> None:
        if block.kind != "bullet":
            self._caption = None
        entry = None
        if block.kind == "heading":
            self._headings = [above for above in self._headings if above[0] < block.level]
        if block.kind == "heading" and not self._time_of(block):
            self._enter(block.level, decode(without_comments(block.cells[0])[0].strip("* ")))
        elif block.kind == "row":
            entry = self._row(block)
        elif above_list and (title := self._bold_line(block)):
            self._caption = title
        elif block.kind not in ("rule", "comment", "header"):
            entry = self._entry(block)
        section = self._section()
        if entry:
            self.entries.append(entry)
            self._filled.add(section)
        goes_on = entry or (section not in self._filled and block.kind != "rule")
        if goes_on and block.start < self._outline.end:
            self.anchors[section] = block.end

    def _belongs(self, block: MarkdownBlock, to: MarkdownBlock) -> bool:
        if to.kind == "heading":
            deeper = block.kind != "heading" or block.level > to.level
            ends = block.kind in ("rule", "comment")
            return bool(self._time_of(to)) and deeper and not ends and not self._time_of(block)
        announces = self._outline.lines[to.end - 1].rstrip("* ").endswith((":", "："))
        return block.kind == "code" and to.kind in ("bullet", "prose") and announces

    def _time_of(self, block: MarkdownBlock) -> datetime | None:
        if not self._day:
            return None
        line = _title(block) if block.kind == "heading" else self._outline.lines[block.start]
        return split_stamp(line[len(lists.marker(line)) :], self._day.date())[0]

    def _bold_line(self, block: MarkdownBlock) -> str | None:
        """A few bold words on their own, as people write a minor heading. In a log, an entry."""
        if block.kind != "prose" or self._day:
            return None
        found = _BOLD_LINE.fullmatch(
            "\n".join(self._outline.lines[block.start : block.end]).strip()
        )
        return found[1].rstrip(":：") if found else None

    def _enter(self, level: int, heading: str) -> None:
        if level == 1 and not self._titled:
            # The title names the file, and is a section only for what stands right under it.
            says_nothing = self._day or (is_main(self._name) and "memory" in heading.lower())
            self._topic = None if says_nothing else heading
        else:
            self._headings.append((level, heading))
            self.level = min(self.level, level)
        self._titled = True

    def _section(self) -> str | None:
        path = [name for _, name in self._headings] or [self._topic or ""]
        section = SUBSECTION.join(filter(None, [*path, self._caption]))
        return section.encode()[: limits.NAME_BYTES].decode(errors="ignore") or None

    def _row(self, block: MarkdownBlock) -> Entry | None:
        cells = [without_comments(cell)[0].strip() for cell in block.cells]
        said = [
            f"{column}: {cell}" if column else cell
            for column, cell in zip(block.columns, cells, strict=True)
            if cell
        ]
        note = MarkdownNote("; ".join(said), section=self._section(), at=self._day)
        entry = Entry(self._name, block.start, block.end, note, columns=block.columns)
        return entry if said else None

    def _entry(self, block: MarkdownBlock) -> Entry | None:
        lines = self._outline.lines[block.start : block.end]
        marker = "" if block.kind in ("code", "heading") else lists.marker(lines[0])
        if block.kind == "heading":
            lines[0] = _title(block)
        elif block.kind == "quote":
            lines = [re.sub(r"^\s*> ?", "", line) for line in lines]
        lines[0] = lines[0][len(marker) :]
        source = "\n".join(lines)
        comments: tuple[str, ...] = ()
        if block.kind != "code":
            source, comments = without_comments(source.lstrip(" \t"))

        at, label, lead = self._day, None, ""
        if self._day:
            stamp, source = split_stamp(source, self._day.date())
            at = stamp or at
        elif found := LABEL.match(source):
            lead, label = found[0], decode((found["inside"] or found["before"]).strip())
        if caption := _CAPTION.fullmatch(source.strip()):
            self._caption = caption[1] if block.kind == "prose" else self._caption
            return None
        source = source.removeprefix(lead)
        if _BLANK.fullmatch(source) or not (text := self._text(block, source, marker)).strip():
            return None
        link = _INDEX_LINE.match(source) if marker and not self._day else None
        note = MarkdownNote(text, label, self._section(), at)
        marker += " " * bool(marker and not marker[-1].isspace())
        target = unquote(link[1]) if link else None
        return Entry(self._name, block.start, block.end, note, marker, lead, (), comments, target)

    def _text(self, block: MarkdownBlock, source: str, marker: str) -> str:
        """Wrapped lines are joined. Hard breaks, nested bullets and code keep their lines."""
        margin = re.compile(rf"^(?:\t| {{0,{len(marker)}}})" if marker else "^")
        lines, parts = source.split("\n"), []
        for n, line in enumerate(lines, block.start):
            wraps = n + 1 < block.start + len(lines) and n + 1 in self._outline.wrapped
            line = margin.sub("", line)
            if n in self._outline.code:
                parts += [line, "\n"]
                continue
            line = line.strip(" \t") if n in self._outline.wrapped else line.rstrip(" \t")
            if wraps and line.endswith("\\"):
                parts += [unescape(line[:-1]), "\n"]
            elif line or (parts and n not in self._outline.wrapped):
                parts += [unescape(line), " " if wraps else "\n"]
        return "".join(parts[:-1])


def _title(heading: MarkdownBlock) -> str:
    """A heading that is only a time, such as `## 16:20`, reads as `[16:20]` does."""
    text = heading.cells[0]
    return f"[{text}]" if STAMP.fullmatch(f"[{text}]") else text


def without_comments(source: str) -> tuple[str, tuple[str, ...]]:
    """The source with as many lines as before, and the comments that were in it."""
    comments = []

    def drop(found: re.Match[str]) -> str:
        if not found["comment"]:
            return found[0]
        comments.append(found[0])
        return "\n" * found[0].count("\n")

    return _CODE_OR_COMMENT.sub(drop, source).lstrip(" \t"), tuple(comments)
