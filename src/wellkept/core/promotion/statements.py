"""Finds the statements worth keeping in a user's message, with no language model.

The classifier judges one sentence. This module adds what a sentence alone cannot show: whether it
stands in a quotation, in pasted text, or under a supposition.
"""

import re
from dataclasses import dataclass, replace

from wellkept.core.promotion.classifier import KEPT, Reading, classify, framing_terms
from wellkept.models.embedders import Embedder
from wellkept.search import text
from wellkept.text import sentences

SURE = 0.7
MESSAGE_CHARS = 12_000
SENTENCE_CHARS = 400
MOST_SENTENCES = 24  # a longer message is mostly pasted matter, and only its two ends are read
END_SENTENCES = 3
ABOUT_THE_USER = ("health", "name", "pronouns")
# Any other line that ends in a colon is taken to introduce pasted text.
HEADINGS = ("own", "pointer", *KEPT)

_SET_OFF = re.compile(
    r"""
      (```|~~~|\"\"\") .*? (?: \1 | \Z )
    | ^ [ ]* (?: > | \# | // | \| ) [^\n]*
    | < ([A-Za-z][\w-]*) [^<>\n]{0,200} > .{0,5000}? </ \2 >
    | ^ -{3,} $ .*? (?: ^ -{3,} $ | \Z )
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_GAP = "\ufffc"  # stands where something set off was
_QUOTATION = re.compile(r"(?<![\w\"])[\"“„«「][^\"“”«»「」]*(?:[\"”“»」]|\Z)")
_BULLET = re.compile(r"\A(?:[-*•]|\d{1,2}[.)])\s+")
_SPEAKER = re.compile(r"^\W{0,3}\w[\w .]{0,20}: \S", re.MULTILINE)
_CLAUSE_BREAK = re.compile(r"(?:[,;]| [-–—]+)\s+(?:(?:and|so|but)\s+)?|\s(?:and|so|but)\s+")


@dataclass(frozen=True, slots=True)
class Statement:
    """Some of the user's words. `kind` is one of the classifier's KEPT, or "ends" or "undo".

    `earlier` says that the words are from the message before.
    """

    text: str
    kind: str
    corrects: bool = False
    personal: bool = False
    earlier: bool = False


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    reading: Reading

    def does(self, *labels: str) -> bool:
        return self.reading.chance(*labels) >= SURE


def find(message: str, previous: str, embedder: Embedder) -> list[Statement]:
    """Return the statements that the user makes in their own voice, in order.

    `previous` is the user's message before, which may introduce this one or be pointed at by it.
    """
    earlier = _sentences(previous)
    lead = None
    if 0 < len(earlier) <= 2 and _GAP not in earlier:
        lead = Sentence(earlier[-1], classify(earlier[-1], embedder))
        if lead.does("paste"):
            return []
    said = _own_sentences(message, embedder)
    found: list[Statement] = []
    in_task, listing = False, bool(lead and lead.does("pointer") and lead.text.endswith(":"))
    for before, sentence in zip([None, *said], said, strict=False):
        in_task |= sentence.reading.label == "task"
        if sentence.does("undo"):
            found = _without(found, before) if before else [Statement(sentence.text, "undo")]
        elif sentence.does("pointer"):
            if sentence.text.endswith(":") or (before is None and len(said) > 1):
                listing = True
            elif before and found == _without(found, before):
                found += _note(before)
            elif before is None and lead and lead.does("other"):
                found += [replace(note, earlier=True) for note in _note(lead)]
        else:
            for each in _statements(sentence, embedder) or (_note(sentence) if listing else []):
                if each.kind == "health" and not subject(each.text):  # "No egg. I'm allergic."
                    found += [replace(each, text=f"{before.text} {each.text}")] if before else []
                elif not (in_task and each.kind in ("instruction", "language")):
                    found.append(each)
    return found


def role_play(message: str, embedder: Embedder) -> bool | None:
    """Return True if the message starts role-play, False if it ends it, and None if neither."""
    for sentence in reversed(_sentences(message)):
        reading = classify(sentence, embedder)
        if reading.chance("play") >= SURE or (reading.label == "own" and sentence[-1] != ":"):
            return reading.label == "play"
    return None


def subject(statement: str) -> frozenset[int]:
    """Return the terms that say what a statement is about: "peanut", but not "allergic"."""
    return frozenset(word.term for word in text.words(statement)) - framing_terms()


def _own_sentences(message: str, embedder: Embedder) -> list[Sentence]:
    """The sentences up to the first that introduces something which the user does not assert."""
    said, own = _sentences(message), list[Sentence]()
    for sentence, following in zip(said, [*said[1:], None], strict=False):
        if sentence == _GAP:
            continue
        reading = classify(sentence, embedder)
        lead, colon, _ = sentence.partition(": ")
        labels = {reading.label, classify(f"{lead}:", embedder).label if colon else None}
        if "pasted" in labels or ("paste" in labels and own and not (colon or following)):
            own.clear()
        if "paste" in labels or (sentence.endswith(":") and reading.label not in HEADINGS):
            if following != _GAP:
                break
        elif labels & {"suppose", "play"}:
            break
        else:
            own.append(Sentence(sentence, reading))
    return own


def _sentences(message: str) -> list[str]:
    """The sentences of a message, with a gap for each piece of code, markup or quotation."""
    plain = _SET_OFF.sub(f"\n{_GAP}\n", message[:MESSAGE_CHARS])
    spans = sentences.spans(plain)
    if len(spans) > MOST_SENTENCES:
        whole = len(message) <= MESSAGE_CHARS
        spans = spans[:END_SENTENCES] + (spans[-END_SENTENCES:] if whole else [])
    quoted = [match.span() for match in _QUOTATION.finditer(plain)]
    dialogue = [match.start() for match in _SPEAKER.finditer(plain)]
    if len(dialogue) > 1:
        quoted.append((dialogue[0], len(plain)))
    return [
        _GAP
        if end - start > SENTENCE_CHARS or any(left <= start < right for left, right in quoted)
        else _BULLET.sub("", plain[start:end].strip())
        for start, end in spans
    ]


def _statements(sentence: Sentence, embedder: Embedder) -> list[Statement]:
    """What a sentence states, less any request that it also makes."""
    reading = sentence.reading
    if reading.chance("ends") > 0.5:  # it does nothing unless it also matches a fact
        return [Statement(sentence.text, "ends")]
    if not sentence.does(*KEPT) or sentence.text.endswith(":"):
        return []
    for cut in _CLAUSE_BREAK.finditer(sentence.text):
        halves = sentence.text[: cut.start()], sentence.text[cut.end() :]
        left, right = (Sentence(half, classify(half, embedder)) for half in halves)
        if _stands_alone(left, right):
            return _statements(left, embedder) + _statements(right, embedder)
    kind = max(KEPT, key=reading.chance)
    personal = kind != "note" and (kind != "instruction" or not reading.has("work"))
    return [Statement(sentence.text, kind, reading.has("corrects"), personal)]


def _stands_alone(left: Sentence, right: Sentence) -> bool:
    """Whether two halves of a sentence do different things, and each is whole without the other."""
    first, second = left.reading.label, right.reading.label
    if first == second or not (first in (*ABOUT_THE_USER, "request") or second in ABOUT_THE_USER):
        return False  # the rest of an instruction or a note may read like a request
    return all(
        half.does("request") or (half.does(*KEPT) and subject(half.text)) for half in (left, right)
    )


def _note(sentence: Sentence) -> list[Statement]:
    """A sentence that the user asked to have remembered, unless it is a question or a request."""
    if sentence.text.endswith(("?", ":")) or sentence.does("request") or not subject(sentence.text):
        return []
    return [Statement(sentence.text, "note")]


def _without(found: list[Statement], sentence: Sentence) -> list[Statement]:
    return [statement for statement in found if statement.text not in sentence.text]
