"""Reads the values in a JSON or JSON Lines file."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import IO, Any

from wellkept.errors import InvalidInput

VALUE_CHARS = 256_000_000  # a line, or a file that is one JSON value: it is read whole


def values(file: IO[str]) -> Iterator[tuple[int | None, Any]]:
    """Each line's number and value, one at a time. A file that is one value has no numbers."""
    try:
        lines = _lines(file)
        number, first = next(lines, (0, ""))
        if not first:
            raise InvalidInput("The file is empty.")
        try:
            value = _parse(first, number)
        except InvalidInput:
            yield None, _parse(_within_limit(first + file.read(VALUE_CHARS)), number)
            return
        if (second := next(lines, None)) is None:
            yield None, value
            return
        yield number, value
        yield second[0], _parse(second[1].rstrip(), second[0])
        for number, line in lines:
            yield number, _parse(line.rstrip(), number)
    except UnicodeDecodeError:
        raise InvalidInput("The file is not UTF-8 text. Save it as UTF-8, and try again.") from None


def _lines(file: IO[str]) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(iter(lambda: file.readline(VALUE_CHARS + 1), ""), 1):
        # Files that were joined end to end have a byte-order mark at each seam.
        if (line := _within_limit(line).removeprefix("\ufeff")).strip():
            yield number, line


def _within_limit(text: str) -> str:
    if len(text) > VALUE_CHARS:
        raise InvalidInput(
            f"One JSON value may have {VALUE_CHARS:,} characters. Save one record a line instead."
        )
    return text


def _parse(text: str, line: int) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        place = f"Line {line + error.lineno - 1}, column {error.colno}"
        if "\0" in text[:4]:
            raise InvalidInput(f"{place}: this is not UTF-8 text. Save it as UTF-8.") from None
        raise InvalidInput(f"{place}: not valid JSON ({error.msg}).") from None
    except InvalidInput as error:
        raise InvalidInput(f"The JSON from line {line} {error}") from None
    except (RecursionError, ValueError):
        raise InvalidInput(
            f"The JSON from line {line} is nested too deeply, or has a number that is too long."
        ) from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Left alone, the later of two values under one name would silently win."""
    found = dict(pairs)
    if len(found) < len(pairs):
        [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
        raise InvalidInput(f"has {name[:40]!r} twice in one object.")
    return found
