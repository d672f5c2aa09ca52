"""What a promotion changes, and the one write that stores it with the thread's bookmark."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from wellkept.core import facts, versions
from wellkept.core.engine import Scoped
from wellkept.core.versions import Draft, Reason
from wellkept.errors import Conflict, NotFound
from wellkept.records import Fact, LogEntry, Usage
from wellkept.search.index import Prepared
from wellkept.storage import Transaction, items, links, threads
from wellkept.storage.stored import Link, StoredItem, StoredThread


@dataclass(frozen=True, slots=True)
class Change:
    """A fact that promotion added or retired. `replaced` is the id of the one it outdates."""

    action: Literal["add", "replace", "retire"]
    fact: Fact
    sources: tuple[int, ...]
    replaced: int | None = None
    reason: str | None = None


@dataclass(frozen=True, slots=True)
class Promotion:
    """What a promotion changed. `rejected` says why each proposal that failed a check did.

    `logged` holds the outcomes that a model wrote to the log.
    """

    changes: tuple[Change, ...] = ()
    rejected: tuple[str, ...] = ()
    usage: Usage = field(default_factory=Usage)
    logged: tuple[LogEntry, ...] = ()

    @property
    def facts(self) -> list[Fact]:
        """The new facts."""
        return [change.fact for change in self.changes if change.action != "retire"]

    def __add__(self, other: "Promotion") -> "Promotion":
        return Promotion(
            self.changes + other.changes,
            self.rejected + other.rejected,
            self.usage + other.usage,
            self.logged + other.logged,
        )


@dataclass(frozen=True)
class Proposal:
    """A checked change. `old` is the fact to replace or retire or, for "skip", the one repeated."""

    action: Literal["add", "replace", "retire", "skip", "log"]
    sources: tuple[int, ...]
    new: StoredItem | None = None
    old: int | None = None
    reason: str | None = None


def commit(
    scoped: Scoped,
    thread: StoredThread,
    proposals: Sequence[Proposal],
    seen: Sequence[Fact],
    **bookmark: int,
) -> Promotion:
    """Store the proposals and move a bookmark on.

    Raises `threads.Stale` if another promotion has read these messages meanwhile, or if one of
    them or of the `seen` facts has been forgotten or changed.
    """
    try:
        embedded = [_embedded(scoped, proposal) for proposal in proposals]
    except NotFound:
        raise threads.Stale from None
    done = Promotion()
    with scoped.write() as tx:
        threads.require_unrevised(tx, thread, "private", *bookmark)
        now = items.fetch(tx, [fact.id for fact in seen], scoped.now())
        if [(f.id, f.text, f.at) for f in now] != [(f.id, f.text, f.at) for f in seen]:
            raise threads.Stale
        for proposal, (passages, reason) in zip(proposals, embedded, strict=True):
            try:
                done += _apply(scoped, tx, proposal, passages, reason)
            except Conflict as error:
                done += Promotion(rejected=(f"{proposal.action}: {error}",))
        threads.update(tx, thread.id, **bookmark)
    return done


def _embedded(scoped: Scoped, proposal: Proposal) -> tuple[Prepared, Reason | None]:
    """The passages of the new item, and of the old fact with the reason why it ends."""
    new, old, reason = proposal.new, proposal.old, None
    if old and proposal.reason:
        reason = facts.prepare_reason(scoped, old, proposal.reason)
    if new and old:
        with scoped.read() as tx:
            new = replace(new, key=versions.get(tx, old).key)
    return scoped.index.prepare([new])[0] if new else [], reason


def _apply(
    scoped: Scoped, tx: Transaction, proposal: Proposal, passages: Prepared, reason: Reason | None
) -> Promotion:
    action, id, now = proposal.action, proposal.old, scoped.now()
    if action == "log":
        [entry] = scoped.index.add(tx, [proposal.new] if proposal.new else [], [passages])
        _link(tx, entry.id, proposal, links.SOURCE)
        return Promotion(logged=(entry.as_log_entry(),))
    if proposal.new:
        draft = Draft(proposal.new, dated=True, replaces=proposal.old)
        twin = versions.current_twin(tx, versions.with_inherited_key(tx, draft), now)
        if twin and proposal.old in (None, twin.id):
            action, id = "skip", twin.id
        else:
            id = versions.place(tx, scoped.index, draft, passages, now)
    if id is None:
        return Promotion()
    # A repeat or a retraction is a source too: forgetting the fact must reach it.
    _link(tx, id, proposal, links.SOURCE)
    if action == "skip":
        return Promotion()
    if proposal.old:
        _link(tx, proposal.old, proposal, links.ENDING)
    if action == "retire":
        versions.retire(tx, id, now)
    if reason:
        versions.explain(tx, scoped.index, reason)
    fact = versions.get(tx, id).as_fact(now)
    replaced = proposal.old if action == "replace" else None
    return Promotion((Change(action, fact, proposal.sources, replaced, proposal.reason),))


def _link(tx: Transaction, id: int, proposal: Proposal, relation: str) -> None:
    links.add(tx, [Link(id, source, relation) for source in proposal.sources])
