"""Conditions on tags and metadata. They run here, so that both stores agree on every edge."""

import json
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from wellkept.core import checks
from wellkept.errors import InvalidInput
from wellkept.storage.items import metadata_of, tags_of
from wellkept.storage.store import Row, Transaction

Where = Mapping[str, Any]
"""`{"team": "web"}`, `{"size": {"$gte": 5, "$lte": 10}}`, or either nested. All must hold."""
Test = Callable[[Any], bool]

_ORDERINGS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
_OPERATORS = ("eq", "ne", "in", "nin", *_ORDERINGS)


class Labels:
    """Passes the rows that have all the tags and meet all the conditions."""

    def __init__(self, tags: Iterable[str] = (), where: Where | None = None) -> None:
        self._tags = set(checks.tags(tags))
        conditions = checks.metadata_json(where, "where")
        self._test = compile_where(json.loads(conditions)) if conditions else None

    def __bool__(self) -> bool:
        return bool(self._tags or self._test)

    def passes(self, row: Row) -> bool:
        if self._tags and not self._tags.issubset(tags_of(row)):
            return False
        return self._test is None or self._test(metadata_of(row))

    def ids(self, tx: Transaction, kinds: Iterable[str]) -> list[int]:
        """All that pass in the scope. Items often share their labels, so each set is tried once."""
        verdicts: dict[tuple[Any, ...], bool] = {}
        passed = []
        for id, tags, metadata in tx.tuples(
            "SELECT id, tags, metadata FROM items WHERE scope = :scope AND kind IN :kinds",
            kinds=list(kinds),
        ):
            if (tags, metadata) not in verdicts:
                verdicts[tags, metadata] = self.passes({"tags": tags, "metadata": metadata})
            if verdicts[tags, metadata]:
                passed.append(id)
        return passed

    def page(self, rows_after: Callable[[Row | None], list[Row]], limit: int) -> Iterator[Row]:
        """Read batches until `limit` rows have passed or none are left."""
        last = None
        while limit and (batch := rows_after(last)):
            passed = [row for row in batch if self.passes(row)][:limit]
            yield from passed
            limit, last = limit - len(passed), batch[-1]


def compile_where(conditions: Mapping[str, Any]) -> Test:
    """A test for a JSON object. A missing field counts as null."""
    if misplaced := [field for field in conditions if field.startswith("$")]:
        raise InvalidInput(
            f"where cannot use {misplaced[0]!r} there. Under a field's name, the operators are "
            + ", ".join(f"${name}" for name in _OPERATORS)
        )
    tests = {field: _field_test(wanted) for field, wanted in conditions.items()}
    return lambda value: (
        isinstance(value, dict) and all(test(value.get(field)) for field, test in tests.items())
    )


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
