"""Other tools' memories, each as the arguments of `remember`."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from wellkept import limits
from wellkept.errors import InvalidInput
from wellkept.formats.foreign import fields
from wellkept.formats.foreign.fields import Record
from wellkept.formats.json_files import at_position

TEXT_FIELDS = ("content", "text", "fact")


def mem0(record: Record) -> list[Record]:
    run, agent = fields.find(record, ("run_id",)), fields.find(record, ("agent_id",))
    fact = {
        "text": fields.required(record, "memory"),
        "tags": record.get("categories"),
        "source": agent and record[agent],
        "metadata": _metadata(record, [run] if run else []),
    }
    return [fact | _dates(record)]


def mcp(record: Record) -> list[Record]:
    if record.get("type") == "relation" or "relationType" in record:
        start, relation, end = (fields.words(record, n) for n in ("from", "relationType", "to"))
        return [{"text": f"{start} {relation.replace('_', ' ')} {end}", "section": start}]
    name, kind = fields.words(record, "name"), record.get("entityType") or None
    observations = record.get("observations") or []
    if not (isinstance(observations, list) and all(isinstance(o, str) for o in observations)):
        raise InvalidInput("observations must be a list of strings.")
    # An observation rarely names its subject, and two entities may share one.
    return [
        {"text": f"{name}: {observation}", "section": name, "tags": kind}
        for observation in [each for each in observations if each.strip()] or [kind or "exists"]
    ]


def listed(text_field: str, record: Record) -> list[Record]:
    return [_labels(record, text_field) | {"text": fields.required(record, text_field)}]


def key_values(facts: Record, above: tuple[str, ...] = ()) -> Iterator[tuple[str, Record]]:
    """Yield a fact for each value in a nested object, after its position."""
    if len(above) > limits.JSON_DEPTH:
        raise InvalidInput(f"The file is nested deeper than the limit of {limits.JSON_DEPTH}.")
    for n, (name, value) in enumerate(facts.items(), 1):
        position = f"Key {n}" + (f" under {above[-1][:40]!r}" if above else "")
        if isinstance(value, dict) and "value" not in value:
            yield from key_values(value, (*above, name))
            continue
        with at_position(position):
            if above and fields.is_among(name, ("user_id", "role")) and _is_record(facts):
                raise InvalidInput("this looks like a record, in a layout that is not known.")
            labels = _labels(value, "value") if isinstance(value, dict) else {}
            text = _in_words(value["value"] if isinstance(value, dict) else value)
        yield position, labels | {"text": text, "key": ".".join((*above, name))}


def _is_record(value: Record) -> bool:
    return bool(fields.find(value, ("user_id", "content", "parts")))


def _in_words(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return ", ".join(value)
    if isinstance(value, list) and any(isinstance(each, dict) for each in value):
        raise InvalidInput("this list of objects is in no format that wellkept knows.")
    if isinstance(value, str | None):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def _labels(record: Record, text_field: str) -> Record:
    """Return what a record says about its text. Fields that have no place become metadata."""
    placed = (
        text_field,
        "id",
        "tags",
        "importance",
        "metadata",
        *fields.USER,
        *fields.WRITTEN,
        *fields.EXPIRY,
    )
    tags, importance = record.get("tags"), record.get("importance")
    if isinstance(tags, str):
        tags = [tag.strip() for tag in tags.split(",") if tag.strip()]
    if isinstance(importance, str):
        with suppress(ValueError):
            importance = float(importance)
    others = [name for name in record if not fields.is_among(name, placed)]
    labels = {"tags": tags, "metadata": _metadata(record, others)} | _dates(record)
    return labels | ({} if importance in (None, "") else {"importance": importance})


def _dates(record: Record) -> Record:
    until = fields.expiry(record)
    return {"at": fields.time(record, fields.WRITTEN)} | ({"until": until} if until else {})


def _metadata(record: Record, others: list[str]) -> Record:
    if not isinstance(metadata := record.get("metadata") or {}, dict):
        raise InvalidInput("metadata must be an object.")
    return {name: record[name] for name in others} | metadata
