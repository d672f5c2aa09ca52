"""Arguments to JSON and back, by the types that a signature gives them.

Only what JSON lacks is translated. Whatever else is wrong with a value is for the library to say.
"""

import functools
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import is_dataclass
from datetime import date, datetime, timedelta, tzinfo
from numbers import Integral, Real
from types import EllipsisType, GenericAlias, UnionType
from typing import Any, Union, get_args, get_origin

from pydantic import TypeAdapter, ValidationError

from wellkept import limits
from wellkept.core import checks, messages
from wellkept.errors import InvalidInput
from wellkept.records import as_dict
from wellkept.wire.calls import Handle, PublicCall

BATCH = 1_000
WRAPPERS = 2  # metadata may lie in a record, and that in a list
FIELD = date | timedelta  # a field in a batch's dict has no annotation, and may be either


def encode(name: str, value: Any, annotation: Any, zone: tzinfo) -> Any:
    """An argument as JSON. `zone` is the store's, for times that name none."""
    plain = _plain(value, annotation, zone)
    most = limits.WITH_ATTACHMENTS_CHARS
    return checks.json_value(plain, name, most, infinities=True, wrappers=WRAPPERS)


def _plain(value: Any, annotation: Any, zone: tzinfo) -> Any:
    if isinstance(value, Mapping):  # the caller's own JSON, which is left as it is
        return dict(value)
    if annotation is Any:
        return value
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        plain = _fields if mentions(annotation, Mapping) else _scalar
        return [plain(each, annotation, zone) for each in value]
    return _scalar(value, annotation, zone)


def _fields(value: Any, annotation: Any, zone: tzinfo) -> Any:
    if isinstance(value, Mapping):
        return {name: _plain(each, FIELD, zone) for name, each in value.items()}
    return _scalar(value, annotation, zone)


def _scalar(value: Any, annotation: Any, zone: tzinfo) -> Any:
    if isinstance(value, datetime) and value.fold and not value.tzinfo:
        value = value.replace(tzinfo=zone)  # only an offset tells an hour from its repeat
    if isinstance(value, timedelta):
        return {"seconds": value.total_seconds()}
    if (isinstance(value, date) or is_dataclass(value)) and isinstance(value, _classes(annotation)):
        return as_dict(value)
    if isinstance(value, Real) and not isinstance(value, bool):  # such as NumPy's
        return int(value) if isinstance(value, Integral) else float(value)
    return messages.plain_block(value)


def decode(call: PublicCall, sent: Mapping[str, Any]) -> dict[str, Any]:
    """A call's arguments. Users stay the names of their projects, for the server to resolve."""
    parameters = call.signature.parameters
    if unknown := sent.keys() - parameters.keys():
        raise InvalidInput(f"This server knows no argument {min(unknown)[:100]!r}.")
    return {n: _revived(n, value, parameters[n].annotation) for n, value in sent.items()}


def _revived(name: str, value: Any, annotation: Any) -> Any:
    records = any(map(is_dataclass, _classes(annotation)))
    if mentions(annotation, Callable):
        raise InvalidInput(f"{name} cannot be sent.")
    if mentions(annotation, Handle):
        return checks.several(value, name)
    if mentions(annotation, timedelta):
        return duration(value)
    if (records or mentions(annotation, Mapping)) and isinstance(value, list) and value[BATCH:]:
        raise InvalidInput(f"A server takes up to {BATCH:,} at once, and this has {len(value):,}.")
    try:
        return adapter(json_type(annotation)).validate_python(value) if records else value
    except ValidationError:
        raise InvalidInput(f"{name} must hold what wellkept gave out.") from None


def duration(value: Any) -> Any:
    try:
        return timedelta(seconds=value["seconds"]) if isinstance(value, dict) else value
    except (KeyError, TypeError, ValueError, OverflowError):
        raise InvalidInput('A length of time is sent as {"seconds": 60}.') from None


@functools.cache
def adapter(annotation: Any) -> TypeAdapter[Any]:
    return TypeAdapter(annotation)


def json_type(annotation: Any, swap: Callable[[Any], Any] = lambda kind: kind) -> Any:
    """The type with lists and dicts for its containers, and `swap` applied to each other part."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        kept = (json_type(each, swap) for each in parts if each is not EllipsisType)
        return functools.reduce(operator.or_, kept)
    if origin in (Iterable, Sequence):
        return GenericAlias(list, json_type(parts[0], swap))
    return swap(GenericAlias(dict, parts) if origin is Mapping else annotation)


def mentions(annotation: Any, kind: Any) -> bool:
    """Whether a type is this class or a subclass, or has one anywhere inside it."""
    return any(kind in each.__mro__ for each in _classes(annotation))


def _classes(annotation: Any) -> tuple[type, ...]:
    own = get_origin(annotation) or annotation
    inner = tuple(each for part in get_args(annotation) for each in _classes(part))
    return (own, *inner) if isinstance(own, type) and own is not Any else inner
