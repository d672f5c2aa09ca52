"""Promotion: making facts from a thread's new turns, with a language model or without one."""

from collections.abc import Iterable, Iterator

from wellkept.core import checks, topics
from wellkept.core.engine import Scoped
from wellkept.core.promotion.changes import Change, Promotion
from wellkept.errors import InvalidInput
from wellkept.records import Scope
from wellkept.search.labelling import Labeller
from wellkept.storage import Transaction, threads
from wellkept.storage.stored import StoredThread

__all__ = ["Change", "Promotion", "promote"]


def promote(
    scoped: Scoped, name: str, also: Iterable[object] = (), only: Iterable[str] | None = None
) -> Promotion:
    """Read a thread's unread messages. `only` narrows the topics that the store may keep."""
    others = [_same_person(scoped, user) for user in checks.several(also, "also")]
    others = [other for other in others if other.scope != scoped.scope]
    chosen = scoped.engine.topics & topics.chosen(only)
    if left_out := topics.chosen(None) - chosen:
        _note_left_out(scoped, name, left_out)
    done = Promotion()
    for step in _steps(scoped, name, others, chosen):  # each is stored, even if the next one fails
        retired = len(step.changes) - len(step.facts)
        scoped.engine.meter.add(
            promoted_facts=len(step.facts),
            promoted_log_entries=len(step.logged),
            promoted_retirements=retired,
            rejected_promotions=len(step.rejected),
        )
        done += step
    return done


def promote_all(scoped: Scoped, only: Iterable[str] | None) -> Promotion:
    """Read all threads in the order in which they began, so that the newer news wins."""
    chosen = topics.chosen(only)
    steps = (promote(scoped, thread.name, (), chosen) for thread in in_order(scoped))
    return sum(steps, Promotion())


def in_order(scoped: Scoped) -> list[StoredThread]:
    with scoped.read() as tx:
        return sorted(threads.every(tx), key=lambda thread: _began(tx, thread))


def _note_left_out(scoped: Scoped, name: str, left_out: frozenset[str]) -> None:
    """Keep the choice with the thread, which a switch of embedder reads again."""
    with scoped.read() as tx:
        thread = threads.find(tx, name)
    if thread and not left_out <= (noted := {*(thread.left_out or "").split()}):
        with scoped.write() as tx:
            threads.update(tx, thread.id, left_out=" ".join(sorted(left_out | noted)))


def _began(tx: Transaction, thread: StoredThread) -> int:
    return next((message.at for message in threads.messages(tx, thread.id)), 0)


def _steps(
    scoped: Scoped, name: str, others: list[Scoped], chosen: frozenset[str]
) -> Iterator[Promotion]:
    """Either reader is imported on first use."""
    if model := scoped.engine.model:
        from wellkept.core.promotion import with_model

        return with_model.promote(scoped, model, name, others, chosen)
    from wellkept.core.promotion.without_model import Promoter

    return Promoter(scoped, name, others, chosen, Labeller(scoped.index.embedder)).steps()


def _same_person(scoped: Scoped, user: object) -> Scoped:
    scope = getattr(user, "scope", None)
    if not isinstance(scope, Scope) or scope.user != scoped.scope.user:
        raise InvalidInput("also takes the same user in other projects: memory.user(id, project).")
    return Scoped(scoped.engine, scope)
