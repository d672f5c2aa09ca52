"""Other tools' exports, recognised by their shape and turned into calls of our own."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from wellkept import limits
from wellkept.errors import InvalidInput
from wellkept.formats.timestamps import moment

Record = dict[str, Any]

WRAPPERS = ("results", "memories", "messages", "entities", "relations", "data", "items")
# Fields that together mark an object as a record, and not as a wrapper or as key-value facts.
SIGNATURES = (
    {"id", "memory"},
    {"user_id", "memory"},
    {"id", "content"},
    {"timestamp", "content"},
    {"role", "content"},
    {"name", "observations"},
    {"relationType"},
)
ROLES = {name: name for name in ("user", "assistant", "system", "developer", "tool")} | {
    "human": "user",
    "ai": "assistant",
    "model": "assistant",
    "bot": "assistant",
    "function": "tool",
}
UNKNOWN = (
    "this is no format that wellkept knows. It reads its own exports, mem0 dumps, the MCP memory "
    "server's file, an object of key-value facts, a list of {content, timestamp, tags, "
    "importance}, and transcripts of {role, content}."
)


@dataclass(frozen=True)
class Call:
    """The arguments of `remember` or, with `message`, of `thread.add`."""

    arguments: Record
    message: bool = False
    user: Any = None  # whose it is, if the file says
    thread: Any = None


def read(values: Iterable[tuple[int | None, Any]]) -> Iterator[tuple[str, str, Call]]:
    """Each call that a file stands for, after the name of its format and its position."""
    first = None
    for line, value in values:
        if line is None and _is_key_values(value):
            yield from (("key-value", *found) for found in _key_values(value))
            continue
        for position, record, conversation in _records(line, value):
            with at_position(position):
                if not isinstance(record, dict):
                    raise InvalidInput(f"expected an object, not {type(record).__name__}.")
                if not (first := first or _format_of(record)):
                    raise InvalidInput(UNKNOWN)
                calls = list(READERS[first](conversation | record))
            yield from ((first, position, call) for call in calls)


@contextmanager
def at_position(position: str) -> Iterator[None]:
    """Say where in the file a mistake is."""
    try:
        yield
    except InvalidInput as error:
        raise type(error)(f"{position}: {error}") from None


def _records(line: int | None, value: Any) -> Iterator[tuple[str, Any, Record]]:
    """The records in a value, each with its position and what it inherits from around it."""
    lists = [value] if isinstance(value, list) else _wrapped(value)
    if not lists:
        yield f"Line {line or 1}", value, {}
    for n, record in enumerate((record for each in lists for record in each), 1):
        position = f"Record {n}" if line is None else f"Line {line}, record {n}"
        if isinstance(record, dict) and isinstance(record.get("messages"), list):
            for m, message in enumerate(record["messages"], 1):
                yield f"{position}, message {m}", message, {"thread": _thread(record) or n}
        else:
            yield position, record, {"thread": _thread(value) or line}


def _wrapped(value: Any) -> list[list[Any]]:
    """The lists of records in an object: those with a usual name, or else any that plainly are."""
    if not isinstance(value, dict) or _is_record(value):
        return []
    lists = [
        found
        for name in WRAPPERS
        if isinstance(found := value.get(name), list)
        and (name in ("results", "messages") or all(isinstance(each, dict) for each in found[:1]))
    ]
    if "results" in value:  # beside it, mem0's `relations` are a graph that it derived from them
        return lists[:1]
    if any(lists):
        return lists
    if value and all(map(_is_record, value.values())):  # each under its id
        return [list(value.values())]
    others = {
        name: found
        for name, found in value.items()
        if isinstance(found, list) and found and _is_record(found[0])
    }
    if len(others) > 1:
        first, second, *_ = others
        raise InvalidInput(
            f"The records under {first[:40]!r} and {second[:40]!r} may be different users' or "
            "threads'. Put them in one list, each with its user_id or thread_id, or split the file."
        )
    return list(others.values()) or lists


def _is_record(value: Any) -> bool:
    return isinstance(value, dict) and any(value.keys() >= fields for fields in SIGNATURES)


def _thread(record: Any) -> str | None:
    if isinstance(record, dict):
        for name in ("thread_id", "conversation_id", "session_id"):
            if isinstance(record.get(name), str | int):
                return str(record[name])
    return None


def _format_of(record: Record) -> str | None:
    if record.get("type") in ("entity", "relation") or record.keys() & {
        "observations",
        "relationType",
    }:
        return "mcp"
    if "memory" in record:
        return "mem0"
    if "role" in record:
        return "transcript"
    return "list" if "content" in record else None


def _is_key_values(value: Any) -> bool:
    """An object of facts, as opposed to a wrapper or a JSON Lines file of one line."""
    if not isinstance(value, dict):
        return False
    if wrapped := _wrapped(value):
        firsts = [each[0] for each in wrapped if each]
        if any(isinstance(first, dict) and _format_of(first) for first in firsts):
            return False
        return not value.keys() & {"results", "memories", "messages", "entities"}
    return not _is_record(value)


def _key_values(facts: Record, above: tuple[str, ...] = ()) -> Iterator[tuple[str, Call]]:
    if len(above) > limits.JSON_DEPTH:
        raise InvalidInput(f"The file is nested deeper than the limit of {limits.JSON_DEPTH}.")
    for n, (name, value) in enumerate(facts.items(), 1):
        key = ".".join((*above, name))
        position, labels = f"Key {n}" + (f" under {above[-1][:40]!r}" if above else ""), {}
        if isinstance(value, dict):
            if "value" not in value:
                yield from _key_values(value, (*above, name))
                continue
            with at_position(position):
                labels = _labels(value, "value")
            value = value["value"]
        yield position, Call(labels | {"text": _in_words(value), "key": key})


def _in_words(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return ", ".join(value)
    if isinstance(value, str | None):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def _mem0(record: Record) -> Iterator[Call]:
    # mem0 rewrites a memory in place, so its text dates from the last update.
    yield Call(
        {
            "text": _required(record, "memory"),
            "at": _time(record, "updated_at", "created_at"),
            "tags": record.get("categories"),
            "source": record.get("agent_id") or None,
            "metadata": _metadata(record, ["run_id"] if record.get("run_id") else []),
        },
        user=_user(record),
    )


def _mcp(record: Record) -> Iterator[Call]:
    if record.get("type") == "relation" or "relationType" in record:
        start, relation, end = (_words(record, name) for name in ("from", "relationType", "to"))
        yield Call({"text": f"{start} {relation.replace('_', ' ')} {end}", "section": start})
        return
    name, kind = _words(record, "name"), record.get("entityType") or None
    observations = record.get("observations") or []
    if not (isinstance(observations, list) and all(isinstance(o, str) for o in observations)):
        raise InvalidInput("observations must be a list of strings.")
    # An observation rarely names its subject, and two entities may share one.
    for observation in [each for each in observations if each.strip()] or [kind or "exists"]:
        yield Call({"text": f"{name}: {observation}", "section": name, "tags": kind})


def _listed(record: Record) -> Iterator[Call]:
    text = _required(record, "content")
    yield Call(_labels(record, "content") | {"text": text}, user=_user(record))


def _message(record: Record) -> Iterator[Call]:
    role = _words(record, "role").strip().lower()
    if "content" not in record and "tool_calls" not in record:
        raise InvalidInput("content is missing.")
    arguments = {
        "role": ROLES.get(role, role),
        "content": record.get("content"),
        "speaker": record.get("speaker") or record.get("name") or None,
        "at": _time(record, "at", "timestamp", "created_at", "time"),
        "metadata": record.get("metadata"),
        "tool_calls": record.get("tool_calls") or None,
        "tool_call_id": record.get("tool_call_id"),
    }
    thread = _thread(record) or record.get("thread")
    yield Call(arguments, message=True, user=_user(record), thread=thread)


READERS: dict[str, Callable[[Record], Iterator[Call]]] = {
    "mem0": _mem0,
    "mcp": _mcp,
    "list": _listed,
    "transcript": _message,
}


def _labels(record: Record, text: str) -> Record:
    """What a record says about its text. Fields that we have no place for become metadata."""
    times = ("timestamp", "updated_at", "updatedAt", "created_at", "createdAt")
    placed = {text, "id", "user_id", "thread", "tags", "importance", "metadata", *times}
    tags, importance = record.get("tags"), record.get("importance")
    if isinstance(tags, str):
        tags = [tag.strip() for tag in tags.split(",") if tag.strip()]
    if isinstance(importance, str):
        with suppress(ValueError):
            importance = float(importance)
    return {
        "at": _time(record, *times),
        "tags": tags,
        "metadata": _metadata(record, [name for name in record if name not in placed]),
    } | ({} if importance in (None, "") else {"importance": importance})


def _metadata(record: Record, others: list[str]) -> Record:
    if not isinstance(metadata := record.get("metadata") or {}, dict):
        raise InvalidInput("metadata must be an object.")
    return {name: record[name] for name in others} | metadata


def _time(record: Record, *names: str) -> Any:
    return next(filter(None, (moment(record.get(name), name) for name in names)), None)


def _user(record: Record) -> Any:
    user = record.get("user_id")
    return str(user) if isinstance(user, int) else user or None


def _required(record: Record, name: str) -> Any:
    if name not in record:
        raise InvalidInput(f"{name} is missing.")
    return record[name]


def _words(record: Record, name: str) -> str:
    if not isinstance(value := _required(record, name), str) or not value.strip():
        raise InvalidInput(f"{name} must be some text.")
    return value
