"""Keeps, in the user's own words, what must be known even when a request does not hint at it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from wellkept import secrets
from wellkept.core import facts, topics
from wellkept.core.engine import Scoped
from wellkept.core.promotion import changes, drafts, matching, periods, retractions, statements
from wellkept.core.promotion.changes import Change, Promotion, Proposal
from wellkept.core.promotion.matching import Effect, Known
from wellkept.core.promotion.statements import Line, Statement
from wellkept.core.threads import transcripts
from wellkept.errors import NotFound
from wellkept.records import Fact
from wellkept.search.labelling import Labeller
from wellkept.storage import links, threads
from wellkept.storage.stored import StoredItem, StoredThread
from wellkept.text import sentences, speech
from wellkept.text.reader import Text

BATCH = 200  # messages that are read at a time
CONTEXT = 6  # messages before one, in which "she" is looked for
RECENT, OPENING = 60, 6  # the messages in which the start of role-play is looked for
# The user's words stay in the scope where they were said, so that forgetting them reaches them all.
ELSEWHERE = "Taken back in another project."


@dataclass(frozen=True)
class Batch:
    """Some messages of a thread. Those before `start` are context, and `hidden` off the record."""

    thread: StoredThread
    messages: list[StoredItem]
    start: int
    hidden: set[int]

    def turns(self) -> Iterator[tuple[StoredItem, list[StoredItem]]]:
        """Yield each of the user's messages, with those shortly before it."""
        for at, message in enumerate(self.messages[self.start :], self.start):
            if _by_user(message):
                before = self.messages[max(at - CONTEXT, 0) : at]
                yield message, [each for each in before if each.id not in self.hidden]


@dataclass(frozen=True)
class Promoter:
    """Reads one thread. Its turns may also end personal facts of the scopes in `also`."""

    scoped: Scoped
    name: str
    also: Sequence[Scoped]
    chosen: frozenset[str]
    labeller: Labeller

    def steps(self) -> Iterator[Promotion]:
        while unread := self._batch():
            with suppress(threads.Stale):  # the batch is then read again
                yield self._promote_first(unread)

    def read_again(self) -> None:
        """Read the turns that an earlier reading with no model made nothing of."""
        after = 0
        while (batch := self._batch(after)) and after < batch.thread.scanned_to:
            with suppress(threads.Stale):
                for message, earlier in batch.turns():
                    if message.id <= batch.thread.scanned_to and not self._was_used(message):
                        self._promote(batch, message, earlier, bookmark={})
                after = batch.messages[-1].id

    def _batch(self, after: int | None = None) -> Batch | None:
        """Return the next messages that no model has read: after an id, or else the unread."""
        with self.scoped.read() as tx:
            if not (thread := threads.find(tx, self.name, self.scoped.now())) or thread.private:
                return None
            seen = max(thread.promoted_to, thread.scanned_to if after is None else after)
            if not (batch := list(islice(threads.messages(tx, thread.id, after=seen), BATCH))):
                return None
            back = threads.messages(tx, thread.id, before=seen + 1, back=True)
            earlier = list(islice(back, CONTEXT))[::-1] if any(map(_by_user, batch)) else []
            hidden = links.off_record_among(tx, [each.id for each in earlier + batch])
        return Batch(thread, earlier + batch, len(earlier), hidden)

    def _was_used(self, message: StoredItem) -> bool:
        """Whether a fact came of it or was ended by it, whatever has become of that fact since."""
        with self.scoped.read() as tx:
            return any(links.made_from(tx, [message.id], r) for r in (links.SOURCE, links.ENDING))

    def _promote_first(self, batch: Batch) -> Promotion:
        """Read up to the first message that changes something, since the next may take it back."""
        for message, earlier in batch.turns():
            done = self._promote(batch, message, earlier, {"scanned_to": message.id})
            if done is not None:
                return done
        return changes.commit(self.scoped, batch.thread, [], [], scanned_to=batch.messages[-1].id)

    def _promote(
        self, batch: Batch, message: StoredItem, earlier: list[StoredItem], bookmark: dict[str, int]
    ) -> Promotion | None:
        """Store what a message gives, with the bookmark. If it has nothing, return None."""
        if message.id in batch.hidden:
            done = retractions.carry_out(self.scoped, message, self.also, self.labeller)
            changes.commit(self.scoped, batch.thread, [], [], **bookmark)
            return done
        found = statements.find(_lines(message), _context(earlier, message), self.labeller)
        if not (found.statements or found.undoes) or self._in_role_play(batch.thread, message):
            return None
        safe = [each for each in found.statements if secrets.MASK not in each.text]
        rejected = ("add: It holds a credential.",) * sum(
            each.kept for each in found.statements if each not in safe
        )
        standing = matching.known(self.scoped, message.speaker)
        seen = {each.fact.id: each.fact for each in standing}
        proposals = [
            Proposal("retire", (message.id,), old=fact.id, reason=found.undoes)
            for fact in (_last_said(earlier, standing) if found.undoes else ())
        ]
        for statement in safe:
            proposals += self._proposals(statement, message, standing)
            ended = {each.old for each in proposals if each.action != "skip"}
            standing = [each for each in standing if each.fact.id not in ended]
        # First, because a failure here must leave the message unread.
        elsewhere = [c for other in self.also for c in self._end_elsewhere(other, message, safe)]
        touched = [seen[proposal.old] for proposal in proposals if proposal.old]
        stored = changes.commit(self.scoped, batch.thread, proposals, touched, **bookmark)
        return stored + Promotion(tuple(elsewhere), rejected)

    def _proposals(
        self, statement: Statement, message: StoredItem, standing: list[Known]
    ) -> Iterator[Proposal]:
        clock, context = self.scoped.clock, statement.context
        said = clock.local(message.at)
        start, end = periods.period(statement, said)
        if end and end <= clock.local(self.scoped.now()) and statement.topics[0] not in topics.OPEN:
            return  # what it displaced holds again by now
        lines = [statement.line, *([context] if context and context.by_user else [])]
        sources = tuple(sorted({message.id, *(line.message for line in lines)}))
        effect = matching.effect(statement, said, standing, self.labeller)
        if effect.repeats and start not in (said, effect.repeats.at):
            effect = Effect(store=True, ends=[effect.repeats])  # the same plan on another day
        if effect.repeats:
            yield Proposal("skip", sources, old=effect.repeats.id)
        ended = [old.id for old in effect.ends]
        if effect.store and self._may_keep(statement, message, standing):
            speaker = message.speaker and secrets.redact(message.speaker)
            # A correction must be shown wherever the fact that it corrects is.
            corrected = effect.doubts[0] if effect.doubts and not statement.kept else None
            topic = corrected and topics.of(corrected)
            new = drafts.draft(
                self.scoped.engine,
                f"{speaker}: {statement.text}" if speaker else statement.text,
                (topic,) if topic else statement.topics,
                said,
                (start, end),
                implied=statement.implied,
                tags=[topics.CORRECTION] * statement.is_ending,
                speaker=speaker,
            )
            old, doubts = ended.pop(0) if ended else None, tuple(f.id for f in effect.doubts)
            yield Proposal("replace" if old else "add", sources, new, old, doubts=doubts)
        for id in ended:
            yield Proposal("retire", (message.id,), old=id, reason=statement.line.text)

    def _may_keep(self, statement: Statement, message: StoredItem, standing: list[Known]) -> bool:
        """Whether its topics are all chosen, and no memory tool has stored it already."""
        if not self.chosen.issuperset((*statement.topics, *statement.implied)):
            return False
        with self.scoped.read() as tx:
            made = links.made_from(tx, [message.id], links.SOURCE)
        reader, text = self.labeller.reader, Text(statement.line.text)
        by_tool = (each.text for each in standing if each.fact.id in made)
        return all(reader.share(reader.subject(fact), text) < 0.6 for fact in by_tool)

    def _end_elsewhere(
        self, other: Scoped, message: StoredItem, found: list[Statement]
    ) -> Iterator[Change]:
        """Retire the personal facts of another scope that these statements outdate for good."""
        said = other.clock.local(message.at)
        lasting = [s for s in found if s.is_ending or not periods.period(s, said)[1]]
        known = matching.known(other, message.speaker) if lasting else []
        personal = [each for each in known if topics.PERSONAL in each.fact.tags]
        effects = (matching.effect(each, said, personal, self.labeller) for each in lasting)
        for id in sorted({old.id for effect in effects for old in effect.ends} if personal else ()):
            with suppress(NotFound):
                yield Change("retire", facts.retire(other, id, ELSEWHERE), (), reason=ELSEWHERE)

    def _in_role_play(self, thread: StoredThread, message: StoredItem) -> bool:
        """Whether role-play began in an earlier message and has not been ended."""
        with self.scoped.read() as tx:
            back = threads.messages(tx, thread.id, before=message.id, back=True)
            recent = list(islice(back, RECENT))
            before = recent[-1].id if len(recent) == RECENT else 0
            opening = list(islice(threads.messages(tx, thread.id, before=before), OPENING))
        if statements.role_play(_lines(message), self.labeller) is False:
            return False
        turns = filter(_by_user, [*recent, *reversed(opening)])
        states = (statements.role_play(_lines(each), self.labeller) for each in turns)
        return next((playing for playing in states if playing is not None), False)


def _lines(message: StoredItem) -> list[Line]:
    return [Line(text, message.id) for text in speech.own_sentences(transcripts.readable(message))]


def _context(earlier: list[StoredItem], message: StoredItem) -> list[Line]:
    """Return the speaker's last sentences, and the question that was then put to them, if any."""
    own = (each for each in earlier if _by_user(each) and each.speaker == message.speaker)
    lines = [line for each in own for line in _lines(each)]
    last = next((each for each in reversed(earlier) if each.text), None)
    if last and (last.role, last.speaker) != (message.role, message.speaker):
        ending = sentences.split(transcripts.readable(last)[-1_000:])[-2:]
        asked = [each for each in ending if sentences.is_question(each)]
        lines += [Line(each, last.id, by_user=False) for each in asked[-1:]]
    return lines


def _last_said(earlier: list[StoredItem], standing: list[Known]) -> list[Fact]:
    """Return the fact that was made from the last words of the user's previous message, if any."""
    last = [each for each in earlier if _by_user(each)][-1:]
    return [
        each.fact
        for message in last
        for each in standing
        if each.is_promoted and message.text.rstrip().endswith(sentences.split(each.text.text)[-1])
    ]


def _by_user(message: StoredItem) -> bool:
    return transcripts.is_typed(message) and bool(message.text)
