"""Answers "what did we talk about?" with the digests of the conversations that are meant."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest

from wellkept.core import included
from wellkept.core.digest import building, turns
from wellkept.core.digest.picks import Pick
from wellkept.core.engine import Scoped
from wellkept.core.recall import search
from wellkept.core.recall.block import Block
from wellkept.core.recall.excerpts import Excerpt, Scored
from wellkept.core.recall.sources import Sources
from wellkept.search import text
from wellkept.search.filters import Filter
from wellkept.search.query import Query
from wellkept.storage import Transaction, items, prompts, threads
from wellkept.storage.stored import NEVER, StoredItem, to_micros
from wellkept.text.reader import Text, reader_for

MAYBE_ASKED, ASKED, PLAINLY_ASKED = 0.1, 0.5, 0.9  # probabilities
PAUSE = 6 * 3600 * 10**6  # after it, a thread holds another conversation
IN_A_PERIOD = 6  # conversations
PROMPTS_READ, CONVERSATIONS_READ = 5_000, 20
TOKENS = 400  # for one conversation
REQUEST_CHARS = 300
ALIKE = 0.3  # a cosine
SUBJECT_HITS = 10
DOUBT_ADDED = 2  # without a word of its frame, a request is so many times as doubtful


@dataclass(frozen=True)
class Recap:
    """The picks of each conversation. If it was asked for `by_subject`, the hits count too."""

    conversations: Sequence[Sequence[Pick]]
    by_subject: bool

    def quote(self, block: Block, sources: Sources, budget: int) -> None:
        """Take the conversations' picks in turn, so that each has its share."""
        room = (budget - block.used) // (3 if self.by_subject else 1)
        most = block.used + min(room, TOKENS * len(self.conversations))
        picks = [pick for row in zip_longest(*self.conversations) for pick in row if pick]
        allowed = {item.id for item in sources.fetch(list({p.said.message.id for p in picks}))}
        for pick in (pick for pick in picks if pick.said.message.id in allowed):
            said = pick.said
            excerpt = Excerpt(said.message, said.sentences, range(len(said.sentences)), None)
            block.quote([(excerpt, [*pick.at, *([] if pick.lead is None else [pick.lead])])], most)


def find(
    scoped: Scoped, request: str, query: Query | None, hits: Sequence[Scored], only: Filter
) -> Recap | None:
    """Return the conversations that a request asks about, or None if it asks for no recap."""
    if query is None or "message" not in only.kinds:
        return None
    if query.text != request:  # it was read together with the turns before it
        if _chance(request) < MAYBE_ASKED:
            return None
        query, hits = search.parse(scoped, request), []
    if query.reading.chance("recap") < ASKED:
        return None
    periods = list(chain.from_iterable(query.times))
    about = _on_its_subject(query, hits, periods)
    found = _newest(scoped, only, [], 1, about.item.id) if about else []
    if found and (periods or _chance(request) < PLAINLY_ASKED):
        return Recap(found, by_subject=True)
    if not periods:  # a subject may have been seen where there is none
        return Recap(found + _newest(scoped, only, [(-NEVER, NEVER)], 1), by_subject=bool(found))
    # People are a little out: a talk of eight days ago is "last week" on any day.
    wider = [(start - (end - start) // 3, end) for start, end in periods]
    found = _newest(scoped, only, periods, IN_A_PERIOD) or _newest(scoped, only, wider, 1)
    return Recap(found, by_subject=False)


def _on_its_subject(
    query: Query, hits: Sequence[Scored], periods: Sequence[tuple[int, int]]
) -> Scored | None:
    """Return the best hit that has a word of the request's subject, and is of its time.

    Those are the words without which it would still read much like a request for a recap.
    """
    asked = query.undated[:REQUEST_CHARS]
    least = 1 - DOUBT_ADDED * (1 - _chance(asked))
    words = text.words(asked)
    subject = {w.term for w in words if _chance(asked[: w.start] + asked[w.end :]) > least}
    for hit in [hit for hit in hits if hit.item.kind == "message"][:SUBJECT_HITS]:
        said, at = " ".join(hit.sentences[n] for n in hit.best), to_micros(hit.item.at)
        is_alike = hit.match.cosine >= ALIKE and any(w.term in subject for w in text.words(said))
        is_timely = not periods or any(start <= at < end for start, end in periods)
        if is_alike and is_timely and _chance(said) < ASKED:
            return hit
    return None


def _chance(request: str) -> float:
    """Return the chance, by its words alone, that a text asks for a recap."""
    return reader_for(None).read(Text(request[:REQUEST_CHARS])).chance("recap")


def _newest(
    scoped: Scoped, only: Filter, periods: list[tuple[int, int]], most: int, holding: int = 0
) -> list[list[Pick]]:
    """Return the picks of the last conversations in these periods, or of that with a message."""
    found: list[tuple[int, list[Pick]]] = []
    for _, part in included.of_same_person(scoped):
        with part.read() as tx:
            said = _prompts(tx, periods, only.as_of) if not holding else _given(tx, holding)
            found += islice(_conversations(part, tx, only, said), most)
    return [picks for _, picks in sorted(found, key=lambda each: -each[0])[:most]]


def _given(tx: Transaction, id: int) -> Iterator[tuple[StoredItem, int]]:
    """Yield the last message of the conversation that holds one."""
    for last in items.get(tx, [id]):
        for later in islice(threads.messages(tx, last.thread or 0, after=id), turns.LAST // 2):
            if later.at - last.at > PAUSE:
                break
            last = later
        yield last, -NEVER


def _prompts(
    tx: Transaction, periods: list[tuple[int, int]], latest: int
) -> Iterator[tuple[StoredItem, int]]:
    """Yield the person's prompts, the newest first, each with the start of its period."""
    for start, end in sorted(periods, key=lambda period: -period[1]):
        for prompt in islice(prompts.newest(tx, start, min(end, latest)), PROMPTS_READ):
            if turns.is_prompt(prompt) and turns.is_persons(prompt):
                yield prompt, start


def _conversations(
    scoped: Scoped, tx: Transaction, only: Filter, ends: Iterator[tuple[StoredItem, int]]
) -> Iterator[tuple[int, list[Pick]]]:
    """Yield the time and the picks of each conversation that ends at one of these messages.

    Those with nothing to tell are passed over, and so is the one that is going on.
    """
    now, seen = scoped.now(), set[int]()
    hidden = {*threads.expired(tx, now), *threads.private(tx)}
    new = (each for each in ends if each[0].id not in seen and each[0].thread not in hidden)
    for last, since in islice(new, CONVERSATIONS_READ):
        [thread] = threads.get(tx, [last.thread or 0])
        stored = turns.up_to(tx, thread.id, last.id, since, PAUSE)
        seen.update(message.id for message in stored)
        if thread.id == only.thread and now - last.at < PAUSE:
            continue
        picks = building.ranked(scoped, turns.quotable(tx, thread.name, stored))
        if picks and not only.exclude.issuperset(message.id for message in stored):
            yield last.at, picks
