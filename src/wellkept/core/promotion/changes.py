"""What a promotion changes, and the one write that stores it with the thread's bookmark."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from wellkept.core import facts, topics, versions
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
    """A checked change. `old` is the fact to replace or retire or, for "skip", the one repeated.

    `doubts` holds the facts that the new one may outdate, and `hides` the messages that are not
    to be recalled while `old` is past.
    """

    action: Literal["add", "replace", "retire", "skip", "log"]
    sources: tuple[int, ...]
    new: StoredItem | None = None
    old: int | None = None
    reason: str | None = None
    doubts: tuple[int, ...] = ()
    hides: tuple[int, ...] | None = None


def commit(
    scoped: Scoped,
    thread: StoredThread | None,
    proposals: Sequence[Proposal],
    seen: Sequence[Fact],
    **bookmark: int,
) -> Promotion:
    """Store the proposals and move a thread's bookmark on.

    Raises `threads.Stale` if another promotion has read these messages meanwhile, or if one of
    them or of the `seen` facts has been forgotten or changed.
    """
    try:
        embedded = [_embedded(scoped, proposal) for proposal in proposals]
    except NotFound:
        raise threads.Stale from None
    done = Promotion()
    with scoped.write() as tx:
        if thread:
            threads.require_unrevised(tx, thread, "private", *bookmark)
        if thread and bookmark:
            threads.update(tx, thread.id, **bookmark)
        now = items.fetch(tx, [fact.id for fact in seen], scoped.now())
        if [(f.id, f.text, f.at) for f in now] != [(f.id, f.text, f.at) for f in seen]:
            raise threads.Stale
        for proposal, each in zip(proposals, embedded, strict=True):
            try:
                done += _apply(scoped, tx, proposal, each)
            except Conflict as error:
                done += Promotion(rejected=(f"{proposal.action}: {error}",))
    return done


@dataclass(frozen=True)
class _Embedded:
    """The passages of the new item, and of the old fact as it is and with why it ends."""

    new: Prepared
    old: Prepared
    reason: Reason | None


def _embedded(scoped: Scoped, proposal: Proposal) -> _Embedded:
    new, old, reason = proposal.new, list[StoredItem](), None
    if proposal.old and proposal.reason:
        reason = facts.prepare_reason(scoped, proposal.old, proposal.reason)
    if new and proposal.old:
        with scoped.read() as tx:
            displaced = versions.get(tx, proposal.old)
        new = replace(new, key=displaced.key)
        old = [displaced] if _is_interlude(new, displaced) else []
    passages = scoped.index.prepare([new, *old]) if new else [[]]
    return _Embedded(passages[0], passages[1] if old else [], reason)


def _apply(scoped: Scoped, tx: Transaction, proposal: Proposal, embedded: _Embedded) -> Promotion:
    action, id, now = proposal.action, proposal.old, scoped.now()
    if action == "log":
        [entry] = scoped.index.add(tx, [proposal.new] if proposal.new else [], [embedded.new])
        _link(tx, entry.id, proposal, links.SOURCE)
        return Promotion(logged=(entry.as_log_entry(),))
    if proposal.hides is not None:
        hidden = [*proposal.hides, id] if id else proposal.hides
        links.add(tx, [Link(id or each, each, links.OFF_RECORD) for each in hidden])
    if proposal.new:
        draft = Draft(proposal.new, dated=True, replaces=proposal.old)
        twin = versions.current_twin(tx, versions.with_inherited_key(tx, draft), now)
        if twin and proposal.old in (None, twin.id):
            action, id = "skip", twin.id
        else:
            id = _place(scoped, tx, draft, embedded)
    if id is None:
        return Promotion()
    # A repeat or a retraction is a source too: forgetting the fact must reach it.
    _link(tx, id, proposal, links.SOURCE)
    links.add(
        tx, [Link(doubted, id, links.DOUBTED) for doubted in proposal.doubts if doubted != id]
    )
    if action == "skip":
        return Promotion()
    if proposal.old:
        _link(tx, proposal.old, proposal, links.ENDING)
    if action == "retire":
        _retire(tx, id, now)
    if embedded.reason:
        versions.explain(tx, scoped.index, embedded.reason)
    fact = versions.get(tx, id).as_fact(now)
    replaced = proposal.old if action == "replace" else None
    return Promotion((Change(action, fact, proposal.sources, replaced, proposal.reason),))


def _place(scoped: Scoped, tx: Transaction, draft: Draft, embedded: _Embedded) -> int:
    """Store a fact. If it holds only for a while, the one that it displaces will follow it."""
    now, new = scoped.now(), draft.item
    old = None if draft.replaces is None else versions.get(tx, draft.replaces)
    waiting = _waiting_behind(tx, old, now) if old else []
    if old and _is_open(old):  # the old date is off as of now, and not as of the new one
        versions.end(tx, [old.id], now)
    id = versions.place(tx, scoped.index, draft, embedded.new, now)
    if new.until is None:
        versions.end(tx, [each.id for each in waiting], now)
    elif waiting:
        items.update(tx, [waiting[0].id], at=new.until)
    elif old and embedded.old:
        again = replace(old, id=0, at=new.until, until=old.expires, reason=None)
        resumed = versions.place(tx, scoped.index, Draft(again, True, id), embedded.old, now)
        sources = links.origins(tx, [old.id], links.SOURCE)
        links.add(tx, [Link(resumed, source, links.SOURCE) for source in sources])
    if waiting:
        versions.schedule(tx, waiting[0].lineage, now)
    return id


def _retire(tx: Transaction, id: int, now: int) -> None:
    """End a fact. What it displaced for a while holds again at once."""
    waiting = _waiting_behind(tx, versions.get(tx, id), now)
    versions.retire(tx, id, now)
    items.update(tx, [each.id for each in waiting[:1]], at=now)


def _waiting_behind(tx: Transaction, fact: StoredItem, now: int) -> list[StoredItem]:
    """Return the version that is to hold again when a fact said for a while ends."""
    later = versions.unended(tx, fact.lineage, now)
    return [each for each in later if each.at == fact.expires and each.source == topics.PROMOTED]


def _is_interlude(new: StoredItem, old: StoredItem) -> bool:
    outlasts = new.until is not None and (old.expires is None or old.expires > new.until)
    return outlasts and not (_is_open(new) or _is_open(old) or topics.CORRECTION in new.tags)


def _is_open(fact: StoredItem) -> bool:
    return any(tag in topics.OPEN for tag in fact.tags[:1])


def _link(tx: Transaction, id: int, proposal: Proposal, relation: str) -> None:
    links.add(tx, [Link(id, source, relation) for source in proposal.sources])
