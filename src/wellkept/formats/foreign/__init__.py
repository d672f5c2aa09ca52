"""Other tools' exports, recognised by their shape and turned into calls of our own."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

from wellkept import limits
from wellkept.errors import InvalidInput
from wellkept.formats.foreign import claude_ai, facts, fields, messages
from wellkept.formats.foreign.fields import Record
from wellkept.formats.json_files import FORMATS, Value, at_position

Reader = Callable[[Record], list[Record]]

# Lists under these names hold records whatever is in them. Under the others, only if objects.
CERTAIN_WRAPPERS = ("results", "memories", "facts", "messages")
WRAPPERS = (*CERTAIN_WRAPPERS, "entities", "relations", "data", "items")
# Fields that together mark an object as a record, and not as a wrapper or as key-value facts.
SIGNATURES = (
    {"id", "memory"},
    {"id", "content"},
    {"id", "text"},
    {"timestamp", "content"},
    {"role", "content"},
    {"name", "observations"},
    {"relationType"},
    *({name} for name in claude_ai.FIELDS),
)
UNKNOWN = f"this is no format that wellkept knows. {FORMATS}"


@dataclass(frozen=True)
class ForeignRecord:
    """The arguments of `remember` or, with `message`, of `thread.add`."""

    arguments: Record
    message: bool = False
    user: Any = None  # whose it is, if the file says
    thread: Any = None  # a name, or the numbers that lead to the conversation in the file


@dataclass(frozen=True)
class _Place:
    """Where a record stands, and what it inherits from the objects around it."""

    position: str
    user: Any = None
    thread: Any = None
    at: Any = None

    def within(self, record: Record) -> "_Place":
        user, thread = fields.user(record), fields.thread(record)
        return replace(self, user=user or self.user, thread=thread or self.thread)


def read(values: Iterable[Value]) -> Iterator[tuple[str, str, ForeignRecord]]:
    """Yield each call that a file stands for, after the name of its format and its position."""
    format, reader = "", None
    for line, value in values:
        if line is None and _is_key_values(value):
            owner = fields.find(value, ("user_id",))
            user = fields.user({owner: value.pop(owner)}) if owner else None
            yield from (
                ("key-value", at, ForeignRecord(f, user=user)) for at, f in facts.key_values(value)
            )
            continue
        for place, record in _records(
            value, _Place(f"Line {line}", thread=(line,)) if line else _Place("")
        ):
            position = place.position or "Line 1"
            with at_position(position):
                if isinstance(record, str) and format in ("", "list") and place.position:
                    format, found = "list", [{"text": record}]
                elif isinstance(record, dict):
                    if reader is None:
                        format, reader = _reader_of(record)
                    found, place = reader(record), place.within(record)
                else:
                    raise InvalidInput(f"expected an object, not {type(record).__name__}.")
            for each in found:
                each["at"] = each.get("at") or place.at
                yield (
                    format,
                    position,
                    ForeignRecord(each, format == "transcript", place.user, place.thread),
                )


def _records(value: Any, place: _Place, depth: int = 0) -> Iterator[tuple[_Place, Any]]:
    """Yield the records in a value, however many lists and wrappers are around them."""
    if depth > limits.JSON_DEPTH:
        raise InvalidInput(f"The file is nested deeper than the limit of {limits.JSON_DEPTH}.")
    lists = [value] if isinstance(value, list | Iterator) else _wrapped(value)
    if not lists:
        yield place if depth else replace(place, thread=None), value
        return
    is_conversation = isinstance(value, dict) and "messages" in value
    if isinstance(value, dict):
        with at_position(place.position or "Line 1"):
            at = fields.time(value, fields.SENT) if is_conversation else None
        place = replace(place.within(value), at=at or place.at)
    for n, record in enumerate(chain.from_iterable(lists), 1):
        step = f"{'message' if depth and is_conversation else 'record'} {n}"
        position = f"{place.position}, {step}" if place.position else step.capitalize()
        inner = replace(place, position=position)
        if isinstance(record, list) or _wrapped(record):
            named = isinstance(place.thread, str)
            inner = replace(inner, thread=place.thread if named else (*(place.thread or ()), n))
        yield from _records(record, inner, depth + 1)


def _wrapped(value: Any) -> list[list[Any]]:
    """Return the lists of records in an object: those with a usual name, or that plainly are."""
    if not isinstance(value, dict) or _is_record(value):
        return []
    lists = [
        found
        for name in WRAPPERS
        if isinstance(found := value.get(name), list)
        and (name in CERTAIN_WRAPPERS or all(isinstance(each, dict) for each in found[:1]))
    ]
    if "results" in value:  # mem0's `relations` are a graph that it derived from them
        return lists[:1]
    if any(lists):
        return lists
    if value and all(map(_is_record, value.values())):  # each under its id
        return [list(value.values())]
    others = {
        name: found
        for name, found in value.items()
        if isinstance(found, list) and found and (_is_record(found[0]) or _is_wrapper(found[0]))
    }
    if len(others) > 1:
        first, second, *_ = others
        raise InvalidInput(
            f"The records under {first[:40]!r} and {second[:40]!r} may be different users' or "
            "threads'. Put them in one list, each with its user_id or thread_id, or split the file."
        )
    return list(others.values()) or lists


def _is_wrapper(value: Any) -> bool:
    return isinstance(value, dict) and any(isinstance(value.get(n), list) for n in CERTAIN_WRAPPERS)


def _is_record(value: Any) -> bool:
    if not isinstance(value, dict) or isinstance(value.get("messages"), list):
        return False
    if any(value.keys() >= signature for signature in SIGNATURES) or messages.is_message(value):
        return True
    has_text = any(isinstance(value.get(name), str) for name in ("memory", *facts.TEXT_FIELDS))
    return has_text and bool(fields.find(value, ("user_id", *fields.WRITTEN)))


def _is_key_values(value: Any) -> bool:
    """Whether this is an object of facts, and not a wrapper or a JSON Lines file of one line."""
    if not isinstance(value, dict) or _is_record(value):
        return False
    return not any(_wrapped(value)) and not _is_wrapper(value) and "entities" not in value


def _reader_of(record: Record) -> tuple[str, Reader]:
    """Return the format that a file's first record is in, and the reader of all its records."""
    is_graph = not record.keys().isdisjoint(("observations", "relationType"))
    if is_graph or record.get("type") in ("entity", "relation"):
        return "mcp", facts.mcp
    if not record.keys().isdisjoint(claude_ai.FIELDS):
        return "claude.ai memories", claude_ai.Memories()
    if "memory" in record:
        return "mem0", facts.mem0
    if "role" in record or messages.is_message(record):
        return "transcript", messages.message
    text_field = next((name for name in facts.TEXT_FIELDS if name in record), None)
    is_speech = record.get("type") == "message" or fields.find(record, ("speaker", "sender"))
    if text_field is None or is_speech:
        raise InvalidInput(UNKNOWN)
    return "list", partial(facts.listed, text_field)
