"""What all routes that reach memory share."""

import functools
from collections.abc import Callable, Coroutine
from typing import Annotated, Any, TypeVar
from urllib.parse import unquote

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from pydantic import AfterValidator, ConfigDict, Field, create_model

from wellkept import InvalidInput
from wellkept.server.access import Once, Writer
from wellkept.server.errors import Problem
from wellkept.server.lanes import READS, WRITES
from wellkept.tools.arguments import Bounded
from wellkept.wire.bodies import fields_of
from wellkept.wire.calls import call_of
from wellkept.wire.codec import BATCH

T = TypeVar("T")
Model = TypeVar("Model", bound="Arguments")
EMPTY_BODIES = (b"", b"{}", b"null")
END_USER = {
    "name": "X-End-User-ID",
    "in": "header",
    "description": "Whose memory. Required unless the key is bound to one user.",
    "schema": {"type": "string"},
}
END_USER_ENCODED = END_USER | {
    "name": "X-End-User-ID-Encoded",
    "description": "In place of X-End-User-ID: any id, as `encodeURIComponent` writes it.",
}
OTHER_SCOPES = [
    END_USER | {"name": name, "description": f"{about} Percent-encoded."}
    for name, about in {
        "X-Shared-Scope": "A shared scope to act on, in place of a user.",
        "X-Read-Shared": "Shared scopes that searches and windows cover too, with commas between.",
        "X-Read-Projects": "The user's other projects to cover too, with commas between.",
        "X-Project-ID-Encoded": "Another project than its own, for a key that may use any.",
    }.items()
]

Name = Annotated[str, AfterValidator(lambda encoded: unquote(encoded, errors="strict"))]
"""A name in a path, which the middleware has left encoded."""
Batch = Annotated[list[T], Field(max_length=BATCH, fail_fast=True)]


class Arguments(Bounded):
    """Arguments for a library call, which does the checking that goes beyond their types.

    An unknown name is refused: a misspelt `dry_run` must not erase anything.
    """

    model_config = ConfigDict(extra="forbid")

    def given(self, *without: str) -> dict[str, Any]:
        """The arguments that the request named. Those left out get the library's defaults."""
        given = {name: getattr(self, name) for name in self.model_fields_set.difference(without)}
        for name, value in given.items():
            if isinstance(value, list):
                given[name] = [each.given() if isinstance(each, Body) else each for each in value]
        return given


class Body(Arguments):
    model_config = ConfigDict(strict=True)


def arguments_of(method: Callable[..., Any], *without: str) -> Callable[[type[Model]], type[Model]]:
    """Give a model a field for each parameter of a method, besides those that it declares."""

    def extend(model: type[Model]) -> type[Model]:
        fields = fields_of(call_of(method), in_url=not issubclass(model, Body))
        added = {n: each for n, each in fields.items() if n not in (*without, *model.model_fields)}
        if not added:
            return model
        return create_model(model.__name__, __base__=model, __module__=model.__module__, **added)

    return extend


class MemoryRoute(APIRoute):
    """Runs a blocking endpoint in its lane: the one that it names, or else by whether it writes."""

    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        writes = any(kind in (Writer, Once) for kind in endpoint.__annotations__.values())
        lane = getattr(endpoint, "lane", WRITES if writes else READS)

        @functools.wraps(endpoint)
        async def in_thread(**arguments: Any) -> Any:
            return await lane.run(functools.partial(endpoint, **arguments))

        options["openapi_extra"] = (options.get("openapi_extra") or {}) | {
            "security": [{"ApiKey": []}, {"Bearer": []}],
            "parameters": [END_USER, END_USER_ENCODED, *OTHER_SCOPES],
        }
        super().__init__(path, in_thread, **options)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        """Refuse arguments in a place where the route reads none: one may be a `dry_run`."""
        handle = super().get_route_handler()

        async def checked(request: Request) -> Response:
            if request.query_params and not self.dependant.query_params:
                raise InvalidInput("This route takes no query parameters.")
            takes_body = self.body_field or "requestBody" in (self.openapi_extra or {})
            if not takes_body and (await request.body()).strip() not in EMPTY_BODIES:
                raise InvalidInput("This route takes no body.")
            return await handle(request)

        return checked


def new_router(prefix: str, tag: str) -> APIRouter:
    return APIRouter(
        prefix=prefix,
        tags=[tag],
        route_class=MemoryRoute,
        responses={"default": {"model": Problem, "description": "A failure."}},
        generate_unique_id_function=lambda route: route.name,
    )
