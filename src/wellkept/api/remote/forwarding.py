"""Makes a method that asks the server out of the local one, whose signature says what travels."""

import functools
import inspect
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, is_dataclass
from datetime import date, timedelta
from numbers import Integral, Real
from typing import Any, NoReturn, TypeVar, cast

from pydantic import TypeAdapter, ValidationError

from wellkept import calls, limits
from wellkept.api.remote.connection import Connection
from wellkept.core import checks, messages
from wellkept.errors import InvalidInput, LocalOnly, StorageError
from wellkept.records import as_dict

Method = TypeVar("Method", bound=Callable[..., Any])

TIMES = {"at", "since", "until", "as_of"}
BATCHES = {"facts", "entries", "messages"}
RECORDS = {"expected", "found"}
VALUES = {"value", "metadata", "where", "matching"}  # the caller's own JSON, which is left as it is


@dataclass(frozen=True)
class Endpoint:
    """The way to one object on the server. `thread` holds a thread's id and settings."""

    connection: Connection
    owner: str
    headers: Mapping[str, str] = field(default_factory=dict)
    thread: Mapping[str, Any] | None = None

    def call(self, method: str, gives: Any, /, **arguments: Any) -> Any:
        name = f"{self.owner}.{method}"
        body = {"arguments": _plain_fields(arguments), "thread": _plain_fields(self.thread or {})}
        answer = self.connection.send(
            calls.PATH + name, calls.CALLS[name], self.headers, content=json.dumps(body)
        )
        return self.read(answer.content, gives)

    def read(self, answer: bytes, gives: Any) -> Any:
        try:
            return _adapter(gives).validate_python(json.loads(answer))
        except (ValueError, ValidationError):
            url = self.connection.url
            raise StorageError(f"{url} gave an answer that is not wellkept's.") from None


def forwarded(local: Method) -> Method:
    """The namesake of a local method, for an object that has a `_line`."""
    signature = inspect.signature(local)

    @functools.wraps(local)
    def call(self: Any, /, *arguments: Any, **options: Any) -> Any:
        _, *given = signature.bind(self, *arguments, **options).arguments.items()
        return self._line.call(local.__name__, signature.return_annotation, **dict(given))

    return cast(Method, call)


def local_only(local: Method, why: str) -> Method:
    @functools.wraps(local)
    def refuse(*_: Any, **__: Any) -> NoReturn:
        raise LocalOnly(f"{local.__name__} cannot be done through a server: {why}")

    return cast(Method, refuse)


@functools.cache
def _adapter(gives: Any) -> TypeAdapter[Any]:
    return TypeAdapter(gives)


def _plain_fields(fields: Mapping[str, Any]) -> dict[str, Any]:
    if not all(isinstance(name, str) for name in fields):
        raise InvalidInput("The names of arguments must be strings.")
    return {name: _plain(name, value) for name, value in fields.items() if value is not ...}


def _plain(name: str, value: Any) -> Any:
    """An argument as JSON. What is wrong with it otherwise is left for the server to say."""
    if name not in VALUES:
        if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping):
            if name in BATCHES:
                return [
                    _plain_fields(v) if isinstance(v, Mapping) else _plain("", v) for v in value
                ]
            value = [_scalar(name, each) for each in value]
        else:
            value = _scalar(name, value)
    value = dict(value) if isinstance(value, Mapping) else value
    return checks.json_value(value, name, limits.WITH_ATTACHMENTS_CHARS, infinities=name != "value")


def _scalar(name: str, value: Any) -> Any:
    if isinstance(value, timedelta):
        return {"seconds": value.total_seconds()}
    if (name in TIMES and isinstance(value, date)) or (name in RECORDS and is_dataclass(value)):
        return as_dict(value)
    if isinstance(value, Real) and not isinstance(value, bool):  # such as NumPy's
        return int(value) if isinstance(value, Integral) else float(value)
    return messages.plain_block(value)
