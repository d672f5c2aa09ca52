"""Finds a record's fields under the names that other tools give them."""

import re
from datetime import date, datetime
from functools import lru_cache
from typing import Any

from wellkept.errors import InvalidInput
from wellkept.formats.timestamps import moment

Record = dict[str, Any]

# In each, the first that a record has counts. `user_id` also stands for `userId` and `User-ID`.
USER = ("user_id", "user", "user_name")
THREAD = ("thread_id", "conversation_id", "session_id", "chat_id", "thread")
CREATED = ("created_at", "create_time", "created", "time", "date")
# A memory that is rewritten in place has a text that dates from the last update.
WRITTEN = ("timestamp", "updated_at", "update_time", *CREATED)
SENT = ("at", "timestamp", *CREATED)
EXPIRY = ("expiration_date", "expires_at", "expires", "expiry", "expiry_date", "valid_until")


def find(record: Record, names: tuple[str, ...]) -> str | None:
    """Return the record's own spelling of the first of these fields that has a value."""
    spellings = {_plain(name): name for name, value in record.items() if value not in (None, "")}
    return next((spellings[_plain(name)] for name in names if _plain(name) in spellings), None)


def is_among(name: str, names: tuple[str, ...]) -> bool:
    return _plain(name) in map(_plain, names)


def user(record: Record) -> Any:
    """Return whose record this is, if it says so."""
    if not (name := find(record, USER)):
        metadata = record.get("metadata")
        inner = isinstance(metadata, dict) and find(metadata, USER[:1])
        return user({inner: metadata[inner]}) if metadata and inner else None
    found = record[name]
    if isinstance(found, dict):
        found = found.get("id") or found.get("uuid") or found.get("name") or found
    return str(found) if isinstance(found, int) else found


def thread(record: Record) -> str | None:
    name = find(record, THREAD)
    return str(record[name]) if name and isinstance(record[name], str | int) else None


def time(record: Record, names: tuple[str, ...]) -> datetime | None:
    name = find(record, names)
    return moment(record[name], name) if name else None


def expiry(record: Record) -> date | None:
    """Return when a record stops being true. A day with no time is the last that it holds on."""
    if not (name := find(record, EXPIRY)) or not (end := moment(record[name], name)):
        return None
    whole_day = isinstance(record[name], str) and not re.search(r":|\d{9}", record[name])
    return end.date() if whole_day else end


def required(record: Record, name: str) -> Any:
    if name not in record:
        raise InvalidInput(f"{name} is missing.")
    return record[name]


def words(record: Record, name: str) -> str:
    if not isinstance(value := required(record, name), str) or not value.strip():
        raise InvalidInput(f"{name} must be some text.")
    return value


@lru_cache(maxsize=1024)
def _plain(name: str) -> str:
    return re.sub(r"[-_ ]", "", name.lower())
