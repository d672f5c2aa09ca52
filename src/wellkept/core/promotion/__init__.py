"""Promotion: a model proposes facts from a thread's new turns, and code checks each proposal."""

import json
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import TYPE_CHECKING, Literal

from wellkept import limits, secrets
from wellkept.core import checks, recall, versions
from wellkept.core.engine import Scoped
from wellkept.core.erasure import withheld
from wellkept.core.facts import draft as draft_fact
from wellkept.core.threads import transcripts
from wellkept.core.threads.transcripts import Transcript
from wellkept.core.versions import Draft
from wellkept.errors import Conflict, InvalidInput, ModelError
from wellkept.records import Fact, Usage
from wellkept.search.filters import Filter
from wellkept.search.index import Prepared
from wellkept.storage import Transaction, items, links, threads
from wellkept.storage.stored import Link, StoredThread, from_micros

if TYPE_CHECKING:
    from wellkept.core.promotion.decisions import Decision

BATCH_TOKENS = 6_000
FACTS_TOKENS = 3_000
RELATED = 8  # facts for each of the user's messages
EARLIER = 2  # messages, so that "yes, do that" can be understood
REASON_CHARS = 1_000
MASKS = (withheld.MASK, secrets.MASK)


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
    """What a promotion changed. `rejected` says why each proposal that failed a check did."""

    changes: tuple[Change, ...] = ()
    rejected: tuple[str, ...] = ()
    usage: Usage = field(default_factory=Usage)

    @property
    def facts(self) -> list[Fact]:
        """The new facts."""
        return [change.fact for change in self.changes if change.action != "retire"]

    def __add__(self, other: "Promotion") -> "Promotion":
        return Promotion(
            self.changes + other.changes, self.rejected + other.rejected, self.usage + other.usage
        )


def promote(scoped: Scoped, name: str) -> Promotion:
    """Work through the unread messages. Each batch's facts are stored with its bookmark."""
    if (model := scoped.engine.model) is None:
        raise ModelError("Promotion needs a model, as in Memory(model='anthropic:ID').")
    from wellkept.core.promotion.decisions import PROMPT, SYSTEM, Decisions

    done = Promotion()
    while unread := _unread(scoped, name):
        thread, earlier, batch = unread
        facts, proposed = _facts_near(scoped, batch), []
        if any(said.role == "user" for said in batch.messages):
            prompt = PROMPT.format(
                facts="\n".join(_line(scoped, fact) for fact in facts.values()) or "(none)",
                earlier=earlier.text or "(none)",
                messages=batch.text,
            )
            answer, usage = model.parse(SYSTEM, prompt, Decisions)
            proposed, done = answer.decisions, done + Promotion(usage=usage)
        # The answer is void if, during the call, another promotion read these messages, or
        # anything that the model saw was forgotten or changed. The batch is then read again.
        with suppress(threads.Stale):
            done += _settle(scoped, thread, batch, facts, proposed)
    return done


def _unread(scoped: Scoped, name: str) -> tuple[StoredThread, Transcript, Transcript] | None:
    with scoped.read() as tx:
        if not (thread := threads.find(tx, name, scoped.now())) or thread.private:
            return None
        id, seen = thread.id, thread.promoted_to
        batch = transcripts.read(scoped.engine, threads.messages(tx, id, after=seen), BATCH_TOKENS)
        said = (r for r in threads.messages(tx, id, before=seen + 1, back=True) if r.text)
        earlier = transcripts.read(scoped.engine, [*islice(said, EARLIER)][::-1], BATCH_TOKENS)
    return None if batch.last is None else (thread, earlier, batch)


def _facts_near(scoped: Scoped, batch: Transcript) -> dict[int, Fact]:
    """The current facts closest to what the user said, as many as fit."""
    texts = (said.text[: limits.QUERY_CHARS] for said in batch.messages if said.role == "user")
    found = [
        each
        for text in texts
        for each in recall.search(scoped, text, RELATED, Filter(("fact",)), current_only=True)
    ]
    facts, room = {}, FACTS_TOKENS
    for each in sorted(found, key=lambda each: -each.hit.score):
        if isinstance(fact := each.hit.item, Fact) and fact.id not in facts:
            cost = scoped.engine.count_tokens(_line(scoped, fact))
            if cost <= room:
                facts[fact.id], room = fact, room - cost
    return facts


def _line(scoped: Scoped, fact: Fact) -> str:
    since = fact.at.astimezone(scoped.engine.clock.timezone).date().isoformat()
    text = secrets.redact(f"{fact.key}: {fact.text}" if fact.key else fact.text)
    return json.dumps({"fact": fact.id, "since": since, "text": text}, ensure_ascii=False)


def _settle(
    scoped: Scoped,
    thread: StoredThread,
    batch: Transcript,
    facts: dict[int, Fact],
    proposed: list["Decision"],
) -> Promotion:
    checked, rejected, changes = [], [], []
    for decision in proposed:
        try:
            checked.append((decision, _check(scoped, decision, batch, facts)))
        except InvalidInput as error:
            rejected.append(f"{decision.action}: {error}")
    drafts = [draft for _, draft in checked if draft]
    keyed = (
        replace(draft.item, key=facts[draft.replaces].key) if draft.replaces else draft.item
        for draft in drafts
    )
    embedded = iter(scoped.index.prepare(list(keyed)))

    with scoped.write() as tx:
        threads.require_unrevised(tx, thread, "promoted_to")
        now = [(f.id, f.text, f.at) for f in items.fetch(tx, list(facts), scoped.now())]
        if now != [(f.id, f.text, f.at) for f in facts.values()]:
            raise threads.Stale
        for decision, draft in checked:
            try:
                change = _apply(scoped, tx, decision, (draft, next(embedded)) if draft else None)
                changes += [change] if change else []
            except Conflict as error:
                rejected.append(f"{decision.action}: {error}")
        threads.update(tx, thread.id, promoted_to=batch.last)
    return Promotion(tuple(changes), tuple(rejected))


def _check(
    scoped: Scoped, decision: "Decision", batch: Transcript, facts: dict[int, Fact]
) -> Draft | None:
    """Refuse a proposal that the evidence does not allow. Gives the fact to store, if any."""
    if decision.action == "skip" and decision.fact is None:
        return None
    cited = [said for said in batch.messages if said.id in decision.sources]
    if len(cited) != len(set(decision.sources)):
        raise InvalidInput("It cites a message that is not among the new ones.")
    if not any(said.role == "user" for said in cited):
        raise InvalidInput("It cites nothing that the user said.")
    at = from_micros(max(said.at for said in cited))
    if decision.action != "add":
        if decision.fact not in facts:
            raise InvalidInput("It names a fact that the model was not shown.")
        if decision.action != "skip" and at < facts[decision.fact].at:
            raise InvalidInput(f"Fact {decision.fact} is newer than the messages it cites.")
    if decision.reason:
        checks.string(decision.reason, "The reason", REASON_CHARS)
    if decision.action in ("skip", "retire"):
        return None
    text = checks.text(decision.text)
    if any(mask in text for mask in MASKS) or secrets.redact(text) != text:
        raise InvalidInput("It holds a credential, or words that were masked.")
    return draft_fact(
        scoped.engine,
        text.strip(),
        pinned=decision.pinned,
        at=at,
        source="promotion",
        metadata={"reason": secrets.redact(decision.reason)} if decision.reason else None,
        replaces=decision.fact if decision.action == "replace" else None,
    )


def _apply(
    scoped: Scoped, tx: Transaction, decision: "Decision", new: tuple[Draft, Prepared] | None
) -> Change | None:
    sources = tuple(sorted(set(decision.sources)))
    action, id, replaced = decision.action, decision.fact, None
    if new:
        draft, prepared = new
        twin = versions.current_twin(tx, versions.with_inherited_key(tx, draft), scoped.now())
        if twin and draft.replaces in (None, twin.id):
            action, id = "skip", twin.id
        else:
            id = versions.place(tx, scoped.index, draft, prepared, scoped.now())
            replaced = draft.replaces
    if id is None:
        return None
    # A repeat is a source too: forgetting the fact must take that message as well.
    links.add(tx, [Link(id, source, links.SOURCE) for source in sources])
    if action == "skip":
        return None
    if action == "retire":
        versions.retire(tx, id, scoped.now())
    fact = versions.get(tx, id).as_fact(scoped.now())
    reason = decision.reason and secrets.redact(decision.reason)
    return Change(action, fact, sources, replaced, reason)
