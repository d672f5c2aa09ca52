"""Reading several scopes as one: a person's own, their other projects, and shared ones.

Each scope is searched in its own index, so that nothing in one can sway what is found in another.
The query is read once, and the hits are merged by score. Ids are unique in a store, so they need
no scope beside them. Only `forget` writes to more than the reader's own.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from wellkept import limits
from wellkept.core import checks
from wellkept.core.engine import Scoped
from wellkept.errors import InvalidInput
from wellkept.records import Item, Scope
from wellkept.storage import Transaction, items, links, threads

Origin = str | None
"""A scope's name beside the reader's own, which has none."""


def included(own: Scope, others: Iterable[Scope]) -> tuple[Scope, ...]:
    """Check the scopes to be read with one, and give each once."""
    distinct = tuple(scope for scope in dict.fromkeys(others) if scope != own)
    projects = sum(_is_same_person(own, scope) for scope in distinct)
    if len(distinct) - projects > limits.JOINED or projects > limits.PROJECTS:
        raise InvalidInput(
            f"One read covers at most {limits.JOINED} scopes "
            f"besides its own and {limits.PROJECTS:,} projects of the same person."
        )
    if own.shared and not all(scope.shared for scope in distinct):
        raise InvalidInput("A shared scope cannot include a person's. Join them the other way.")
    return distinct


def parts(scoped: Scoped) -> Iterator[tuple[Origin, Scoped]]:
    """Yield each scope by itself, the reader's own first."""
    yield None, Scoped(scoped.engine, scoped.scope)
    for scope in scoped.included:
        yield scope.origin, Scoped(scoped.engine, scope)


def of_same_person(scoped: Scoped) -> Iterator[tuple[Origin, Scoped]]:
    """Yield the reader's own scope, and the same person's among those that it includes."""
    for origin, part in parts(scoped):
        if origin is None or _is_same_person(scoped.scope, part.scope):
            yield origin, part


def visit(
    tx: Transaction, scoped: Scoped, hold: Literal["SHARE"] | None = None
) -> Iterator[Origin]:
    """Bind a transaction to each scope in turn. Run the loop to its end, which binds it back."""
    yield None
    for scope in scoped.included:
        with tx.visiting(scope, hold):
            yield scope.origin


def fetch(tx: Transaction, scoped: Scoped, ids: Sequence[int]) -> list[tuple[Origin, Item]]:
    """The items with these ids, from whichever scope has them."""
    now = scoped.now()
    return (
        [(at, item) for at in visit(tx, scoped) for item in items.fetch(tx, ids, now)]
        if ids
        else []
    )


def get(scoped: Scoped, id: int, include_private: bool = True) -> Item:
    """An item of any of the scopes. What is private is read only in its own."""
    id, include_private = checks.item_id(id), checks.flag(include_private, "include_private")
    with scoped.read() as tx:
        for scope in scoped.included:
            with tx.visiting(scope):
                if items.get(tx, [id]) and not _is_private(tx, id):
                    return Scoped(scoped.engine, scope).item(tx, id)
        item = scoped.item(tx, id)
        if not include_private and _is_private(tx, id):
            raise InvalidInput(f"{id} is in a private thread, or was said off the record.")
        return item


def origins(scoped: Scoped, ids: Sequence[int]) -> dict[int, Origin]:
    """Where these items are, if there is any doubt."""
    if not scoped.included:
        return {}
    with scoped.read() as tx:
        return {item.id: origin for origin, item in fetch(tx, scoped, ids)}


def _is_private(tx: Transaction, id: int) -> bool:
    [stored] = items.get(tx, [id])
    return stored.thread in threads.private(tx) or bool(links.off_record_among(tx, [id]))


def _is_same_person(own: Scope, other: Scope) -> bool:
    return own.user == other.user and not own.shared
