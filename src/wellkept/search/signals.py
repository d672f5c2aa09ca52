"""The reasons an item can rank high. Each gives one number for each candidate."""

# NumPy types the result of most arithmetic as Any.
# mypy: disable-error-code="no-any-return"

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from wellkept.errors import InvalidInput
from wellkept.models.embedders import unit
from wellkept.search import traits
from wellkept.search.candidates import Candidates
from wellkept.search.query import Query
from wellkept.search.replacements import Texts, replacements
from wellkept.search.scan import Flags, Scores

Signal = Callable[[Candidates], Scores | Flags | None]
"""None stands for all zeros, where a signal has no bearing on the query."""


def meaning(found: Candidates) -> Scores:
    """The passage as a whole resembles the query, in what sets it apart from the others."""
    asked = found.query.vector
    if found.query.word_vectors is not None:  # lean towards the rare words
        asked = unit(asked + unit(found.weights @ found.query.word_vectors[found.scan.words]))
    return found.likeness(asked)


def need(found: Candidates) -> Scores:
    """It is the kind of statement that a remark or a request calls for, whatever its words."""
    return found.likeness(found.query.needed)


def words(found: Candidates) -> Scores:
    """It has words close to the query's. A near match counts for most of an exact one."""
    return found.weighted(1 - (1 - found.matches) ** 2)


def keywords(found: Candidates) -> Scores:
    """It has the query's very words (BM25)."""
    return found.scan.bm25[found.passages] / 10


def earlier_turns(found: Candidates) -> Scores:
    """The turns shortly before it supply words that it lacks."""
    return _borrowed(found, found.in_context[0])


def nearby_turns(found: Candidates) -> Scores:
    """The turns on either side of it supply words that it lacks."""
    return _borrowed(found, found.in_context[1])


def _borrowed(found: Candidates, in_context: Scores) -> Scores:
    """One word cannot be spread over two turns, so the turn that has it must stay ahead."""
    return np.maximum(in_context - found.closeness, 0) * min(found.words_asked / 2, 1)


def reply(found: Candidates) -> Scores:
    """It answers a question that resembles the query."""
    bursts = found.scan.corpus.turns.burst[found.rows]
    asks = found.has(traits.QUESTION) * np.maximum(found.fit - 0.6 * found.fit.max(), 0)
    questions = np.flatnonzero(asks)
    answers = (bursts[:, None] == bursts[questions] + 1) | (found.before[:, None] == questions)
    answers[questions, np.arange(len(questions))] = False
    return (answers * asks[questions]).max(axis=1, initial=0)


def episode(found: Candidates) -> Scores | None:
    """Its thread has the query's words on that day. The more the query says, the more it counts.

    What answers a list, or a question of a word or two, is mostly spread over many occasions.
    """
    if found.query.asks_several:
        return None
    # Items of one day have less to do with each other than the turns of one thread.
    best = np.where(
        found.are("message"), found.best_of_episode, (found.best_of_episode + found.closeness) / 2
    )
    return best * math.log(found.words_asked)


def subject(found: Candidates) -> Flags | None:
    """It was said by a person whom the query names, or it begins with that name."""
    if not found.scan.subjects:
        return None
    return (found["subject"][:, None] == found.scan.subjects).any(axis=1)


def date(found: Candidates) -> Scores | None:
    """It is dated in or soon after a period that the query names."""
    return found.nearness if found.scan.periods else None


def standing(found: Candidates) -> Flags:
    """The query asks for help, and it tells of the user's rule, preference or restriction."""
    return found.has(traits.STANDING) & ~found["by_assistant"]


def role(found: Candidates) -> Scores:
    """The assistant's turns rise when the query asks what it said, and else yield to the user's."""
    return found["by_assistant"] * found.query.assistant_wanted


def statement(found: Candidates) -> Scores:
    """A user's turn loses a little if it asks a question, or says nothing about its speaker."""
    faults = ~found.has(traits.FIRST_PERSON) + 0.5 * found.has(traits.QUESTION)
    return -faults * found.from_user


def detail(found: Candidates) -> Scores:
    """A user's turn gains if it gives a name, a time or an event, and loses if it is very short."""
    return found["detail"]


def brevity(found: Candidates) -> Scores:
    """Long text matches many queries by chance."""
    return -np.log(np.clip(found["length"] / 30, 1, 10))


def importance(found: Candidates) -> Scores:
    """It was given more, or less, than the usual importance."""
    return found["importance"] - 0.5


def period(found: Candidates) -> Scores | None:
    """The query is little more than a date, and it is of that period. The log comes first."""
    if not found.query.only_a_date:
        return None
    return (found.nearness == 1) * np.where(found.are("log"), 1, 0.5)


def identifier(found: Candidates) -> Scores | None:
    """It has an identifier from the query, letter for letter. A common one counts less."""
    held = [np.isin(found.rows, rows) * min(1, 10 / len(rows)) for rows in found.scan.identified]
    return np.sum(held, axis=0) if held else None


def name_parts(found: Candidates) -> Scores | None:
    """It has the query's words run together, as parseShipmentManifest has "shipment manifest"."""
    held = [np.isin(found.passages, rows) for rows in found.scan.coupled]
    return np.sum(held, axis=0) / max(len(found.scan.words) - 1, 1) if held else None


def exact(found: Candidates) -> Flags | None:
    """Its text is the query."""
    return (found.rows[:, None] == found.scan.exact).any(axis=1) if len(found.scan.exact) else None


def newer(found: Candidates, scores: Scores, texts: Texts) -> Scores:
    """What lifts a fact just above an older one that answers the same question another way."""
    lifted = scores.copy()
    facts = np.flatnonzero(found.are("fact"))
    if len(facts) > 1 and not found.query.times:
        for new, old in replacements(
            found, facts[np.argsort(-scores[facts], kind="stable")], texts
        ):
            lifted[new] = max(lifted[new], lifted[old] + 0.01)
    return lifted - scores


def describe_signal(name: str) -> str:
    """One sentence about a key of `Hit.signals`."""
    if not isinstance(name, str) or name not in BY_NAME:
        raise InvalidInput(f"There is no signal {name!r}. The signals are {', '.join(BY_NAME)}.")
    return (BY_NAME[name].__doc__ or "").partition("\n")[0]


class Weights(NamedTuple):
    """What a signal counts for in each kind of query. A query is some of each."""

    question: float
    request: float
    remark: float


# From `python -m benchmarks.fit`. Requests and remarks have few examples, so theirs are kept
# nearer to a question's than the fit would have them.
FITTED: dict[Signal, Weights] = {
    meaning: Weights(3.5, 3.5, 7),
    need: Weights(0, 3, 10),
    words: Weights(9.8, 12, 2),
    keywords: Weights(0.7, 0.7, 0.3),
    earlier_turns: Weights(4.9, 4.9, 0),
    nearby_turns: Weights(6.3, 3, 0),
    reply: Weights(1.9, 1.9, 0),
    episode: Weights(4.0, 2, 0),
    subject: Weights(1.9, 0, 0),
    date: Weights(5.7, 5.7, 1),
    standing: Weights(0, 3, 0.6),
    role: Weights(1.2, 1.2, 1.2),
    statement: Weights(0.4, 0.2, 3),
    detail: Weights(0.5, 0.5, 0),
    brevity: Weights(1.1, 1.1, 2),
}
# The same with `--embedder multilingual`. Requests and remarks lie halfway to the weights above.
FITTED_MULTILINGUAL: dict[Signal, Weights] = {
    meaning: Weights(3.5, 3.5, 7),
    need: Weights(0, 3, 9.4),
    words: Weights(8.9, 12.2, 1),
    keywords: Weights(0.6, 1, 0.15),
    earlier_turns: Weights(5.3, 2.5, 0),
    nearby_turns: Weights(5.2, 8.1, 0),
    reply: Weights(2.7, 1, 0),
    episode: Weights(4.4, 1, 0),
    subject: Weights(2.2, 0, 0),
    date: Weights(5.8, 2.9, 1),
    standing: Weights(0, 3.2, 0.55),
    role: Weights(1.2, 1.2, 1.2),
    statement: Weights(0.3, 0.4, 3.9),
    detail: Weights(0.8, 0.25, 0),
    brevity: Weights(1.1, 1.1, 2),
}
# These keep promises that the benchmarks do not test, and have the last word over `newer`.
FIXED: dict[Signal, float] = {
    importance: 3,
    period: 40,
    identifier: 25,
    name_parts: 6,
    exact: 100,
}
BY_NAME = {signal.__name__: signal for signal in (*FITTED, newer, *FIXED)}


def fitted_for(query: Query) -> dict[Signal, Weights]:
    return FITTED_MULTILINGUAL if query.is_multilingual else FITTED
