"""The marks on the methods in `api/`, which say how each works through a server.

A server answers every method marked `@call` at `/v1/calls/OWNER.NAME`, and no other. Arguments
travel by name and results as records, so the library checks a remote call as it does a local one.
"""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from types import GenericAlias
from typing import Any, ClassVar, TypeVar, cast, get_origin, get_type_hints

from wellkept.core.engine import Scoped
from wellkept.errors import InvalidInput, LocalOnly

PATH = "/v1/calls/"
Method = TypeVar("Method", bound=Callable[..., Any])


class CallEffect(Enum):
    """What a call does, which says who may make it and whether it may be sent again."""

    READS = auto()
    STORES = auto()  # gives the items that it wrote, so an idempotency key makes it happen once
    SETTLES = auto()  # a write that leaves the same state however often it is made
    TAKES = auto()  # a write that must not be repeated if its answer is lost


READS, STORES, SETTLES, TAKES = CallEffect


class Remote:
    """Stands in a handle in place of the open store. See `client`."""


class Handle:
    """A user, or a part of one's memory, whose store is either open here or behind a server."""

    _owner: ClassVar[str]  # its name in a call's URL

    def __init__(self, place: Any, **state: Any) -> None:
        self._place = place  # what the core's functions take, or else a `Remote`
        self._state = state  # travels with each call, for the server to make the same object

    @property
    def _scoped(self) -> Scoped:
        if isinstance(self._place, Remote):
            raise LocalOnly("That cannot be done through a server.")
        return cast(Scoped, self._place)


@dataclass(frozen=True)
class PublicCall:
    """A method that a server answers. `call` explains the fields."""

    function: Callable[..., Any]
    effect: CallEffect
    uses_model: bool
    budget: str | None

    @property
    def name(self) -> str:
        return self.function.__name__.lstrip("_")

    @functools.cached_property
    def signature(self) -> inspect.Signature:
        """Without `self`. The type of `*ids: int` is `Iterable[int]`, since it travels as one."""
        hints = get_type_hints(self.function, localns={"User": Handle})
        _, *parameters = inspect.signature(self.function).parameters.values()
        for each in parameters:
            if each.kind is each.VAR_POSITIONAL:
                hints[each.name] = GenericAlias(Iterable, hints[each.name])
        typed = [each.replace(annotation=hints[each.name]) for each in parameters]
        return inspect.Signature(typed, return_annotation=hints["return"])

    @property
    def gives_list(self) -> bool:
        return get_origin(self.signature.return_annotation) is list

    def apply(self, target: object, arguments: Mapping[str, Any]) -> Any:
        """Make the call on an object, with arguments that all came by name."""
        bound = self.signature.bind_partial()
        bound.arguments.update(arguments)
        try:
            self.signature.bind(*bound.args, **bound.kwargs)
        except TypeError as error:
            raise InvalidInput(f"Bad arguments: {error}.") from None
        return getattr(target, self.function.__name__)(*bound.args, **bound.kwargs)


def call(
    effect: CallEffect, *, uses_model: bool = False, budget: str | None = None
) -> Callable[[Method], Method]:
    """Mark a method as one that a server answers.

    One that `uses_model` may wait for a language model. `budget` names the parameter that limits
    its result in tokens.
    """

    def mark(method: Method) -> Method:
        declared = PublicCall(method, effect, uses_model, budget)

        def send(self: Any, /, *arguments: Any, **options: Any) -> Any:
            given = declared.signature.bind(*arguments, **options).arguments
            return self._place.send(self, declared, given)

        marked = _through_server(method, send)
        vars(marked)["call"] = declared
        return marked

    return mark


def adapted(method: Method) -> Method:
    """Mark a method for which the client has code of its own, under the same name."""

    def delegate(self: Any, /, *arguments: Any, **options: Any) -> Any:
        return getattr(self._place, method.__name__)(*arguments, **options)

    return _through_server(method, delegate)


def local_only(why: str) -> Callable[[Method], Method]:
    """Mark a method that needs the store itself."""

    def mark(method: Method) -> Method:
        def refuse(*_: Any, **__: Any) -> None:
            raise LocalOnly(f"{method.__name__} is not available through a server: {why}")

        return _through_server(method, refuse)

    return mark


def call_of(method: Callable[..., Any]) -> PublicCall:
    return cast(PublicCall, vars(method)["call"])


def calls_of(*owners: type[Handle]) -> dict[str, PublicCall]:
    """The calls that these classes declare, by their names in a URL."""
    return {
        f"{owner._owner}.{member.call.name}": member.call
        for owner in owners
        for member in vars(owner).values()
        if hasattr(member, "call")
    }


def _through_server(local: Method, remote: Callable[..., Any]) -> Method:
    @functools.wraps(local)
    def either(self: Any, /, *arguments: Any, **options: Any) -> Any:
        return (remote if isinstance(self._place, Remote) else local)(self, *arguments, **options)

    return cast(Method, either)
