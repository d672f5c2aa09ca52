"""The records of our own export, checked and turned back into rows."""

from collections.abc import Callable
from typing import Any

from wellkept import limits
from wellkept.core import checks
from wellkept.core.facts import Facts
from wellkept.core.log import Log
from wellkept.core.threads import messages
from wellkept.errors import InvalidInput
from wellkept.formats import native
from wellkept.formats.native import Record
from wellkept.formats.timestamps import moment
from wellkept.storage.store import Row

LARGEST_ID = 2**40  # so that no file can use up a store's ids
LONGEST_TTL_SECONDS = limits.SPAN_DAYS * 86_400


class ExportRows(Facts, Log):
    """Checks records by the rules of the calls that made them, and notes the span of their ids."""

    lowest_id, highest_id = LARGEST_ID, 0

    def _row(self, type: str, record: Record) -> Row:
        row = {n: self._field(n, record.get(n)) for n in native.FIELDS[type] if n in _OWN_FIELDS}
        given = {name: record[name] for name in record.keys() - row.keys() - {"type"}}
        match type:
            case "fact":
                row["referenced_at"] = row["referenced_at"] or row["created_at"]
                return self._draft(given.pop("text", ""), **given, allow_secrets=True).row | row
            case "log":
                return self._entry(given.pop("text", ""), **given, allow_secrets=True) | row
            case "message":
                return self._message(given.pop("role", None), **given) | row
            case "document":
                return _document(given.pop("key", ""), **given) | row
        return row

    def _field(self, name: str, value: Any) -> Any:
        """A field that only a stored row has, and that no public call would check."""
        if value is None and name in _OPTIONAL:
            return _OPTIONAL[name]
        if value is None:
            raise InvalidInput(f"{name} is missing.")
        if name in _TIMES:
            return self._engine.clock.start(moment(value, name) or "", name)
        if name in ID_FIELDS:
            if id := checks.whole(value, name, int(name not in _OPTIONAL), LARGEST_ID):
                self.lowest_id, self.highest_id = min(self.lowest_id, id), max(self.highest_id, id)
            return id
        return _CHECKS[name](value, name)

    def _message(self, role: Any, envelope: Any = None, **turn: Any) -> Row:
        stored = checks.json_value(envelope or {}, "envelope", 2 * limits.CONTENT_CHARS)
        if envelope and not (
            isinstance(envelope, dict) and isinstance(envelope.get("recalled", ""), str)
        ):
            raise InvalidInput("envelope must be an object, whose `recalled` is a string.")
        calls = {name: (envelope or {}).get(name) for name in ("tool_calls", "tool_call_id")}
        row = messages.draft(self._engine.clock, role, **turn, **calls)
        return row | {"envelope": stored if envelope else None}


class Order:
    """Rising ids show, at no cost in memory, that none is there twice."""

    def __init__(self) -> None:
        self._last = (0, 0)
        self._threads: set[int] = set()

    def require(self, type: str, row: Row) -> None:
        place = (0 if type == "thread" else 1, row["id"]) if "id" in row else (2, 0)
        if "id" in row and place <= self._last:
            raise InvalidInput("this is out of order. Threads come first, then items, each by id.")
        self._last = place
        if type == "thread":
            self._threads.add(row["id"])
        elif type == "message" and row["thread"] not in self._threads:
            raise InvalidInput(f"its thread, {row['thread']}, is not in the file.")


def type_of(record: Any) -> str:
    type = record.get("type") if isinstance(record, dict) else None
    if not isinstance(type, str) or type not in native.FIELDS:
        raise InvalidInput(f"expected an object whose type is one of: {', '.join(native.FIELDS)}.")
    if unknown := record.keys() - {"type", *native.FIELDS[type]}:
        raise InvalidInput(f"a {type} has no field {min(unknown)[:40]!r}.")
    return type


def _document(key: Any, content: Any = None, text: Any = "", metadata: Any = None) -> Row:
    stored = checks.json_value(content, "content", limits.CONTENT_CHARS)
    return {
        "kind": "document",
        "key": checks.name(key, "key"),
        "text": _long_text(text, "text"),
        "content": None if content == text else stored,
        "metadata": checks.metadata_json(metadata),
    }


def _long_text(value: Any, what: str) -> str:
    return checks.string(value, what, 2 * limits.CONTENT_CHARS).replace("\0", "\ufffd")


def _hash(value: Any, what: str) -> int:
    digits = isinstance(value, str) and len(value) <= 20 and value.removeprefix("-").isdecimal()
    return checks.whole(int(value) if digits else value, what, -limits.ID - 1, limits.ID)


def _ttl(seconds: Any, what: str) -> int:
    if not isinstance(seconds, int | float) or not 0 < seconds <= LONGEST_TTL_SECONDS:
        raise InvalidInput(f"{what} must be a positive number of seconds.")
    return round(seconds * 10**6)


ID_FIELDS = ("id", "lineage", "thread", "summarised_to", "promoted_to", "item", "origin")
_TIMES = ("at", "until", "created_at", "updated_at", "referenced_at")
_CHECKS: dict[str, Callable[[Any, str], Any]] = {
    "name": checks.name,
    "relation": checks.name,
    "summary": _long_text,
    "archived": lambda value, what: int(checks.flag(value, what)),
    "batch": _hash,
    "digest": _hash,
    "ttl": _ttl,
}
_OWN_FIELDS = {*ID_FIELDS, *_TIMES, *_CHECKS}
_OPTIONAL = dict.fromkeys(("until", "referenced_at", "summary", "ttl")) | dict.fromkeys(
    ("archived", "summarised_to", "promoted_to"), 0
)
