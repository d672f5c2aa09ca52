"""Cuts a file into the blocks that a person would call one thing each.

CommonMark decides, except where it would join what is written as separate lines: an unindented
line after a bullet or a timed line, a line that begins with a label or a time, and prose right
under a table. Link definitions, Obsidian's `%%` comments and front matter further down a file count
as comments.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Literal

from wellkept.formats.markdown.inline import LABEL, STAMP
from wellkept.text import lists

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.token import Token

Kind = Literal["heading", "bullet", "prose", "quote", "code", "header", "row", "rule", "comment"]
_KINDS: dict[str, Kind] = {
    "fence": "code",
    "code_block": "code",
    "blockquote_open": "quote",
    "hr": "rule",
    "aside": "comment",
}

_DEFINITION = re.compile(
    r"""\[(?!\^)[^\]]+\]: *(?:<[^>]*>|\S*(?:[/#]|\w\.\w|mailto:)\S*)(?: +["'(].*["')])? *"""
)
_FIELD = re.compile(r"[a-z_][\w-]* ?[:=](?: .*)?")
_FIELD_GOES_ON = re.compile(r"[ \t]+.*|- .*|[\w -]+:(?: .*)?")


@dataclass(frozen=True)
class MarkdownBlock:
    kind: Kind
    start: int
    end: int
    level: int = 0  # of a heading
    cells: tuple[str, ...] = ()  # of a row; or the one text of a heading
    columns: tuple[str, ...] = ()


class Outline:
    """The blocks of some lines, and which lines are code or only the wrap of the one before."""

    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self.code: set[int] = set()
        self.wrapped: set[int] = set()
        self._comments: set[int] = set()
        # One more line shows whether the last block is still open: only then does it take it in.
        tokens = _parser().parse("\n".join([*lines, "", "***"]))
        for token in tokens:
            span = range(*token.map or (0, 0))
            if token.type in ("fence", "code_block"):
                self.code.update(span)
            elif token.type == "inline":
                self.wrapped.update(span[1:])
            elif (
                token.type == "html_block" and token.content.rstrip().endswith("-->")
            ) or token.type == "aside":
                self._comments.update(span)
        self.blocks = list(self._blocks(tokens))
        last = tokens[-1]
        self.end = min(len(lines), last.map[0] if last.map else len(lines))

    def _blocks(self, tokens: "list[Token]") -> Iterator[MarkdownBlock]:
        columns: tuple[str, ...] = ()
        for n, token in enumerate(tokens):
            if token.map is None or token.map[0] >= len(self.lines):
                continue
            start, end = token.map[0], min(token.map[1], len(self.lines))
            if token.type == "list_item_open" and token.level == 1:
                yield self._trimmed("bullet", start, end)
            elif token.type == "tr_open" and token.level == 2:
                if tokens[n - 1].type == "thead_open":
                    columns = _cells(self.lines[start])
                    yield MarkdownBlock("header", start, end + 1)
                else:
                    cells = _cells(self.lines[start], len(columns))
                    yield MarkdownBlock("row", start, end, cells=cells, columns=columns)
            elif token.level or token.type.endswith(("list_open", "table_open")):
                continue
            elif token.type == "heading_open":
                yield from self._heading(token, tokens[n + 1].content, start, end)
            elif token.type == "paragraph_open":
                yield self._trimmed("prose", start, end)
            elif token.type == "html_block":
                more = start not in self._comments and "-->" in token.content
                yield MarkdownBlock("prose" if more else "comment", start, end)
            else:
                yield MarkdownBlock(_KINDS[token.type], start, end)

    def _heading(self, token: "Token", text: str, start: int, end: int) -> Iterator[MarkdownBlock]:
        sentence = end - start > 2 or _begins_anew(text) or text.endswith(".")
        if sentence and token.markup == "-":
            yield self._trimmed("prose", start, end - 1)  # the dashes were meant as a rule
            yield MarkdownBlock("rule", end - 1, end)
        else:
            yield MarkdownBlock("heading", start, end, level=int(token.tag[1]), cells=(text,))

    def _trimmed(self, kind: Kind, start: int, end: int) -> MarkdownBlock:
        while end - 1 > start and (end - 1 in self._comments or not self.lines[end - 1].strip()):
            end -= 1
        return MarkdownBlock(kind, start, end)


def _begins_anew(line: str) -> bool:
    return bool(LABEL.match(line) or STAMP.match(line) or re.match(f"[{lists.BULLETS}] ", line))


def _cells(line: str, count: int | None = None) -> tuple[str, ...]:
    """The last of `count` cells takes the rest of the row, which CommonMark would drop."""
    inside = re.sub(r"^\||(?<!\\)\|$", "", line.strip())
    cells = re.split(r"(?<!\\)\|", inside)
    if count:
        cells = [*(cells + [""] * count)[: count - 1], "|".join(cells[count - 1 :])]
    return tuple(cell.strip().replace(r"\|", "|") for cell in cells)


def _interrupts(state: "StateBlock", n: int, _end: int, only_asking: bool) -> bool:
    """A rule for the parser that begins no block, but ends a paragraph or table before line n."""
    if not only_asking:
        return False
    line = state.src[state.bMarks[n] : state.eMarks[n]]
    if state.parentType == "table":
        return "|" not in line
    timed = STAMP.match(state.src[state.bMarks[state.line] : state.eMarks[state.line]])
    return state.sCount[n] == 0 and bool(state.blkIndent or timed or _begins_anew(line))


def _aside(state: "StateBlock", start: int, end: int, only_asking: bool) -> bool:
    """A rule for the parser that takes in the lines which are neither text nor an HTML comment."""
    if state.is_code_block(start):
        return False

    def line(n: int) -> str:
        return state.src[
            state.bMarks[n] + state.tShift[n] * (n == start) : state.eMarks[n]
        ].rstrip()

    first, last = line(start), None
    following = range(start + 1, end)
    if _DEFINITION.fullmatch(first) or re.fullmatch("%%(?:(?!%%).)*%%", first):
        last = start
    elif first.startswith("%%") and first.count("%%") == 1:
        closing = next((n for n in following if "%%" in line(n)), None)
        last = closing if closing and line(closing).endswith("%%") else None
    elif first in ("---", "+++") and following and _FIELD.fullmatch(line(start + 1)):
        beyond = (n for n in following[1:] if not _is_field(line(n)))
        last = closing if (closing := next(beyond, None)) and line(closing) == first else None
    if last is not None and not only_asking:
        state.push("aside", "", 0).map = [start, last + 1]
        state.line = last + 1
    return last is not None


def _is_field(line: str) -> bool:
    return bool(_FIELD.fullmatch(line) or _FIELD_GOES_ON.fullmatch(line))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import html_block

    def comment(state: "StateBlock", start: int, end: int, silent: bool) -> bool:
        """Any other tag would hide the bullets that follow it."""
        opens = state.src.startswith("<!--", state.bMarks[start] + state.tShift[start])
        return opens and html_block(state, start, end, silent)

    parser = MarkdownIt("commonmark", {"maxNesting": 100})
    parser.enable("table").disable(["reference", "inline"])
    parser.block.ruler.at("html_block", comment, {"alt": ["paragraph", "blockquote"]})
    parser.block.ruler.before("hr", "aside", _aside, {"alt": ["paragraph", "blockquote"]})
    parser.block.ruler.before("lheading", "line", _interrupts, {"alt": ["paragraph", "blockquote"]})
    parser.parse("a")  # its rules are compiled on first use, which two threads must not share
    return parser
