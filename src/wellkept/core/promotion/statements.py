"""Finds the statements worth keeping in a user's message, with no language model.

The reader judges one sentence. This module adds what a sentence alone cannot show: whether it
stands in pasted text or under a supposition, and what it leans on.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from wellkept.core.topics import BY_NAME, OPEN
from wellkept.search.labelling import Labeller
from wellkept.text import grammar, sentences, speech
from wellkept.text.reader import Reading
from wellkept.text.reader.labels import AKIN, TOPICS
from wellkept.text.speech import GAP
from wellkept.text.translation import in_english

# Probabilities. To miss a need is worse than to miss a taste, of which small talk is full.
KEPT, NEED_KEPT, TASTE_KEPT = 0.68, 0.58, 0.92
CERTAIN = 0.92  # where the reader was not trained for the embedder
HINTED = 0.2  # a sentence with so much of a need is read again, clause by clause
LEANS = ON_TOPIC = 0.4
SURE = 0.7
WORTH_EMBEDDING = 0.03
CONTEXT_CHARS = 200
MOST_CUTS = 6
STATING = ("tell", "rule", "note")
ANYONES = ("style", "rules", "conventions", "decisions", "things", "plans", "todo")
FRAMING = ("undo", "paste", "pasted", "play", "unplay", "suppose", "note")

_COLONS = (":", "：")
_ADDRESS = re.compile(r", [A-Z][a-z]+\W*$")
_EARLY_PRONOUN = re.compile(r"\W*(?:(?:I|i|we|We) \w+ )?(?i:she|he|her|him|they|them)\b")


@dataclass(frozen=True, slots=True)
class Line:
    """A sentence that was said, and the id of its message."""

    text: str
    message: int
    by_user: bool = True


@dataclass(frozen=True, slots=True)
class Statement:
    """Some of the user's words, after the sentence that they lean on, if any.

    One that is not `kept` may still end a fact. `implied` holds the topics of its context.
    """

    line: Line
    reading: Reading
    topics: tuple[str, ...]
    kept: bool = True
    context: Line | None = None
    implied: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        if not self.context:
            return self.line.text
        stop = "." * self.context.text[-1].isalnum()
        return f"{self.context.text}{stop} {self.line.text}"

    @property
    def kin(self) -> set[str]:
        """The topics of the facts that it may change: those that it may have, and their like."""
        own = {topic for topic in TOPICS if self.reading.chance(topic) >= HINTED}
        return own.union(self.topics, *(group for group in AKIN if group & own))

    @property
    def is_ending(self) -> bool:
        return self.reading.best("news") == "end"


@dataclass(frozen=True, slots=True)
class Findings:
    """`undoes` holds the words with which the message takes back the one before it."""

    statements: Sequence[Statement] = ()
    undoes: str | None = None


def find(message: list[Line], earlier: list[Line], labeller: Labeller) -> Findings:
    """Return what the user states in their own voice, in order.

    `earlier` holds the user's last sentences and then the assistant's question, if any.
    """
    previous = next((line for line in reversed(earlier) if line.by_user), None)
    lead = _read(previous.text, "", labeller) if previous and _is_short(previous, earlier) else None
    if lead and lead.chance("paste") >= 0.6:
        return Findings()
    said, found = _asserted(message, earlier, labeller), list[Statement]()
    listing = bool(lead and previous and _is_pointer(lead) and previous.text.endswith(_COLONS))
    for at, (line, reading) in enumerate(said):
        before = said[at - 1] if at else None
        if reading.chance("undo") >= 0.5:
            if not before:
                return Findings(undoes=line.text)
            found = [each for each in found if each.line.text not in before[0].text]
        elif _is_pointer(reading):
            if line.text.endswith(_COLONS) or (not before and len(said) > 1):
                listing = True
            elif meant := before or (previous and lead and (previous, lead)):
                found = [each for each in found if each.line.text not in meant[0].text]
                found += _noted(*meant)
        elif listing:
            found += _noted(line, reading)
        else:
            lines = [*earlier, *(each for each, _ in said[:at])]
            for statement in _statements(line, reading, labeller):
                found += _standing_alone(statement, lines, labeller)
    return Findings(found)


def role_play(message: list[Line], labeller: Labeller) -> bool | None:
    """Return True if the message starts role-play, False if it ends it, and None if neither."""
    for line in reversed(message):
        reading = labeller.read(line.text, if_=lambda rough: rough.chance("play", "unplay") > 0.05)
        if max(reading.chance("play"), reading.chance("unplay")) >= SURE:
            return reading.best("act") == "play"
    return None


def _read(sentence: str, before: str, labeller: Labeller) -> Reading:
    def may_matter(rough: Reading) -> bool:
        news = rough.chance("change", "end")
        return (
            max(rough.chance("kept", *TOPICS), rough.chance(*FRAMING) / 3, news / 3)
            > WORTH_EMBEDDING
        )

    return labeller.read(speech.unquoted(sentence), before * (before != GAP), if_=may_matter)


def _asserted(
    message: list[Line], earlier: list[Line], labeller: Labeller
) -> list[tuple[Line, Reading]]:
    """Read the sentences up to the first that introduces what the user does not assert."""
    own: list[tuple[Line, Reading]] = []
    texts = [earlier[-1].text if earlier else "", *(line.text for line in message), ""]
    for line, before, following in zip(message, texts, texts[2:], strict=False):
        if line.text == GAP:
            continue
        reading = _read(line.text, before, labeller)
        act = max(("paste", "pasted", "suppose", "play"), key=reading.chance)
        act = act if reading.chance(act) >= 0.5 else "own"
        is_heading = line.text.endswith(_COLONS)
        if act == "pasted" or (act == "paste" and not (":" in line.text or following)):
            own.clear()
        elif act == "paste" or (is_heading and reading.best("act") not in (*STATING, "filler")):
            if following != GAP:
                break
        elif act == "play" or (act == "suppose" and reading.chance(act) >= SURE):
            break
        else:
            own.append((line, reading))
    return own


def _statements(line: Line, reading: Reading, labeller: Labeller) -> list[Statement]:
    if line.text.endswith(_COLONS):
        return []
    kept = _is_kept(reading, labeller) and _is_worded_so(line.text, reading)
    if reading.chance("note") >= SURE:
        is_meant = kept or (labeller.knows_meanings and reading.chance("kept") >= 0.4)
        return list(_noted(line, reading)) if is_meant else []
    whole = Statement(line, reading, _topics(reading), kept)
    if parts := _parts(whole, labeller):
        return parts
    # A taste that is too faint to keep may still be the last word on one that was kept.
    is_news = reading.chance("change", "end") >= 0.5 or reading.chance("tastes") >= HINTED
    return [whole] if kept or (is_news and reading.chance(*STATING) >= 0.5) else []


def _is_worded_so(sentence: str, reading: Reading) -> bool:
    """Whether grammar agrees: a question mostly states nothing, and "yes, Ana!" names another."""
    if sentences.is_question(sentence):
        return reading.chance("tell") >= CERTAIN
    return reading.topics[0] != "name" or not _ADDRESS.search(sentence)


def _is_kept(reading: Reading, labeller: Labeller) -> bool:
    topic = BY_NAME[reading.topics[0]]
    least = NEED_KEPT if topic.personal else TASTE_KEPT if topic.name == "tastes" else KEPT
    # A sentence with several topics divides its chances among them, so they count together.
    worth = (reading.chance("kept") + min(reading.chance(*TOPICS), 1)) / 2
    # A need is somebody's, and a convention is not the world's.
    owners = ("me", "other", "project") if topic.name in ANYONES else ("me", "other")
    is_stated = min(reading.chance(*STATING), reading.chance(*owners)) >= 0.5
    is_stated &= reading.chance("kept") >= (0.3 if topic.personal else 0.5)
    is_stated &= reading.chance(topic.name) >= ON_TOPIC or reading.chance("kept") >= 0.97
    return is_stated and worth >= (least if labeller.knows_meanings else CERTAIN)


def _topics(reading: Reading) -> tuple[str, ...]:
    """Another person's needs are filed under that person."""
    first, *others = reading.topics
    akin = next((group for group in AKIN if first in group), set())
    topics = (first, *(t for t in others if t not in akin or reading.chance(t) >= SURE))
    if reading.best("about") == "other" and topics[0] not in OPEN:
        return ("people", *(topic for topic in topics if topic != "people"))
    return topics


def _noted(line: Line, reading: Reading) -> Iterator[Statement]:
    """Yield what the user asked to have remembered. Needs, rules and plans keep their topic."""
    if reading.chance("ask", "request", "filler") < SURE and not line.text.endswith(_COLONS):
        topics = _topics(reading)
        is_more = reading.chance(topics[0]) >= 0.5 and (
            BY_NAME[topics[0]].pinned or topics[0] in OPEN
        )
        yield Statement(line, reading, topics if is_more else ("notes",))


def _parts(whole: Statement, labeller: Labeller) -> list[Statement]:
    """Cut a sentence between clauses of different topics, and leave out a request in it.

    Each topic can then be replaced, shared or left out by itself. With no such cut, return nothing.
    """
    line, reading = whole.line, whole.reading
    is_need = any(BY_NAME[topic].personal and reading.chance(topic) >= HINTED for topic in TOPICS)
    has_several = whole.kept and (len(whole.topics) > 1 or reading.chance(whole.topics[0]) < SURE)
    if not (is_need or has_several) or reading.chance("tell", "ask", "request") < 0.5:
        return []
    for cut in grammar.clause_breaks(line.text)[:MOST_CUTS]:
        halves = [replace(line, text=t) for t in (line.text[: cut.start()], line.text[cut.end() :])]
        readings = [labeller.read(speech.unquoted(half.text) or "-") for half in halves]
        parts = [
            Statement(half, each, _topics(each))
            for half, each in zip(halves, readings, strict=True)
            if _is_kept(each, labeller)
            and each.chance("leans") < 0.3
            and grammar.has_several_words(half.text)
        ]
        requests = sum(each.chance("ask", "request") >= 0.8 for each in readings)
        found = [topic for part in parts for topic in part.topics]
        is_apart = len(found) == len(set(found)) and whole.topics[0] in found
        if len(parts) + requests == 2 and is_apart:
            return [each for part in parts for each in _parts(part, labeller) or [part]]
    return []


def _standing_alone(
    statement: Statement, earlier: list[Line], labeller: Labeller
) -> Iterator[Statement]:
    """Yield a statement with what it leans on, or nothing if that cannot be found."""
    has_pronoun = _EARLY_PRONOUN.match(in_english(statement.line.text))
    if statement.reading.chance("leans") < LEANS and not has_pronoun:
        yield statement
    elif labeller.knows_meanings and (context := _antecedent(statement, earlier, labeller)):
        reading = labeller.read(context.text)
        implied = _topics(reading) if context.by_user and reading.chance("kept") >= KEPT else ()
        yield replace(statement, context=context, implied=implied)
    elif statement.reading.best("news") != "begin":
        yield replace(statement, kept=False)


def _antecedent(statement: Statement, earlier: list[Line], labeller: Labeller) -> Line | None:
    """Return the last sentence that brings up a person, for "she"; or else simply the last."""
    usable = [line for line in earlier if line.text != GAP and len(line.text) <= CONTEXT_CHARS]
    if statement.reading.best("about") == "other":
        for line in reversed(usable):
            reading = labeller.read(line.text)
            about_someone = max(reading.chance("other"), reading.chance("people")) >= 0.3
            if line.by_user and about_someone and reading.chance("leans") < 0.5:
                return line
    if not usable or usable[-1] != earlier[-1]:
        return None
    if not usable[-1].by_user:  # what leads up to a question may repeat other facts
        clause = usable[-1].text.rpartition(", ")[2]
        is_whole = labeller.read(clause).chance("ask") >= SURE and not clause.startswith(
            ("or ", "and ")
        )
        return replace(usable[-1], text=clause) if is_whole and " " in clause else usable[-1]
    reading = labeller.read(usable[-1].text)
    is_vague = reading.chance("leans") >= 0.5 or reading.chance("filler") >= 0.5
    return None if is_vague else usable[-1]


def _is_pointer(reading: Reading) -> bool:
    """Whether a sentence asks for a neighbouring one to be kept: "remember that"."""
    return reading.chance("note") >= SURE and reading.chance("leans") > max(
        reading.chance("kept"), HINTED
    )


def _is_short(last: Line, earlier: list[Line]) -> bool:
    """Whether a sentence's message is short enough to be no more than an introduction."""
    own = [line.text for line in earlier if line.message == last.message]
    return len(own) <= 2 and GAP not in own
