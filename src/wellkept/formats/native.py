"""Our own export: JSON Lines, one record a line, each with a `type`.

    wellkept                             once, with the format's version
    scope                                then, for each scope:
      thread ...                           by id
      fact, log, message, document ...     by id
      link ..., origin ..., confirmation ..., taken ..., tombstone ...
    end                                  so that a file that was cut short is known as such

A field that has no value is left out.
"""

import json
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

Record = dict[str, Any]

HEADER, END = "wellkept", "end"
VERSION = 3

_ITEM = "id at created_at metadata "
FIELDS = {
    type: names.split()
    for type, names in {
        "scope": "user project environment",
        "thread": "id name created_at updated_at ttl archived private summary summarised_to "
        "promoted_to scanned_to left_out",
        "fact": _ITEM
        + "text key section tags importance pinned until source lineage referenced_at "
        + "reason expires scheduled",
        "log": _ITEM + "text tags source",
        "message": _ITEM + "thread role speaker content envelope",
        "document": _ITEM + "key content text until referenced_at",
        "link": "item origin relation",
        "confirmation": "item batch digest at",
        "taken": "digest source words at item by_user provisional",
        "tombstone": "kind digest at",
        "origin": "id kind at digest",
    }.items()
}


def _time(micros: int) -> str:
    return (datetime(1970, 1, 1, tzinfo=UTC) + timedelta(microseconds=micros)).isoformat()


_SPELLINGS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("at", "until", "expires", "created_at", "updated_at", "referenced_at"), _time),
    "tags": list,
    # As strings, because many JSON tools round a 64-bit number.
    **dict.fromkeys(("batch", "digest", "source", "words"), str),
    "ttl": lambda micros: micros / 1e6,
}


def record(type: str, stored: object) -> Record:
    """The record for something that is stored."""
    fields = {"type": type}
    for name in FIELDS[type]:
        if (value := getattr(stored, name)) not in (None, (), {}) or name == "content":
            fields[name] = _SPELLINGS[name](value) if name in _SPELLINGS else value
    return fields


def line(record: Record) -> str:
    text = json.dumps(record, ensure_ascii=False)
    # JSON allows these as they are, but editors and `splitlines` break a line at them.
    for separator in "\x85\u2028\u2029":
        text = text.replace(separator, f"\\u{ord(separator):04x}")
    return text + "\n"


def begins_export(head: bytes) -> bool:
    """Whether a file's first bytes are those that an export is written with."""
    return head.startswith(json.dumps({"type": HEADER}).removesuffix("}").encode())


def is_header(value: Any) -> bool:
    return isinstance(value, dict) and value.get("type") == HEADER
