"""Conditions on tags and metadata. They run in Python, so that both stores agree on every edge."""

import operator
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from wellkept.errors import InvalidInput
from wellkept.records import Metadata

Where = Mapping[str, Any]
"""`{"team": "web"}`, `{"size": {"$gte": 5}}`, either nested, or `{"a.b": 1}`. All must hold."""
Test = Callable[[Any], bool]

Path = tuple[str, ...]
Key = tuple[type, Hashable]
"""A JSON value's family and content. In JSON 1 and 1.0 are the same, and true is neither."""

_ORDERINGS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
UNREACHABLE: Key = (object, None)  # under something that is no object. It meets no condition.
_OPERATORS = ("eq", "ne", "in", "nin", *_ORDERINGS)


@dataclass(frozen=True)
class Membership:
    """The field is one of the options or, if not `wanted`, none of them."""

    path: Path
    options: frozenset[Key]
    wanted: bool

    def holds(self, key: Key) -> bool:
        return key != UNREACHABLE and (key in self.options) == self.wanted


@dataclass(frozen=True)
class Comparison:
    """The field is of the bound's family, and on the right side of it."""

    path: Path
    compare: Callable[[Any, Any], Any]
    bound: Key

    def holds(self, key: Key) -> bool:
        return key[0] is self.bound[0] and self.compare(key[1], self.bound[1])


Condition = Membership | Comparison


class Labels:
    """Passes the items that have all the tags and meet all the conditions."""

    def __init__(self, tags: Iterable[str] = (), where: Where | None = None) -> None:
        self.tags = frozenset(tags)
        self.conditions = list(_conditions(where or {}, ()))

    def __bool__(self) -> bool:
        return bool(self.tags or self.conditions)

    def passes(self, tags: Iterable[str], metadata: Metadata) -> bool:
        return self.tags.issubset(tags) and all(
            condition.holds(key_at(metadata, condition.path)) for condition in self.conditions
        )


def compile_where(conditions: Where) -> Test:
    """A test for a JSON object."""
    labels = Labels(where=conditions)
    return lambda value: labels.passes((), value)


def key_at(value: Any, path: Path) -> Key:
    """The key of a field of a JSON object. A missing field counts as null."""
    for field in path:
        if not isinstance(value, dict):
            return UNREACHABLE
        value = _look_up(value, field)
    return _key(value)


def _look_up(value: Any, field: str) -> Any:
    """The field of that very name or, if there is none, the one at that dotted path."""
    if field in value:
        return value[field]
    for name in field.split("."):
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _conditions(where: Where, parent: Path) -> Iterator[Condition]:
    for field, wanted in where.items():
        if field.startswith("$"):
            raise InvalidInput(
                f"where cannot use {field!r} there. Under a field's name, the operators are "
                + ", ".join(f"${name}" for name in _OPERATORS)
            )
        path = (*parent, field)
        if not (isinstance(wanted, dict) and wanted):
            yield _condition(path, "eq", wanted)
        elif all(name.removeprefix("$") in _OPERATORS for name in wanted):
            yield from (_condition(path, name.removeprefix("$"), to) for name, to in wanted.items())
        else:
            yield from _conditions(wanted, path)


def _condition(path: Path, name: str, operand: Any) -> Condition:
    if name in _ORDERINGS:
        if (bound := _key(operand))[0] not in (float, str):
            raise InvalidInput(f"${name} compares with a number or a string.")
        return Comparison(path, _ORDERINGS[name], bound)
    options = [operand] if name in ("eq", "ne") else operand
    if not isinstance(options, list):
        raise InvalidInput(f"${name} takes a list.")
    return Membership(path, frozenset(map(_key, options)), wanted=name in ("eq", "in"))


def _key(value: Any) -> Key:
    if isinstance(value, list):
        return list, tuple(map(_key, value))
    if isinstance(value, dict):
        return dict, frozenset((name, _key(each)) for name, each in value.items())
    return float if type(value) is int else type(value), value
