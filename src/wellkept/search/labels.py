"""Conditions on tags and metadata. They run in Python, so that both stores agree on every edge."""

import operator
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from wellkept.errors import InvalidInput
from wellkept.records import Metadata

Where = Mapping[str, Any]
"""`{"team": "web"}`, `{"size": {"$gte": 5}}`, either nested, or `{"a.b": 1}`. All must hold."""
Test = Callable[[Any], bool]

_ORDERINGS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
_OPERATORS = ("eq", "ne", "in", "nin", *_ORDERINGS)


class Labels:
    """Passes the items that have all the tags and meet all the conditions."""

    def __init__(self, tags: Iterable[str] = (), where: Where | None = None) -> None:
        self._tags = set(tags)
        self._test = compile_where(where) if where else None

    def __bool__(self) -> bool:
        return bool(self._tags or self._test)

    def passes(self, tags: Iterable[str], metadata: Metadata) -> bool:
        return self._tags.issubset(tags) and (self._test is None or self._test(metadata))


def compile_where(conditions: Mapping[str, Any]) -> Test:
    """A test for a JSON object. A missing field counts as null."""
    if misplaced := [field for field in conditions if field.startswith("$")]:
        raise InvalidInput(
            f"where cannot use {misplaced[0]!r} there. Under a field's name, the operators are "
            + ", ".join(f"${name}" for name in _OPERATORS)
        )
    tests = {field: _field_test(wanted) for field, wanted in conditions.items()}
    return lambda value: (
        isinstance(value, dict)
        and all(test(_look_up(value, field)) for field, test in tests.items())
    )


def _look_up(value: Any, field: str) -> Any:
    """The field of that very name or, if there is none, the one at that dotted path."""
    if field in value:
        return value[field]
    for name in field.split("."):
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _field_test(wanted: Any) -> Test:
    if not (isinstance(wanted, dict) and wanted):
        return _comparison("eq", wanted)
    if not all(name.removeprefix("$") in _OPERATORS for name in wanted):
        return compile_where(wanted)
    tests = [_comparison(name.removeprefix("$"), operand) for name, operand in wanted.items()]
    return lambda value: all(test(value) for test in tests)


def _comparison(name: str, operand: Any) -> Test:
    if name in _ORDERINGS:
        if _family(operand) not in (float, str):
            raise InvalidInput(f"${name} compares with a number or a string.")
        return lambda value: _family(value) is _family(operand) and _ORDERINGS[name](value, operand)
    options = [operand] if name in ("eq", "ne") else operand
    if not isinstance(options, list):
        raise InvalidInput(f"${name} takes a list.")
    return lambda value: (
        (name in ("eq", "in"))
        == any(_family(value) is _family(option) and value == option for option in options)
    )


def _family(value: Any) -> type:
    """In JSON 1 and 1.0 are the same, and true is neither."""
    return float if type(value) is int else type(value)
