"""Whose memory a request reaches, and whether it may change it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import PurePath
from typing import Annotated, Any, TypeVar, cast
from urllib.parse import unquote

from fastapi import Depends, Header, Request, Response
from starlette.datastructures import Headers

from wellkept import ApiKey, Forgotten, Item, Memory, ModelError, Scope, User, Window
from wellkept.records import SHARED_MARK
from wellkept.server.errors import Refusal, model_failure

T = TypeVar("T", bound=Item)
RETRY_WINDOW = timedelta(hours=24)
NOT_GRANTED = "This key may not read that shared scope: only those it names, in its own project."
NO_USER = "This key is bound to no user. Name the user in the X-End-User-ID header."


def user_for(request: Request, named: str | None = None) -> User:
    """The scope that a request acts on, with those that it reads too, if the key reaches them all.

    The key gives the project and environment. The user is the key's own, or the one named.
    """
    key: ApiKey = request.state.key
    memory: Memory = request.app.state.memory
    headers = request.headers
    project = project_of(request)
    if _named(headers, "X-Environment") not in (None, key.environment):
        raise Refusal(403, "forbidden", "This key is for another environment.")

    def shared(name: str) -> User:
        if not key.may_read(Scope(SHARED_MARK + name, project, key.environment)):
            raise Refusal(403, "forbidden", NOT_GRANTED)
        return memory.shared(name, project, key.environment)

    if (name := _shared_scope(headers)) is not None:
        own = shared(name)
    else:
        own = memory.user(
            _person(key, named_user(headers) if named is None else named), project, key.environment
        )
    others = [shared(name) for name in _listed(headers, "X-Read-Shared")]
    for other in _listed(headers, "X-Read-Projects"):
        others.append(memory.user(own.scope.user, _project(key, other), key.environment))
    return own.including(*others) if others else own


def user_in_project(request: Request, project: str) -> User:
    """The request's user in another project, if the key reaches that."""
    key: ApiKey = request.state.key
    memory: Memory = request.app.state.memory
    return memory.user(user_for(request).scope.user, _project(key, project), key.environment)


def project_of(request: Request) -> str:
    return _project(request.state.key, _named(request.headers, "X-Project-ID"))


def _project(key: ApiKey, named: str | None) -> str:
    if named not in (None, key.project) and not key.any_project:
        raise Refusal(403, "forbidden", "This key is for another project.")
    return named or key.project


def reachable(memory: Memory, key: ApiKey) -> list[Scope]:
    """The personal and shared scopes that hold something, and that a key may read."""
    place = {"project": None if key.any_project else key.project, "environment": key.environment}
    found = memory.scopes(**place, user=key.user) + memory.shared_scopes(**place)
    return [scope for scope in found if key.may_read(scope)]


def named_user(headers: Headers) -> str | None:
    return _named(headers, "X-End-User-ID")


def writable(request: Request) -> bool:
    key: ApiKey = request.state.key
    return not key.read_only and _shared_scope(request.headers) in (None, *key.write_shared)


def require_writable(request: Request) -> None:
    if request.state.key.read_only:
        raise Refusal(403, "forbidden", "This key is read-only.")
    if not writable(request):
        raise Refusal(403, "forbidden", "This key may not write to that shared scope.")


def for_caller(result: Any) -> Any:
    """A result without the server's paths, or its model provider's words."""
    if isinstance(result, Window) and result.error:
        return replace(result, error=model_failure(ModelError(result.error)).problem.detail)
    return without_paths(result) if isinstance(result, Forgotten) else result


def without_paths(report: Forgotten) -> Forgotten:
    """Where the server keeps its files is not a caller's business, so give only their names."""
    return replace(
        report,
        files=tuple(PurePath(file).name for file in report.files),
        uncleaned=tuple(PurePath(file).name for file in report.uncleaned),
    )


def _person(key: ApiKey, named: str | None) -> str:
    if key.user is not None and named not in (None, key.user):
        raise Refusal(403, "forbidden", "This key is bound to another user.")
    if not (id := key.user or named):
        raise Refusal(400, "bad_request", NO_USER)
    return id


def _named(headers: Headers, name: str) -> str | None:
    """A name in a header. Many clients can send only ASCII, hence the encoded form beside it."""
    plain = _header(headers, name)
    if (encoded := _header(headers, f"{name}-Encoded")) is None:
        return plain
    if plain not in (None, decoded := _decoded(encoded, f"{name}-Encoded")):
        raise Refusal(400, "bad_request", f"{name} and {name}-Encoded differ.")
    return decoded


def _shared_scope(headers: Headers) -> str | None:
    encoded = _header(headers, "X-Shared-Scope")
    return encoded and _decoded(encoded, "X-Shared-Scope")


def _listed(headers: Headers, name: str) -> list[str]:
    entries = (_header(headers, name) or "").split(",")
    return [_decoded(each.strip(), name) for each in entries if each.strip()]


def _decoded(encoded: str, header: str) -> str:
    try:
        return unquote(encoded, errors="strict")
    except UnicodeDecodeError:
        raise Refusal(400, "bad_request", f"{header} must be percent-encoded UTF-8.") from None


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
        receipt = self.user.write_once(self.token, write, request=self.request, keep=RETRY_WINDOW)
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


async def attempt(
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
Once = Annotated[Attempt, Depends(attempt)]
