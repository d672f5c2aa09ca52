"""Decides what a new statement does to the facts already kept: repeat, replace or end them.

Ending the wrong fact is the worst mistake here. So a retraction that may or may not be about a
fact, or that takes back only part of it, is kept beside it, and the reader sees both with dates.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from wellkept.core.promotion.classifier import KEPT, classify
from wellkept.core.promotion.statements import Statement, subject
from wellkept.models.embedders import Embedder, encode
from wellkept.search import text

CORRECTION = "correction"  # the kind of a retraction that is kept as a fact
KINDS = (*KEPT, CORRECTION)
ONE_AT_A_TIME = ("name", "pronouns", "language")
# Cosines between two statements
RELATED = 0.5
SAME = 0.7

_LIST_BREAK = re.compile(r"\s*(?:[,/&、和]|\b(?:and|or|und|y|et|e|и)\b)[\s,]*(?:and|or)?\s*")


@dataclass(frozen=True, slots=True)
class Known:
    """A current fact. It has a `kind` only if it was promoted with no model."""

    id: int
    text: str
    kind: str | None


@dataclass(frozen=True, slots=True)
class Effect:
    """Whether to store a statement, the facts that it ends, and the one that it only repeats.

    `corrects` holds the facts on whose account a retraction is stored.
    """

    store: bool
    ends: tuple[Known, ...] = ()
    repeats: Known | None = None
    corrects: tuple[Known, ...] = ()


def effect(new: Statement, known: Sequence[Known], embedder: Embedder) -> Effect:
    """Return what a statement does to the known facts."""
    if new.kind == "ends":
        return _retraction(new, known, embedder)
    about = subject(new.text)
    # What was taken back and is now said again has to be stored, so that it is the later.
    ends = [fact for fact in known if fact.kind == CORRECTION and about & subject(fact.text)]
    alike = [fact for fact in known if fact.kind == new.kind]
    if new.kind in ONE_AT_A_TIME:
        outdated = alike
        repeated = [fact for fact in alike if about and about == subject(fact.text)]
    elif new.corrects:
        outdated, repeated = list(_retraction(new, alike, embedder).ends), []
    else:
        # "Stop calling me Captain" is an instruction that ends a name.
        rivals = (fact for fact in known if fact.kind in (new.kind, *ONE_AT_A_TIME))
        same = [fact for fact in rivals if about and about == subject(fact.text)]
        outdated = [f for f, cosine in _cosines(new, same, embedder).items() if cosine >= SAME]
        # Two instructions with the same terms may differ by a "not", so the later one stands.
        needs = outdated if new.kind == "health" else []
        repeated = [fact for fact in needs if _terms(new.text) <= _terms(fact.text)]
    if repeated and not ends:
        return Effect(store=False, repeats=repeated[0])
    return Effect(store=True, ends=(*ends, *outdated))


def _retraction(new: Statement, known: Sequence[Known], embedder: Embedder) -> Effect:
    """End the facts that a retraction names or, failing that, weigh those that it resembles."""
    about = subject(new.text)
    # Embedding is the cost, so a fact from elsewhere must at least share a word.
    candidates = [
        fact
        for fact in known
        if fact.kind in KEPT or (fact.kind is None and about & subject(fact.text))
    ]
    cosines = _cosines(new, candidates, embedder)
    closest = sorted(candidates, key=cosines.__getitem__, reverse=True)
    related = [fact for fact in closest if cosines[fact] >= RELATED]
    if not about:  # "I don't have that allergy any more"
        sure = len(related) == 1 and not _says_more(related[0], frozenset(), embedder)
        return Effect(store=False, ends=tuple(related) if sure else ())
    named = [
        fact
        for fact in closest
        if fact.kind and _names(new, fact) and (fact.kind != "health" or fact in related)
    ]
    if not named:
        return _unnamed(new, related, embedder)
    # An allergy may have been told twice in different words. Instructions are less alike.
    best, *rest = (fact for fact in named if fact.kind == named[0].kind)
    meant = [best, *(f for f in rest if f.kind == "health" or subject(f.text) <= about)]
    partly = tuple(fact for fact in meant if _says_more(fact, about, embedder))
    whole = tuple(fact for fact in meant if fact not in partly)
    return Effect(store=bool(partly), ends=whole, corrects=partly)


def _unnamed(new: Statement, related: list[Known], embedder: Embedder) -> Effect:
    """What a retraction does to the facts that it resembles and does not name."""
    about, framing = subject(new.text), _terms(new.text) - subject(new.text)
    # "Not allergic to cats" is worded like "allergic to dogs", and is about something else.
    doubted = [
        fact
        for fact in related
        if fact.kind != "note" and (about & _terms(fact.text) or not framing & _terms(fact.text))
    ]
    for fact in (fact for fact in doubted if fact.kind == "health"):
        habit = classify(fact.text, embedder).has("habit")
        if habit and not _says_more(fact, frozenset(), embedder):
            # "I eat meat again" takes the place of "I'm vegetarian".
            return Effect(store=True, ends=(fact,), corrects=(fact,))
    return Effect(store=bool(doubted), corrects=tuple(doubted))


def _names(new: Statement, fact: Known) -> bool:
    """Whether a retraction names what a fact is about."""
    phrases, about = _phrases(new.text), subject(fact.text)
    if fact.kind == "health":  # "pine nuts" does not name "tree nuts"
        return any(phrase <= about for phrase in phrases)
    if fact.kind == "note":  # what it opens with: "my locker", in "my locker is by the gym"
        about = next(iter(_phrases(fact.text)), frozenset())
    shared = about & subject(new.text)
    return bool(shared) and 2 * len(shared) >= min(len(about), len(subject(new.text)))


def _phrases(statement: str) -> list[frozenset[int]]:
    """Each run of subject words that only spaces part."""
    about, runs, end = subject(statement), list[set[int]](), None
    for word in text.words(statement):
        if word.term in about:
            if end is None or statement[end : word.start].strip(" -"):
                runs.append(set())
            runs[-1].add(word.term)
            end = word.end
    return [frozenset(run) for run in runs]


def _says_more(fact: Known, retracted: frozenset[int], embedder: Embedder) -> bool:
    """Whether a fact lists several things, as in "nuts and eggs", and one is not retracted."""
    members = [
        about
        for part in _LIST_BREAK.split(fact.text)
        if (about := subject(part))
        if text.term_of(part.split()[0].strip(".!")) in about
        or len(part.split()) <= 2
        or classify(part, embedder).label in KEPT  # and so is no mere remark on the rest
    ]
    return len(members) > 1 and any(about.isdisjoint(retracted) for about in members)


def _terms(statement: str) -> set[int]:
    return {word.term for word in text.words(statement)}


def _cosines(new: Statement, facts: list[Known], embedder: Embedder) -> dict[Known, float]:
    if not facts:
        return {}
    first, *others = encode(embedder, [new.text, *(fact.text for fact in facts)])
    return {f: float(first.vector @ e.vector) for f, e in zip(facts, others, strict=True)}
