"""The records of our own export, checked and turned back into what is stored."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import Any

from wellkept import limits
from wellkept.core import checks, documents, facts, log, messages
from wellkept.core.engine import Engine
from wellkept.errors import InvalidInput
from wellkept.formats import native
from wellkept.formats.native import Record
from wellkept.formats.timestamps import moment
from wellkept.storage import marks
from wellkept.storage.imported import ImportedItem
from wellkept.storage.marks import Mark
from wellkept.storage.origins import Origin
from wellkept.storage.stored import Confirmation, Link, StoredItem, StoredThread

Stored = StoredItem | StoredThread | Link | Confirmation | ImportedItem | Mark | Origin

LONGEST_TTL_SECONDS = limits.SPAN_DAYS * 86_400


class NativeRecords:
    """Checks records by the rules of the calls that made them, and notes their ids."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.ids: set[int] = set()

    def checked(self, type: str, record: Record) -> Stored:
        if type == "taken":
            return self._imported(record)
        if type in ("tombstone", "origin"):
            return self._digested(type, record)
        own = {n: self._field(n, record.get(n)) for n in native.FIELDS[type] if n in _OWN_FIELDS}
        given = {name: record[name] for name in record.keys() - own.keys() - {"type"}}
        match type:
            case "fact":
                own["referenced_at"] = own["referenced_at"] or own["created_at"]
                item = facts.draft(
                    self._engine, given.pop("text", ""), **given, allow_secrets=True
                ).item
            case "log":
                item = log.draft(self._engine, given.pop("text", ""), **given, allow_secrets=True)
            case "message":
                item = self._message(given.pop("role", None), **given)
            case "document":
                item = _document(given.pop("key", ""), **given)
            case _:
                return _NOT_ITEMS[type](**own)
        return replace(item, **own)

    def _field(self, name: str, value: Any) -> Any:
        """A field that only a stored record has, and that no public call would check."""
        if value is None and name in _OPTIONAL:
            return _OPTIONAL[name]
        if value is None:
            raise InvalidInput(f"{name} is missing.")
        if name in _TIMES:
            return self._engine.clock.start(moment(value, name) or "", name, 0)
        if name in ID_FIELDS:
            if id := checks.whole(value, name, int(name not in _OPTIONAL), limits.ID):
                self.ids.add(id)
            return id
        return _CHECKS[name](value, name)

    def _imported(self, record: Record) -> ImportedItem:
        """Its `item` may be 0, or long gone."""
        digests = (_hash(record.get(name), name) for name in ("digest", "source", "words"))
        id, source, words = digests
        by_user, provisional = (checks.flag(record.get(n), n) for n in ("by_user", "provisional"))
        at, item = self._field("at", record.get("at")), record.get("item")
        item = self._field("item", item) if item else 0
        return ImportedItem(id, source, words, at, item, by_user, provisional)

    def _digested(self, type: str, record: Record) -> Mark | Origin:
        at, digest = (self._field(name, record.get(name)) for name in ("at", "digest"))
        if type == "tombstone":
            return Mark(_one_of(marks.TEXTS, record.get("kind", marks.LETTERS)), digest, at)
        id = checks.whole(record.get("id"), "id", 1, limits.ID)
        return Origin(id, _one_of(checks.KINDS, record.get("kind")), at, digest)

    def _message(self, role: Any, envelope: Any = None, **turn: Any) -> StoredItem:
        stored = checks.json_value(envelope or {}, "envelope", 2 * limits.CONTENT_CHARS)
        if envelope and not (
            isinstance(envelope, dict) and isinstance(envelope.get("recalled", ""), str)
        ):
            raise InvalidInput("envelope must be an object, whose `recalled` is a string.")
        calls = {name: (envelope or {}).get(name) for name in ("tool_calls", "tool_call_id")}
        return replace(messages.draft(self._engine.clock, role, **turn, **calls), envelope=stored)


class Order:
    """Rising ids show, at no cost in memory, that none is there twice."""

    def __init__(self) -> None:
        self._last = (0, 0)
        self._threads: set[int] = set()

    def require(self, record: Stored) -> None:
        if not isinstance(record, StoredItem | StoredThread):
            self._last = (2, 0)
            return
        if (place := (int(isinstance(record, StoredItem)), record.id)) <= self._last:
            raise InvalidInput("this is out of order. Threads come first, then items, each by id.")
        self._last = place
        if isinstance(record, StoredThread):
            self._threads.add(record.id)
        elif record.kind == "message" and record.thread not in self._threads:
            raise InvalidInput(f"its thread, {record.thread}, is not in the file.")


def type_of(record: Any) -> str:
    type = record.get("type") if isinstance(record, dict) else None
    if not isinstance(type, str) or type not in native.FIELDS:
        raise InvalidInput(f"expected an object whose type is one of: {', '.join(native.FIELDS)}.")
    if unknown := record.keys() - {"type", *native.FIELDS[type]}:
        raise InvalidInput(f"a {type} has no field {min(unknown)[:40]!r}.")
    return type


def _document(key: Any, content: Any = None, text: Any = "", metadata: Any = None) -> StoredItem:
    return replace(documents.draft(key, content, "", metadata), text=_long_text(text, "text"))


def _one_of(kinds: Collection[str], kind: Any) -> str:
    if not isinstance(kind, str) or kind not in kinds:
        raise InvalidInput(f"kind must be one of: {', '.join(kinds)}.")
    return kind


def _long_text(value: Any, what: str) -> str:
    return checks.string(value, what, 2 * limits.CONTENT_CHARS).replace("\0", "\ufffd")


def _hash(value: Any, what: str) -> int:
    digits = isinstance(value, str) and len(value) <= 20 and value.removeprefix("-").isdecimal()
    return checks.whole(int(value) if digits else value, what, -limits.ID - 1, limits.ID)


def _ttl(seconds: Any, what: str) -> int:
    if not isinstance(seconds, int | float) or not 0 < seconds <= LONGEST_TTL_SECONDS:
        raise InvalidInput(f"{what} must be a positive number of seconds.")
    return round(seconds * 10**6)


_NOT_ITEMS: dict[str, Callable[..., Stored]] = {
    "thread": StoredThread,
    "link": Link,
    "confirmation": Confirmation,
}
_BOOKMARKS = ("summarised_to", "promoted_to", "scanned_to")
ID_FIELDS = ("id", "lineage", "thread", *_BOOKMARKS, "item", "origin")
_TIMES = ("at", "until", "expires", "created_at", "updated_at", "referenced_at")
_CHECKS: dict[str, Callable[[Any, str], Any]] = {
    "name": checks.name,
    "relation": checks.name,
    "summary": _long_text,
    "left_out": checks.text,
    "archived": checks.flag,
    "private": checks.flag,
    "scheduled": checks.flag,
    "reason": partial(checks.text, most=limits.REASON_CHARS),
    "batch": _hash,
    "digest": _hash,
    "ttl": _ttl,
}
_OWN_FIELDS = {*ID_FIELDS, *_TIMES, *_CHECKS}
_OPTIONAL = {
    **dict.fromkeys(("until", "expires", "reason", "referenced_at", "summary", "ttl", "left_out")),
    **dict.fromkeys(("archived", "private", "scheduled", *_BOOKMARKS), 0),
}
