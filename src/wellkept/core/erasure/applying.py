"""Applies a plan in one scope, and follows it into the scopes that have recalled from there."""

from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, suppress
from typing import TypeVar

from wellkept.core.engine import Engine, Scoped
from wellkept.core.erasure import plan
from wellkept.core.erasure.plan import ErasurePlan
from wellkept.core.erasure.request import ErasureRequest
from wellkept.records import Scope
from wellkept.storage import Transaction, scopes, threads

T = TypeVar("T")
Planner = Callable[[Transaction, bool], tuple[ErasurePlan, T]]
"""Gives a plan and what to return for it. It is told whether it holds the write lock."""
Write = Callable[[], AbstractContextManager[Transaction]]
Step = Callable[[Transaction, ErasurePlan], None]

ATTEMPTS = 5  # to plan without the write lock, while others change what the plan rests on


def carry_out(scoped: Scoped, planner: Planner[T], write: Write) -> T:
    """Erase here and in other scopes.

    Those are cleaned first, so that an erasure that is cut short can be asked for again, and then
    once more for what came meanwhile.
    """
    made, result = _draft(scoped, planner)
    if made.is_empty:
        return result
    follow(scoped.engine, [scoped.scope], made.request)
    made, result = apply(scoped, planner, (made, result), write)
    follow(scoped.engine, [scoped.scope], made.request, again=True)
    return result


def follow(
    engine: Engine,
    origins: Collection[Scope],
    request: ErasureRequest,
    *,
    skip: Collection[Scope] = (),
    dry_run: bool = False,
    again: bool = False,
) -> int:
    """Erase the copies that other scopes have recalled, and return how many messages held one."""
    spares_user = again or any(origin.shared for origin in origins)

    def planner(tx: Transaction, _: bool) -> tuple[ErasurePlan, int]:
        return (made := plan.elsewhere(tx, request, spares_user)), len(made.changes)

    def clean(reader: Scoped) -> int:
        draft, write = _draft(reader, planner), reader.erasing if again else reader.write
        return draft[1] if dry_run else apply(reader, planner, draft, write)[1]

    readers: dict[Scope, None] = {}
    for origin in origins:
        with engine.store.read(origin) as tx:
            readers |= dict.fromkeys(scopes.readers(tx, origin, request.outdated))
    return sum(clean(Scoped(engine, scope)) for scope in readers if scope not in skip)


def apply(
    scoped: Scoped,
    planner: Planner[T],
    draft: tuple[ErasurePlan, T],
    write: Write,
    then: Step | None = None,
) -> tuple[ErasurePlan, T]:
    """Apply a draft in one scope, or a new one if it no longer stands. `then` joins that write."""
    (made, result), attempts = draft, 1
    while not made.is_empty:
        with suppress(threads.Stale):
            with write() as tx:
                if not made.stands(tx):
                    if attempts < ATTEMPTS:
                        raise threads.Stale
                    made, result = planner(tx, True)
                made.apply(tx, scoped.index)
                if then:
                    then(tx, made)
            break
        (made, result), attempts = _draft(scoped, planner), attempts + 1
    return made, result


def _draft(scoped: Scoped, planner: Planner[T]) -> tuple[ErasurePlan, T]:
    """Plan in a snapshot, so that writers need not wait."""
    with scoped.read() as tx:
        return planner(tx, False)
