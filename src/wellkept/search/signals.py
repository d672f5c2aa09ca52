"""The reasons an item can rank high. Each gives one number for each candidate."""

# NumPy types the result of most arithmetic as Any.
# mypy: disable-error-code="no-any-return"

from collections.abc import Callable

import numpy as np

from wellkept.models.embedders import unit
from wellkept.search import traits
from wellkept.search.candidates import Candidates
from wellkept.search.scan import Flags, Scores

Signal = Callable[[Candidates], Scores | Flags]


def meaning(found: Candidates) -> Scores:
    """The passage as a whole resembles the query, in what sets it apart from the others."""
    asked = found.query.vector
    if found.query.word_vectors is not None:  # lean towards the rare words
        asked = unit(asked + unit(found.weights @ found.query.word_vectors[found.scan.words]))
    likeness = np.vecdot(found.centred(found.vectors), found.centred(asked))
    return np.where(found.owed, found.cosines, likeness)


def words(found: Candidates) -> Scores:
    """It has words close to the query's. A near match counts for most of an exact one."""
    return (1 - (1 - found.matches) ** 2) @ found.weights


def keywords(found: Candidates) -> Scores:
    """It has the query's very words (BM25)."""
    return found.scan.bm25[found.passages] / 10


def earlier_turns(found: Candidates) -> Scores:
    """The two turns before it supply words that it lacks."""
    own, before = found.matches, found.before
    return (np.maximum.reduce([own, own[before], own[before[before]]]) - own) @ found.weights


def reply(found: Candidates) -> Scores:
    """It answers a question that resembles the query."""
    asked = found.has(traits.QUESTION)[found.before] & (found.before != np.arange(len(found.rows)))
    fit = found.cosines + found.closeness
    return asked * np.maximum(fit[found.before] - 0.6 * fit.max(), 0)


def episode(found: Candidates) -> Scores:
    """Some exchange in its thread, or for other kinds some item of its day, has the words."""
    best = np.zeros(len(found.rows))
    np.maximum.at(best, found.episodes, found.closeness + earlier_turns(found))
    best = best[found.episodes]
    # Items of one day have less to do with each other than the turns of one thread.
    return np.where(found.are("message"), best, (best + found.closeness) / 2)


def subject(found: Candidates) -> Flags:
    """It was said by the person whom the query names, or it begins with that name."""
    return (found["subject"] == found.scan.subject) & (found.scan.subject != 0)


def date(found: Candidates) -> Scores:
    """It is dated in or soon after a period that the query names."""
    return found.nearness


def tells_when(found: Candidates) -> Scores:
    """The query asks when, and it mentions a time."""
    return found.on_topic * found.has(traits.TIME) * found.query.asks_when


def tells_name(found: Candidates) -> Scores:
    """The query asks who, where or which, and it mentions a name."""
    return found.on_topic * found.has(traits.NAME) * found.query.asks_name


def standing(found: Candidates) -> Scores:
    """The query asks for help, and it is the user's standing instruction or preference."""
    stated = found.has(traits.STANDING) & ~found["by_assistant"]
    return found.on_topic * stated * found.query.asks_advice


def role(found: Candidates) -> Scores:
    """The assistant's turns rise when the query asks what it said, and else yield to the user's."""
    return found["by_assistant"] * found.query.assistant_wanted


def statement(found: Candidates) -> Scores:
    """A user's turn loses a little if it asks a question, or says nothing about its speaker."""
    faults = ~found.has(traits.FIRST_PERSON) + 0.5 * found.has(traits.QUESTION)
    return -faults * (found.are("message") & ~found["by_assistant"])


def brevity(found: Candidates) -> Scores:
    """Long text matches many queries by chance."""
    return -np.log(np.clip(found["length"] / 30, 1, 10))


def importance(found: Candidates) -> Scores:
    """It was given more, or less, than the usual importance."""
    return found["importance"] - 0.5


def period(found: Candidates) -> Scores:
    """The query is little more than a date, and it is of that period. The log comes first."""
    return found.query.only_a_date * (found.nearness == 1) * np.where(found.are("log"), 1, 0.5)


def identifier(found: Candidates) -> Scores:
    """It has an identifier from the query, letter for letter. A common one counts less."""
    held = np.zeros(len(found.rows))
    for rows in found.scan.identified:
        held += np.isin(found.rows, rows) * min(1, 10 / len(rows))
    return held


def exact(found: Candidates) -> Flags:
    """Its text is the query."""
    return (found.rows[:, None] == found.scan.exact).any(axis=1)


def newer(found: Candidates, scores: Scores) -> Scores:
    """What lifts a fact just above an older one that answers the same question another way."""
    lifted = scores.copy()
    facts = np.flatnonzero(found.are("fact"))
    if len(facts) < 2 or found.query.times:
        return lifted - scores
    facts = np.sort(facts[np.argsort(-scores[facts], kind="stable")[:8]])
    facts = facts[np.argsort(found["at"][facts], kind="stable")]
    vectors, holds, fit = found.vectors[facts], found.holds[facts], found.cosines[facts]
    # In each of these, the row is the newer fact and the column the older.
    alike = vectors @ vectors.T
    as_apt = fit[:, None] / np.maximum(fit, 1e-9)
    same_words = (holds[:, None] >= holds).all(axis=2)
    same_start = found["subject"][facts][:, None] == found["subject"][facts]
    says_so = found.has(traits.CHANGE)[facts][:, None]
    rivals = same_words & (alike > np.where(same_start, 0.4, 0.55)) & (as_apt > 0.75)
    rivals |= says_so & (alike > 0.33) & (as_apt > 0.65)
    # Longer facts can be alike and yet both true, so they must be nearly the same.
    short, distinct = found["length"][facts] <= 8, found.centred(vectors)
    rivals &= (short[:, None] & short) | (distinct @ distinct.T > 0.7)
    for new, old in np.argwhere(np.tril(rivals, -1)).tolist():
        lifted[facts[new]] = max(lifted[facts[new]], lifted[facts[old]] + 0.01)
    return lifted - scores


def describe_signal(name: str) -> str:
    """One sentence about a key of `Hit.signals`."""
    return (globals()[name].__doc__ or "").partition("\n")[0]


# From `python -m benchmarks.fit`, which holds `meaning` and `role` at these values.
FITTED: dict[Signal, float] = {
    meaning: 3.0,
    words: 6.0,
    keywords: 0.8,
    earlier_turns: 4.6,
    reply: 1.9,
    episode: 6.9,
    subject: 1.8,
    date: 5.3,
    tells_when: 1.9,
    tells_name: 1.5,
    standing: 2.8,
    role: 1.2,
    statement: 0.6,
    brevity: 1.0,
}
# These keep promises that the benchmarks do not test, and have the last word over `newer`.
FIXED: dict[Signal, float] = {importance: 3, period: 40, identifier: 25, exact: 100}
