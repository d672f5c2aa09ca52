"""Reads the values in a JSON or JSON Lines file, without holding a large file in memory."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

from wellkept.errors import InvalidInput

FILE_CHARS = 4_000_000_000
VALUE_CHARS = 256_000_000  # a line, an element of a list, or a file that is one object
CHUNK_CHARS = 1_000_000
NOT_UTF8 = "The file is not UTF-8 text. Save it as UTF-8, and try again."
FORMATS = (
    "It reads its own exports, those of ChatGPT and claude.ai, transcripts of Claude Code, Codex "
    "and Gemini CLI, Markdown notes, mem0 dumps, the MCP memory server's file, and as JSON: an "
    "object of key-value facts, a list of strings or of {text, timestamp, tags, importance}, and "
    "messages as {role, content} or from LangChain."
)

Value = tuple[int | None, Any]
"""A value after its line's number, which is None if the file holds only this value."""

_SPACE = re.compile(r"\s*")


@dataclass(frozen=True)
class Unreadable:
    """Stands for a line that is not JSON. `last` says that it may still be being written."""

    reason: str
    last: bool


def values(file: IO[str]) -> Iterator[Value]:
    """Yield each value in the file. A file that is one long list gives an iterator for it."""
    number, first = 0, ""
    with _as_utf8():
        while not first.strip():
            if not (first := file.readline(CHUNK_CHARS)):
                raise InvalidInput("The file is empty.")
            number, first = number + 1, first.removeprefix("\ufeff")
        is_list = first.lstrip().startswith("[")
        if not is_list and not first.endswith("\n"):
            first += file.readline(VALUE_CHARS)
        try:
            value = _parse(first, number)
        except InvalidInput:
            if is_list:
                yield None, _ListReader(file, first, number).elements()
            elif first.lstrip().startswith("{") or "\0" in first[:4]:
                yield None, _parse(first + file.read(VALUE_CHARS), number)
            else:
                raise InvalidInput(
                    f"Line {number}: not valid JSON, nor another format that wellkept knows. "
                    + FORMATS
                ) from None
            return
    rest = _lines(file, number + 1)
    if (second := next(rest, None)) is None:
        yield None, value
    else:
        yield from [(number, value), second]
        yield from rest


def strictly(found: Iterable[Value]) -> Iterator[Value]:
    """Yield the same values, but raise at a line that is not JSON."""
    for line, value in found:
        if isinstance(value, Unreadable):
            raise InvalidInput(value.reason)
        yield line, value


@contextmanager
def at_position(position: str) -> Iterator[None]:
    """Say where in the file a mistake is."""
    try:
        yield
    except InvalidInput as error:
        raise type(error)(f"{position}: {error}") from None


def _lines(file: IO[str], start: int) -> Iterator[Value]:
    number, total = start, 0
    try:
        while line := file.readline(VALUE_CHARS + 1):
            _require_size(len(line), total := total + len(line))
            # Files that were joined end to end have a byte-order mark at each seam.
            if text := line.removeprefix("\ufeff").rstrip():
                try:
                    value = _parse(text, number)
                except InvalidInput as error:
                    value = Unreadable(str(error), last=not line.endswith("\n"))
                yield number, value
            number += 1
    except UnicodeDecodeError as error:
        if error.reason != "unexpected end of data":
            raise InvalidInput(NOT_UTF8) from None
        yield number, Unreadable(f"Line {number}: it ends in the middle of a character.", last=True)


class _ListReader:
    """Decodes the elements of a list one at a time, from a window that slides over the file."""

    def __init__(self, file: IO[str], start: str, line: int) -> None:
        self._file, self._text, self._at = file, start, start.index("[") + 1
        self._line, self._column = line, 0  # where the window begins
        self._total = 0

    def elements(self) -> Iterator[Any]:
        with _as_utf8():
            while self._peek() != "]":
                yield self._element()
                if self._peek() == "]":
                    break
                if self._peek() != ",":
                    raise self._invalid("Expecting ',' delimiter")
                self._at += 1
                if self._peek() == "]":
                    raise self._invalid("Expecting value")
            self._at += 1
            if self._peek():
                raise self._invalid("Extra data")

    def _peek(self) -> str:
        """Skip white space and return the next character, or "" at the end of the file."""
        while True:
            space = _SPACE.match(self._text, self._at)
            self._at = space.end() if space else self._at
            if self._at < len(self._text) or not self._slide():
                return self._text[self._at : self._at + 1]

    def _element(self) -> Any:
        while True:
            with _explained(self._line, self._column):
                try:
                    value, end = _DECODER.raw_decode(self._text, self._at)
                except json.JSONDecodeError as error:
                    # Near the window's edge, the cause may be a word or an escape cut in two.
                    cut = error.pos > len(self._text) - 16 or error.msg.startswith("Unterminated")
                    if not cut:
                        raise
                else:
                    self._at = end
                    return value
            if not self._slide():
                with _explained(self._line, self._column):
                    _DECODER.raw_decode(self._text, self._at)

    def _slide(self) -> bool:
        """Drop what was decoded and read on, at least doubling what is left. False at the end."""
        left = len(self._text) - self._at
        _require_size(left, self._total)
        if not (more := self._file.read(max(CHUNK_CHARS, left))):
            return False
        done = self._text[: self._at]
        self._line += done.count("\n")
        self._column = len(done.rpartition("\n")[2]) + (0 if "\n" in done else self._column)
        self._text, self._at, self._total = (
            self._text[self._at :] + more,
            0,
            self._total + len(more),
        )
        return True

    def _invalid(self, problem: str) -> InvalidInput:
        error = json.JSONDecodeError(problem, self._text, self._at)
        return _not_json(error, self._line, self._column)


def _require_size(value: int, file: int) -> None:
    if value > VALUE_CHARS:
        raise InvalidInput(
            f"One JSON value may have {VALUE_CHARS:,} characters. "
            "Save the records as a list, or one to a line."
        )
    if file > FILE_CHARS:
        raise InvalidInput(f"A file may have {FILE_CHARS:,} characters. Split this one.")


def _parse(text: str, line: int) -> Any:
    _require_size(len(text), 0)
    with _explained(line):
        return _DECODER.decode(text)


@contextmanager
def _as_utf8() -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        raise InvalidInput(NOT_UTF8) from None


@contextmanager
def _explained(line: int, column: int = 0) -> Iterator[None]:
    """Turn the decoder's errors into ours, for text that begins at this line and column."""
    try:
        yield
    except json.JSONDecodeError as error:
        raise _not_json(error, line, column) from None
    except InvalidInput as error:
        raise InvalidInput(f"The JSON from line {line} {error}") from None
    except (RecursionError, ValueError):
        raise InvalidInput(
            f"The JSON from line {line} is nested too deeply, or has a number that is too long."
        ) from None


def _not_json(error: json.JSONDecodeError, line: int, column: int) -> InvalidInput:
    place = f"Line {line + error.lineno - 1}, column {error.colno + column * (error.lineno == 1)}"
    if "\0" in error.doc[:4]:
        return InvalidInput(f"{place}: this is not UTF-8 text. Save it as UTF-8.")
    return InvalidInput(f"{place}: not valid JSON ({error.msg}).")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Left alone, the later of two values under one name would silently win."""
    found = dict(pairs)
    if len(found) < len(pairs):
        [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
        raise InvalidInput(f"has {name[:40]!r} twice in one object.")
    return found


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats)
