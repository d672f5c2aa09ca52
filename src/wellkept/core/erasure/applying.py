"""Applies a plan in one scope, and follows it into the scopes that have recalled from there."""

from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, suppress
from functools import partial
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
    """Erase the copies that other scopes have recalled, and return how many messages held one.

    A reply that loses text there may have been recalled in turn, so that is followed too.
    """
    changed, followed = set[int](), set(request.outdated)
    due = [(origin, request, request.outdated) for origin in origins]
    while due:
        origin, source, ids = due.pop()
        is_first = source is request
        with engine.store.read(origin) as tx:
            readers = scopes.readers(tx, origin, ids)
        for scope in (each for each in readers if not (is_first and each in skip)):
            spares_user = again or not is_first or origin.shared is not None
            reader, planner = Scoped(engine, scope), partial(_elsewhere, source, spares_user)
            made, _ = draft = _draft(reader, planner)
            if not dry_run:
                made, _ = apply(reader, planner, draft, reader.erasing if again else reader.write)
            changed.update(made.changes)
            if more := made.request.outdated - followed:
                followed |= more
                due.append((scope, made.request, more))
    return len(changed)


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


def _elsewhere(
    source: ErasureRequest, spares_user: bool, tx: Transaction, _: bool
) -> tuple[ErasurePlan, None]:
    return plan.elsewhere(tx, source, spares_user), None


def _draft(scoped: Scoped, planner: Planner[T]) -> tuple[ErasurePlan, T]:
    """Plan in a snapshot, so that writers need not wait."""
    with scoped.read() as tx:
        return planner(tx, False)
