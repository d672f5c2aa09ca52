"""Keeps, in the user's own words, what must be known even when a request does not hint at it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from wellkept import secrets, storage
from wellkept.core import facts
from wellkept.core.engine import Scoped
from wellkept.core.promotion import changes, matching, statements
from wellkept.core.promotion.changes import Change, Promotion, Proposal
from wellkept.core.promotion.matching import CORRECTION, KINDS, Known
from wellkept.core.promotion.statements import Statement
from wellkept.core.threads import transcripts
from wellkept.errors import NotFound
from wellkept.records import Fact
from wellkept.storage import links, threads
from wellkept.storage.stored import StoredItem, StoredThread, from_micros

PERSONAL = "personal"  # the tag of a fact that holds wherever the person works
BATCH = 200  # messages that are read at a time
RECENT, OPENING = 60, 6  # the messages in which the start of role-play is looked for
MOST_FACTS = 500  # that a statement is compared with, the pinned and important first
IMPORTANCE = {"health": 1.0, CORRECTION: 1.0, "note": 0.7}
OTHER_IMPORTANCE = 0.8
# The user's words stay in the scope where they were said, so that forgetting them reaches them all.
ELSEWHERE = "Taken back in another project."


def promote(scoped: Scoped, name: str, also: Sequence[Scoped]) -> Iterator[Promotion]:
    """Work through the unread messages. They may end personal facts of the scopes in `also`."""
    while unread := _unread(scoped, name):
        thread, previous, batch = unread
        with suppress(threads.Stale):  # the batch is then read again
            yield _promote_first(scoped, thread, previous, batch, also)


def _unread(
    scoped: Scoped, name: str
) -> tuple[StoredThread, StoredItem | None, list[StoredItem]] | None:
    """The thread, the user's last message that was read, and the next messages."""
    with scoped.read() as tx:
        if not (thread := threads.find(tx, name, scoped.now())) or thread.private:
            return None
        seen = max(thread.promoted_to, thread.scanned_to)
        if not (batch := list(islice(threads.messages(tx, thread.id, after=seen), BATCH))):
            return None
        earlier = islice(threads.messages(tx, thread.id, before=seen + 1, back=True), RECENT)
        return thread, next(filter(_by_user, earlier), None), batch


def _promote_first(
    scoped: Scoped,
    thread: StoredThread,
    previous: StoredItem | None,
    batch: list[StoredItem],
    also: Sequence[Scoped],
) -> Promotion:
    """Read up to the first message that states something, since the next may take it back."""
    for message in filter(_by_user, batch):
        if previous and previous.speaker != message.speaker:
            previous = None
        before = transcripts.readable(previous) if previous else ""
        found = statements.find(transcripts.readable(message), before, scoped.index.embedder)
        if found and not _in_role_play(scoped, thread, message):
            return _promote_message(scoped, thread, message, previous, found, also)
        previous = message
    return changes.commit(scoped, thread, [], [], scanned_to=batch[-1].id)


def _promote_message(
    scoped: Scoped,
    thread: StoredThread,
    message: StoredItem,
    previous: StoredItem | None,
    found: list[Statement],
    also: Sequence[Scoped],
) -> Promotion:
    safe = [each for each in found if secrets.MASK not in each.text]
    rejected = ("add: It holds a credential.",) * (len(found) - len(safe))
    current = _current_facts(scoped, message.speaker)
    standing, proposals = dict(current), []
    for statement in safe:
        for proposal in _proposals(scoped, statement, message, previous, standing):
            proposals.append(proposal)
            if proposal.old and proposal.action != "skip":
                del standing[proposal.old]
    seen = [current[proposal.old] for proposal in proposals if proposal.old]
    # First, because a failure here must leave the message unread.
    ended = tuple(change for other in also for change in _end_elsewhere(other, message, safe))
    stored = changes.commit(scoped, thread, proposals, seen, scanned_to=message.id)
    return stored + Promotion(ended, rejected)


def _proposals(
    scoped: Scoped,
    statement: Statement,
    message: StoredItem,
    previous: StoredItem | None,
    current: dict[int, Fact],
) -> Iterator[Proposal]:
    sources = (previous.id, message.id) if previous and statement.earlier else (message.id,)
    if statement.kind == "undo":
        for fact in _last_said(previous, current) if previous else ():
            yield Proposal("retire", sources, old=fact.id, reason=statement.text)
        return
    effect = matching.effect(statement, [*map(_known, current.values())], scoped.index.embedder)
    if any(current[old.id].at > from_micros(message.at) for old in effect.ends):
        return  # an old thread must not undo what was said since
    ended = [old.id for old in effect.ends]
    if effect.repeats:
        yield Proposal("skip", sources, old=effect.repeats.id)
    elif effect.store and (ended or not _stored_by_tool(scoped, statement, message, current)):
        # A correction must be shown wherever the fact that it corrects is.
        corrected = (current[fact.id] for fact in effect.corrects)
        personal = statement.personal or any(PERSONAL in fact.tags for fact in corrected)
        new = _as_fact(scoped, replace(statement, personal=personal), message)
        yield Proposal("replace" if ended else "add", sources, new, ended.pop() if ended else None)
    for id in ended:
        yield Proposal("retire", sources, old=id, reason=statement.text)


def _as_fact(scoped: Scoped, statement: Statement, message: StoredItem) -> StoredItem:
    kind = CORRECTION if statement.kind == "ends" else statement.kind
    speaker = message.speaker and secrets.redact(message.speaker)
    return facts.draft(
        scoped.engine,
        f"{speaker}: {statement.text}" if speaker else statement.text,
        tags=[kind, PERSONAL] if statement.personal else [kind],
        importance=IMPORTANCE.get(kind, OTHER_IMPORTANCE),
        pinned=kind != "note",
        at=from_micros(message.at),
        source=facts.PROMOTED,
        metadata={"speaker": speaker} if speaker else None,
    ).item


def _end_elsewhere(other: Scoped, message: StoredItem, found: list[Statement]) -> Iterator[Change]:
    """Retire the personal facts of another scope that these statements outdate."""
    personal = [
        _known(fact)
        for fact in _current_facts(other, message.speaker).values()
        if PERSONAL in fact.tags and fact.at <= from_micros(message.at)
    ]
    stated = (statement for statement in found if statement.kind != "undo")
    effects = (matching.effect(statement, personal, other.index.embedder) for statement in stated)
    for id in sorted({old.id for effect in effects for old in effect.ends}):
        with suppress(NotFound):
            yield Change("retire", facts.retire(other, id, ELSEWHERE), (), reason=ELSEWHERE)


def _current_facts(scoped: Scoped, speaker: str | None) -> dict[int, Fact]:
    now = scoped.now()
    with scoped.read() as tx:
        found, _ = storage.facts.top_facts(tx, (), MOST_FACTS, now)
    theirs = (fact for fact in found if fact.metadata.get("speaker") == speaker)
    return {fact.id: fact.as_fact(now) for fact in theirs}


def _known(fact: Fact) -> Known:
    kinds = (tag for tag in fact.tags if tag in KINDS and fact.source == facts.PROMOTED)
    text = fact.text.removeprefix(f"{fact.metadata.get('speaker')}: ")
    return Known(fact.id, text, next(kinds, None))


def _last_said(message: StoredItem, current: dict[int, Fact]) -> list[Known]:
    """The fact that was made from the last words of a message, if any."""
    made = (_known(fact) for fact in current.values() if fact.at == from_micros(message.at))
    return [fact for fact in made if fact.kind and message.text.rstrip().endswith(fact.text)]


def _stored_by_tool(
    scoped: Scoped, statement: Statement, message: StoredItem, current: dict[int, Fact]
) -> bool:
    """Whether a memory tool has made a fact on this subject from this message."""
    about = statements.subject(statement.text)
    alike = [f.id for f in current.values() if about and about <= statements.subject(f.text)]
    with scoped.read() as tx:
        return bool(alike) and message.id in links.origins(tx, alike, links.SOURCE)


def _in_role_play(scoped: Scoped, thread: StoredThread, message: StoredItem) -> bool:
    """Whether role-play began in an earlier message and has not been ended."""
    if statements.role_play(message.text, scoped.index.embedder) is False:
        return False
    with scoped.read() as tx:
        recent = list(islice(threads.messages(tx, thread.id, before=message.id, back=True), RECENT))
        before = recent[-1].id if recent else 0
        opening = list(islice(threads.messages(tx, thread.id, before=before), OPENING))
    for earlier in filter(_by_user, [*recent, *reversed(opening)]):
        if (playing := statements.role_play(earlier.text, scoped.index.embedder)) is not None:
            return playing
    return False


def _by_user(message: StoredItem) -> bool:
    return message.role == "user" and bool(message.text)
