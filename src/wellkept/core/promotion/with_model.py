"""A language model proposes facts from a thread's new turns, and code checks each proposal."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, takewhile

from wellkept import limits, secrets
from wellkept.core import checks, log, topics
from wellkept.core.engine import Scoped
from wellkept.core.erasure import withheld
from wellkept.core.promotion import changes, drafts, retractions
from wellkept.core.promotion.changes import Promotion, Proposal
from wellkept.core.promotion.decisions import PROMPT, SYSTEM, Decision, Decisions
from wellkept.core.recall import search
from wellkept.core.threads import transcripts
from wellkept.core.threads.transcripts import Transcript
from wellkept.errors import InvalidInput
from wellkept.models.language import LanguageModel
from wellkept.records import Fact
from wellkept.search.filters import Filter
from wellkept.search.labelling import Labeller
from wellkept.storage import links, threads
from wellkept.storage.stored import StoredItem, StoredThread, from_micros

MATERIAL_TOKENS = 10_000  # in one call, unless the model's context is smaller
BATCH_SHARE, FACTS_SHARE, EARLIER_SHARE = 0.6, 0.3, 0.1
RELATED = 8  # facts for each of the user's messages
EARLIER = 2  # messages, so that "yes, do that" can be understood
MASKS = (withheld.MASK, secrets.MASK)


def promote(
    scoped: Scoped, model: LanguageModel, name: str, also: Sequence[Scoped], chosen: frozenset[str]
) -> Iterator[Promotion]:
    """Work through the unread messages with one call for each batch, and yield each step."""
    instructions = SYSTEM + PROMPT + json.dumps(Decisions.model_json_schema())
    while True:
        room = transcripts.room(scoped.engine, model, instructions, MATERIAL_TOKENS)
        if not (unread := _unread(scoped, name, room)):
            return
        thread, last, earlier, batch = unread
        if isinstance(batch, StoredItem):  # it is off the record, so no model reads it
            with suppress(threads.Stale):
                if transcripts.is_typed(batch):
                    yield retractions.carry_out(
                        scoped, batch, also, Labeller(scoped.index.embedder)
                    )
                changes.commit(scoped, thread, [], [], promoted_to=last)
            continue
        shown, decisions = _facts_near(scoped, batch, int(room * FACTS_SHARE)), []
        if any(map(transcripts.is_typed, batch.messages)):
            prompt = PROMPT.format(
                facts="\n".join(_line(scoped, fact) for fact in shown.values()) or "(none)",
                earlier=earlier or "(none)",
                messages=batch.text,
            )
            answer, usage = model.parse(SYSTEM, prompt, Decisions)
            decisions = answer.decisions
            yield Promotion(usage=usage)
        proposals, rejected = [], []
        for decision in decisions:
            try:
                proposals.append(_checked(scoped, decision, batch, shown, chosen))
            except InvalidInput as error:
                rejected.append(f"{decision.action}: {error}")
        with suppress(threads.Stale):  # the answer is void, and the batch is read again
            stored = changes.commit(scoped, thread, proposals, [*shown.values()], promoted_to=last)
            yield Promotion(rejected=tuple(rejected)) + stored


def _unread(
    scoped: Scoped, name: str, room: int
) -> tuple[StoredThread, int, str, Transcript | StoredItem] | None:
    """The thread, the id that ends its next batch, what was said before that batch, and it.

    A message that is off the record is a batch by itself.
    """
    with scoped.read() as tx:
        if not (thread := threads.find(tx, name, scoped.now())) or thread.private:
            return None
        hidden = set(links.off_record(tx))
        first = next(threads.messages(tx, thread.id, after=thread.promoted_to), None)
        if first and first.id in hidden:
            return thread, first.id, "", first
        new = threads.messages(tx, thread.id, after=thread.promoted_to)
        new = takewhile(lambda said: said.id not in hidden, new)
        batch = transcripts.read(scoped.engine, new, int(room * BATCH_SHARE))
        old = threads.messages(tx, thread.id, before=thread.promoted_to + 1, back=True)
        earlier = [*islice((said for said in old if said.text and said.id not in hidden), EARLIER)][
            ::-1
        ]
    if batch.last is None:
        return None
    each = int(room * EARLIER_SHARE) // EARLIER
    lines = (transcripts.line(scoped.engine, said, each) for said in earlier)
    return thread, batch.last, "\n".join(lines), batch


def _facts_near(scoped: Scoped, batch: Transcript, room: int) -> dict[int, Fact]:
    """The current facts closest to what the user said, as many as fit."""
    texts = (said.text[: limits.QUERY_CHARS] for said in batch.messages if said.role == "user")
    found = [
        each
        for text in texts
        for each in search.search(scoped, text, RELATED, Filter(("fact",)), current_only=True)
    ]
    near = {}
    for each in sorted(found, key=lambda each: -each.hit.score):
        if isinstance(fact := each.hit.item, Fact) and fact.id not in near:
            cost = scoped.engine.count_tokens(_line(scoped, fact) + "\n")
            if cost <= room:
                near[fact.id], room = fact, room - cost
    return near


def _line(scoped: Scoped, fact: Fact) -> str:
    since = fact.at.astimezone(scoped.engine.clock.timezone).date().isoformat()
    text = secrets.redact(f"{fact.key}: {fact.text}" if fact.key else fact.text)
    return json.dumps({"fact": fact.id, "since": since, "text": text}, ensure_ascii=False)


def _checked(
    scoped: Scoped,
    decision: Decision,
    batch: Transcript,
    shown: dict[int, Fact],
    chosen: frozenset[str],
) -> Proposal:
    """Turn a decision into a proposal, or refuse one that the evidence does not allow."""
    action, sources = decision.action, tuple(sorted(set(decision.sources)))
    if action == "skip" and decision.fact is None:
        return Proposal("skip", ())
    cited = [said for said in batch.messages if said.id in sources]
    if len(cited) != len(sources):
        raise InvalidInput("It cites a message that is not among the new ones.")
    if not any(map(transcripts.is_typed, cited)):
        raise InvalidInput("It cites nothing that the user said.")
    at, old = from_micros(max(said.at for said in cited)), None
    if action not in ("add", "log"):
        if (old := decision.fact) is None or old not in shown:
            raise InvalidInput("It names a fact that the model was not shown.")
        if action != "skip" and shown[old].status == "current" and at < topics.said(shown[old]):
            raise InvalidInput(f"Fact {old} is newer than the messages it cites.")
    if action == "skip":
        return Proposal(action, sources, old=old)
    reason = (decision.reason or "").strip() or None
    reason = reason and secrets.redact(checks.string(reason, "The reason", limits.REASON_CHARS))
    if action == "retire":
        return Proposal(action, sources, old=old, reason=reason)
    text = checks.text(decision.text).strip()
    if any(mask in text for mask in MASKS) or secrets.redact(text) != text:
        raise InvalidInput("It holds a credential, or words that were masked.")
    if action == "log":
        return Proposal(action, sources, log.draft(scoped.engine, text, at, source=topics.PROMOTED))
    if not chosen.issuperset([decision.topic] if decision.topic else topics.TOPICS):
        raise InvalidInput("Its topic is not one of those that are kept.")
    start = decision.on if decision.on and decision.topic in topics.OPEN else at
    new = drafts.draft(
        scoped.engine,
        text,
        (decision.topic,) if decision.topic else (),
        at,
        (start, decision.until or (decision.on if decision.topic == "plans" else None) or None),
        pinned=decision.pinned,
        reason=reason,
    )
    return Proposal(action, sources, new, old, reason)
