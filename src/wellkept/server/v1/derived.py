"""Routes that make one call, and take all that they need to know from its declaration."""

import inspect
import re
from collections.abc import Callable
from functools import partial
from operator import attrgetter
from types import NoneType
from typing import Annotated, Any, cast, get_args

from fastapi import APIRouter, Query, Request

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

    def endpoint(
        request: Request, caller: Any, given: Any = None, thread: str = "", **arguments: Any
    ) -> Any:
        arguments |= given.given("cursor" if paged_by else "") if given else {}
        if paged_by:
            position = get_args(call.signature.parameters["after"].annotation)[0]
            arguments |= {"limit": given.enough, "after": given.position(adapter(position))}
        result = carry_out(owner, call, request, caller, arguments, {"id": thread})
        return given.page(result, attrgetter(paged_by)) if paged_by else result

    caller = {READS: Reader, STORES: Once}.get(call.effect, Writer)
    takes = {"request": Request, "caller": caller, **in_path}
    vars(endpoint).update(__signature__=_signature(takes, model, body), lane=lane_for(call))
    summary = inspect.cleandoc(method.__doc__ or "").partition("\n\n")[0]
    gives = cast(Any, Page)[get_args(gives)] if paged_by else gives
    router.add_api_route(
        path,
        endpoint,
        methods=[verb],
        name=name or call.name,
        description=summary.replace("`None`", "`null`"),
        response_model=None if gives is NoneType else gives,
        status_code=204 if gives is NoneType else None,
    )


def _signature(takes: dict[str, Any], model: type[Arguments], body: bool) -> inspect.Signature:
    """What FastAPI reads to know a route's inputs. A body that requires nothing may be left out."""
    keyword = partial(inspect.Parameter, kind=inspect.Parameter.KEYWORD_ONLY)
    parameters = [keyword(name, annotation=kind) for name, kind in takes.items()]
    if not model.model_fields:
        return inspect.Signature(parameters)
    if not body:
        given = keyword("given", annotation=Annotated[model, Query()])
    elif any(field.is_required() for field in model.model_fields.values()):
        given = keyword("given", annotation=model)
    else:
        given = keyword("given", annotation=model | None, default=None)
    return inspect.Signature([*parameters, given])
