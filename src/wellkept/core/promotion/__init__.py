"""Promotion: making facts from a thread's new turns, with a language model or without one."""

from collections.abc import Iterable, Iterator

from wellkept.core import checks
from wellkept.core.engine import Scoped
from wellkept.core.promotion.changes import Change, Promotion
from wellkept.errors import InvalidInput
from wellkept.records import Scope

__all__ = ["Change", "Promotion", "promote"]


def promote(scoped: Scoped, name: str, also: Iterable[object] = ()) -> Promotion:
    """Read a thread's unread messages."""
    others = [_same_person(scoped, user) for user in checks.several(also, "also")]
    done = Promotion()
    for step in _steps(scoped, name, others):  # each is stored, even if the next one fails
        retired = len(step.changes) - len(step.facts)
        scoped.engine.meter.add(
            promoted_facts=len(step.facts),
            promoted_log_entries=len(step.logged),
            promoted_retirements=retired,
            rejected_promotions=len(step.rejected),
        )
        done += step
    return done


def _steps(scoped: Scoped, name: str, others: list[Scoped]) -> Iterator[Promotion]:
    """Either reader is imported on first use."""
    if model := scoped.engine.model:
        from wellkept.core.promotion import with_model

        return with_model.promote(scoped, model, name)
    from wellkept.core.promotion import without_model

    return without_model.promote(scoped, name, [other for other in others if other != scoped])


def _same_person(scoped: Scoped, user: object) -> Scoped:
    scope = getattr(user, "scope", None)
    if not isinstance(scope, Scope) or scope.user != scoped.scope.user:
        raise InvalidInput("also takes the same user in other projects: memory.user(id, project).")
    return Scoped(scoped.engine, scope)
