"""Whose memory a request reaches, and whether it may change it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import PurePath
from typing import Annotated, TypeVar, cast
from urllib.parse import unquote

from fastapi import Depends, Header, Request, Response
from starlette.datastructures import Headers

from wellkept import ApiKey, Forgotten, Item, Memory, User, write_once
from wellkept.server.errors import Refusal

T = TypeVar("T", bound=Item)
RETRY_WINDOW = timedelta(hours=24)


def user_for(request: Request, named: str | None = None) -> User:
    """The key gives the project and environment. The user is the key's own, or the one named."""
    key: ApiKey = request.state.key
    memory: Memory = request.app.state.memory
    if _header(request.headers, "X-Project-ID") not in (None, key.project):
        raise Refusal(403, "forbidden", "X-Project-ID names another project than this key's.")
    if named is None:
        named = named_user(request.headers)
    if key.user is not None and named not in (None, key.user):
        raise Refusal(403, "forbidden", "This key is bound to another user.")
    if not (id := key.user or named):
        raise Refusal(400, "bad_request", "Name the user in the X-End-User-ID header.")
    return memory.user(id, key.project, key.environment)


def named_user(headers: Headers) -> str | None:
    """The user that the headers name. Many clients can send only ASCII, hence the encoded form."""
    plain = _header(headers, "X-End-User-ID")
    if (encoded := _header(headers, "X-End-User-ID-Encoded")) is None:
        return plain
    try:
        decoded = unquote(encoded, errors="strict")
    except UnicodeDecodeError:
        detail = "X-End-User-ID-Encoded must be percent-encoded UTF-8."
        raise Refusal(400, "bad_request", detail) from None
    if plain not in (None, decoded):
        detail = "X-End-User-ID and X-End-User-ID-Encoded name different users."
        raise Refusal(400, "bad_request", detail)
    return decoded


def writable(request: Request) -> bool:
    return not request.state.key.read_only


def require_writable(request: Request) -> None:
    if not writable(request):
        raise Refusal(403, "forbidden", "This key is read-only.")


def without_paths(report: Forgotten) -> Forgotten:
    """Where the server keeps its files is not a caller's business, so give only their names."""
    return replace(
        report,
        files=tuple(PurePath(file).name for file in report.files),
        uncleaned=tuple(PurePath(file).name for file in report.uncleaned),
    )


def _header(headers: Headers, name: str) -> str | None:
    values = set(headers.getlist(name))
    if len(values) > 1:
        raise Refusal(400, "bad_request", f"{name} is given twice.")
    try:
        return values.pop().encode("latin-1").decode() if values else None
    except UnicodeDecodeError:
        raise Refusal(400, "bad_request", f"{name} must be UTF-8.") from None


@dataclass(frozen=True)
class Attempt:
    """A write that may be a retry. With an Idempotency-Key, only the first attempt is done."""

    user: User
    token: str | None
    request: bytes
    response: Response

    def one(self, write: Callable[[User], T]) -> T:
        return self.many(lambda user: [write(user)])[0]

    def many(self, write: Callable[[User], Sequence[T]]) -> list[T]:
        if self.token is None:
            return list(write(self.user))
        receipt = write_once(self.user, self.token, write, request=self.request, keep=RETRY_WINDOW)
        if len(receipt.items) < len(receipt.ids):
            raise Refusal(410, "gone", "This was already done, and its result has been erased.")
        if receipt.repeated:
            self.response.headers["Idempotent-Replayed"] = "true"
        return cast(list[T], list(receipt.items))


# These are async so that FastAPI does not spend a thread on each.


async def _reader(request: Request) -> User:
    return user_for(request)


async def _writer(request: Request) -> User:
    require_writable(request)
    return user_for(request)


async def _attempt(
    request: Request,
    response: Response,
    token: Annotated[
        str | None,
        Header(alias="Idempotency-Key", description="Makes the write safe to retry for a day."),
    ] = None,
) -> Attempt:
    line = f"{request.method} {request.scope['path']}\n".encode()
    return Attempt(await _writer(request), token, line + await request.body(), response)


Reader = Annotated[User, Depends(_reader)]
Writer = Annotated[User, Depends(_writer)]
Once = Annotated[Attempt, Depends(_attempt)]
