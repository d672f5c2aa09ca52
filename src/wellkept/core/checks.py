"""Checks on what callers pass in. Each returns the value in the form that is stored."""

import inspect
import json
import math
from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from numbers import Integral, Real
from typing import Any, TypeVar, get_args

from wellkept import limits
from wellkept.errors import InvalidInput, NotFound
from wellkept.records import SHARED_MARK, Kind, Metadata, Scope
from wellkept.search.labels import Labels
from wellkept.storage.stored import MICROSECOND, to_json

T = TypeVar("T")
KINDS: tuple[Kind, ...] = get_args(Kind)


def string(value: object, what: str, most: int) -> str:
    """Any valid Unicode up to a length."""
    if not isinstance(value, str):
        raise InvalidInput(f"{what} must be a string, not {type(value).__name__}.")
    if len(value) > most:
        raise InvalidInput(f"{what} has {len(value):,} characters; the limit is {most:,}.")
    try:
        value.encode()
    except UnicodeEncodeError as error:
        raise InvalidInput(
            f"{what} is not valid Unicode: it has a lone surrogate at position {error.start}."
        ) from None
    return value


def text(value: object, what: str = "text", most: int = limits.TEXT_CHARS) -> str:
    """A string that says something, and that both databases can hold."""
    checked = string(value, what, most)
    if not checked.strip():
        raise InvalidInput(f"{what} is empty.")
    if "\0" in checked:
        raise InvalidInput(f"{what} has a NUL character at position {checked.index(chr(0))}.")
    return checked


def name(value: object, what: str) -> str:
    checked = text(value, what, limits.NAME_BYTES)
    if len(checked.encode()) > limits.NAME_BYTES:
        raise InvalidInput(f"{what} is longer than the limit of {limits.NAME_BYTES} bytes.")
    return checked


def optional_name(value: object, what: str) -> str | None:
    return None if value is None else name(value, what)


def user_id(value: object) -> str:
    if (id := name(value, "The user's id")).startswith(SHARED_MARK):
        raise InvalidInput("A user's id cannot begin with U+FDD0, which marks a shared scope.")
    return id


def scope(user: object, project: object, environment: object) -> Scope:
    return Scope(user_id(user), name(project, "project"), name(environment, "environment"))


def shared_scope(given: object, project: object, environment: object) -> Scope:
    what = "A shared scope's name"
    marked = name(SHARED_MARK + name(given, what), what)
    return Scope(marked, name(project, "project"), name(environment, "environment"))


def shared_names(values: object, what: str) -> tuple[str, ...]:
    if len(listed := several(values, what)) > limits.JOINED:
        raise InvalidInput(f"{what} has {len(listed):,} names; the limit is {limits.JOINED}.")
    return tuple(dict.fromkeys(name(each, "A shared scope's name") for each in listed))


def several(values: object, what: str) -> list[Any]:
    """A list of values, where a lone string counts as one and not as its letters."""
    if isinstance(values, str):
        return [values]
    if not isinstance(values, Iterable) or isinstance(values, Mapping):
        raise InvalidInput(f"{what} must be a list, not {type(values).__name__}.")
    return list(values)


def tags(values: object) -> tuple[str, ...]:
    listed = several(() if values is None else values, "tags")
    if len(listed) > limits.TAGS:
        raise InvalidInput(f"There are {len(listed):,} tags; the limit is {limits.TAGS}.")
    return tuple(dict.fromkeys(name(tag, "a tag") for tag in listed))


def labels(wanted_tags: object, where: object) -> Labels:
    return Labels(tags(wanted_tags), conditions(where, "where"))


def kinds(values: object) -> tuple[Kind, ...]:
    listed = several(values, "kinds")
    if not listed or any(kind not in KINDS for kind in listed):
        raise InvalidInput(f"kinds must be one or more of: {', '.join(KINDS)}.")
    return tuple(listed)


def whole(value: object, what: str, least: int, most: int) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        raise InvalidInput(f"{what} must be a whole number from {least:,} to {most:,}.")
    return int(value)


def page_size(limit: object) -> int:
    return limits.ID if limit is None else whole(limit, "limit", 1, limits.ID)


def item_id(value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise InvalidInput(f"An id is a whole number, not {type(value).__name__}.")
    if not 0 < int(value) <= limits.ID:
        raise NotFound("Nothing has that id: ids are positive and below 2**63.")
    return int(value)


def flag(value: object, what: str) -> bool:
    if not isinstance(value, bool):
        raise InvalidInput(f"{what} must be true or false.")
    return value


def importance(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or value < 0 or not value <= 1:
        raise InvalidInput("importance must be a number from 0 to 1.")
    return float(value)


def span(value: object, what: str) -> int:
    """A length of time, in microseconds."""
    if not isinstance(value, timedelta) or not timedelta(0) <= value <= timedelta(limits.SPAN_DAYS):
        raise InvalidInput(f"{what} must be a timedelta from 0 to 1,000 years.")
    return value // MICROSECOND


def ttl(value: object) -> int | None:
    if isinstance(value, timedelta) and value <= timedelta(0):
        raise InvalidInput("ttl must be a positive timedelta.")
    return None if value is None else span(value, "ttl")


def json_value(
    value: object, what: str, most: int, *, infinities: bool = False, wrappers: int = 0
) -> Any:
    """A copy of a JSON value, as it will read back from the store.

    So many `wrappers` around what a caller gave do not count towards its depth.
    """
    level, size, parts = [value], 0, 0
    for _ in range(limits.JSON_DEPTH + wrappers + 1):
        below: list[object] = []
        for node in level:
            if isinstance(node, dict):
                if not all(isinstance(key, str) for key in node):
                    raise InvalidInput(f"The keys in {what} must be strings.")
                below += [*node, *node.values()]
            elif isinstance(node, list | tuple):
                below += node
            elif isinstance(node, float) and not math.isfinite(node):
                if math.isnan(node) or not infinities:
                    raise InvalidInput(f"{what} holds {node}, which JSON cannot express.")
            elif not isinstance(node, str | int | float | None):
                raise InvalidInput(f"{what} must be JSON, but holds a {type(node).__name__}.")
            size += len(node) if isinstance(node, str) else 1
            parts += 1
            if size + len(below) > most:
                raise InvalidInput(f"{what} is larger than the limit of {most:,} characters.")
            if parts + len(below) > limits.CONTENT_CHARS:
                raise InvalidInput(f"{what} has more than {limits.CONTENT_CHARS:,} parts.")
        if not (level := below):
            break
    else:
        raise InvalidInput(f"{what} is nested deeper than the limit of {limits.JSON_DEPTH}.")
    try:
        encoded = json.dumps(value, ensure_ascii=False) if infinities else to_json(value)
    except ValueError as error:  # an integer of thousands of digits
        raise InvalidInput(f"{what} holds a number that is too long.") from error
    return json.loads(string(encoded, what, most))


def metadata(value: object, what: str = "metadata", *, infinities: bool = False) -> Metadata:
    if not isinstance(value, Mapping | None):
        raise InvalidInput(f"{what} must be a dict, not {type(value).__name__}.")
    if not value:
        return {}
    return dict(json_value(dict(value), what, limits.METADATA_CHARS, infinities=infinities))


def conditions(value: object, what: str) -> Metadata:
    """Conditions on JSON values. They are not stored, so a bound may be infinite."""
    return metadata(value, what, infinities=True)


def each(check: Callable[..., T], records: object, what: str) -> list[T]:
    """Call `check(**record)` on each of a batch, and name the position of the first bad one."""
    signature = inspect.signature(check)
    checked = []
    for position, record in enumerate(several(records, f"The {what}s"), 1):
        try:
            if not isinstance(record, Mapping):
                raise InvalidInput(f"expected a dict, not {type(record).__name__}.")
            try:
                signature.bind(**record)
            except TypeError as error:
                raise InvalidInput(f"{error}.") from None
            checked.append(check(**record))
        except InvalidInput as error:
            raise type(error)(f"{what.capitalize()} {position}: {error}") from None
    return checked
