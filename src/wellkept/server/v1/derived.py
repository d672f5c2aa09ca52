"""Routes that make one call, and take all that they need to know from its declaration."""

import inspect
import re
from collections.abc import Callable
from operator import attrgetter
from types import NoneType
from typing import Annotated, Any, cast, get_args

from fastapi import APIRouter, Query

from wellkept import DocumentStore, Thread, User
from wellkept.server.access import Once, Reader, Writer
from wellkept.server.calls import carry_out
from wellkept.server.lanes import lane_for
from wellkept.server.paging import Page, Paging
from wellkept.server.routing import Arguments, Body, Name, arguments_of
from wellkept.wire.calls import READS, STORES, call_of
from wellkept.wire.codec import adapter

OWNERS = {owner.__name__: owner._owner for owner in (User, Thread, DocumentStore)}


def expose(
    router: APIRouter,
    route: str,
    method: Callable[..., Any],
    schema: str | type[Arguments] = "",
    *,
    name: str = "",
    paged_by: str = "",
) -> None:
    """Add a route such as "POST /{id}/retire" for a method.

    Arguments that are not in the path go in the query, or in the body if the verb has one. `schema`
    is their model's name, or a model to extend. `paged_by` is the field that `after` takes.
    """
    call, (verb, _, path) = call_of(method), route.partition(" ")
    owner, gives = OWNERS[method.__qualname__.partition(".")[0]], call.signature.return_annotation
    in_path = {each: int if each == "id" else Name for each in re.findall(r"{(\w+)}", path)}
    body = verb not in ("GET", "DELETE")
    base = Paging if paged_by else Body if body else Arguments
    declared = type(schema or "Query", (base,), {}) if isinstance(schema, str) else schema
    model: type[Arguments] = arguments_of(method, *in_path, "after" if paged_by else "")(declared)

    def endpoint(caller: Any, given: Any = None, thread: str = "", **arguments: Any) -> Any:
        arguments |= given.given("cursor") if given else {}
        if paged_by:
            position = get_args(call.signature.parameters["after"].annotation)[0]
            arguments |= {"limit": given.enough, "after": given.position(adapter(position))}
        result = carry_out(call, owner, arguments, {"id": thread}, caller)
        return given.page(result, attrgetter(paged_by)) if paged_by else result

    takes: dict[str, Any] = {
        "caller": {READS: Reader, STORES: Once}.get(call.effect, Writer),
        **in_path,
    }
    optional = body and not any(field.is_required() for field in model.model_fields.values())
    if model.model_fields:
        takes["given"] = model | None if optional else model if body else Annotated[model, Query()]
    parameters = [
        inspect.Parameter(each, inspect.Parameter.KEYWORD_ONLY, annotation=kind)
        for each, kind in takes.items()
    ]
    if optional and model.model_fields:
        parameters[-1] = parameters[-1].replace(default=None)
    vars(endpoint).update(__signature__=inspect.Signature(parameters), lane=lane_for(call))
    gives = cast(Any, Page)[get_args(gives)] if paged_by else gives
    router.add_api_route(
        path,
        endpoint,
        methods=[verb],
        name=name or call.name,
        description=inspect.cleandoc(method.__doc__ or "")
        .partition("\n\n")[0]
        .replace("`None`", "`null`"),
        response_model=None if gives is NoneType else gives,
        status_code=204 if gives is NoneType else None,
    )
