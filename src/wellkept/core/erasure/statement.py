"""Finds the sentences of a text that repeat a statement or tell it.

Removing a sentence cannot be undone, so the rules here ask for strong evidence. A sentence that
only shares words with the statement is left for the caller to pick.
"""

import re
from collections.abc import Callable, Collection, Iterable, Sequence, Set
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from wellkept.search.text import Word, is_common, pairs, term_of, words
from wellkept.text import languages
from wellkept.text.detection import language_of
from wellkept.text.forms import caseless
from wellkept.text.languages import Language
from wellkept.text.lists import LINE_MARK
from wellkept.text.sentences import spans, split
from wellkept.text.translation import in_english, translate

Closeness = Callable[[str, Sequence[str]], Sequence[float]]
"""Gives the cosine between a statement and each of some sentences."""

SHORTEST_COPY = 5  # bytes. Anything shorter, like "yes" or "42", turns up everywhere by chance.
FEWEST_QUOTED = 3  # words that a statement needs before it is recognised inside a sentence
CLOSE_ENOUGH = 0.35  # for a sentence of a source: its share of the key words, plus its cosine
RESTATES = 1.0  # the same sum, for a message that is only likely to be a source
EMBEDDED = 3  # versions that the embedder compares with a source
SENTENCES_READ = 200  # of one text: as separate wordings, or by the embedder

_ASIDE = re.compile(r"\W*(?:(?:oh|and)\W+)*by the way\b", re.IGNORECASE)
_YOU = re.compile(r"\byour?\b", re.IGNORECASE)
_OPENING = re.compile(rf"\A(?:{LINE_MARK}\s|[\s*_`\"'“‘«「])+")
_CLOSING = " .!…。*_`\"'”’»」"
_BARE_LINE = re.compile(rf"\s*+(?:{LINE_MARK}\s*+)*+")


@dataclass(frozen=True)
class _Wording:
    """One way of putting a statement. `keys` are the terms that give it away."""

    text: str
    terms: frozenset[int]
    keys: frozenset[int]
    names: frozenset[int]

    @classmethod
    def of(cls, text: str) -> "_Wording":
        english = translate(text)
        # A fact may say "the user" for "I", or keep the words with which the user led into it.
        filler = _listed("filler", english.language)
        start = english.origin(lead.span())[1] if (lead := _ASIDE.match(english.text)) else 0
        found = [w for w in _words(text) if w.term not in filler and w.start >= start]
        own = frozenset(word.term for word in found)
        names = (w.term for w in found if text[w.start].isupper() and (w.start or len(found) == 1))
        # "Allergic to peanuts" gives nothing of "Allergic to kiwi" away.
        return cls(text, own, own - _listed("frame", english.language) or own, frozenset(names))

    def share(self, said: Set[int]) -> float:
        return len(self.keys & said) / len(self.keys)

    def shared_with(self, sentence: str, *, any_case: bool) -> set[int]:
        """Return its terms in a sentence. "Porto Alegre" is not "Porto", nor "apple" "Apple"."""
        found, shared = _words(sentence), set()
        for at, word in enumerate(found):
            if word.term in self.names:
                beside = (w for w in found[max(at - 1, 0) : at + 2] if w.term not in self.terms)
                if any(_are_one_name(sentence, word, other) for other in beside):
                    continue
                if sentence[word.start].islower() and not any_case:
                    continue
            shared.add(word.term)
        return shared & self.terms

    def is_mostly_in(self, shared: Set[int]) -> bool:
        if shared == self.terms:
            return len(shared) > 1
        return len(shared) >= 3 and 2 * len(shared) > len(self.terms)


class ForgottenText:
    """Something that is being forgotten, in the words of each of its versions."""

    def __init__(self, texts: Collection[str]) -> None:
        self.texts = {text.strip() for text in texts if text.strip()}
        parts = (part for text in self.texts for part in split(text)[:SENTENCES_READ])
        wordings = [_Wording.of(text) for text in sorted(self.texts)]
        wordings += [w for w in map(_Wording.of, sorted({*parts} - self.texts)) if len(w.keys) > 1]
        self._wordings = [wording for wording in wordings if wording.keys]
        self.keys = frozenset().union(*(wording.keys for wording in self._wordings))

    @cached_property
    def key_words(self) -> dict[str, int]:
        """The key words in lower case, each with its term."""
        found = ((text[w.start : w.end], w.term) for text in self.texts for w in _words(text))
        return {caseless(word): term for word, term in found if term in self.keys}

    def share(self, said: Set[int]) -> float:
        """Return the largest share of one wording's key words that is among these terms."""
        return max((wording.share(said) for wording in self._wordings), default=0.0)

    def may_be_in(self, sentence: str) -> bool:
        """Return whether a sentence has most of the key words. That is too little to remove it."""
        return any(
            wording.share(wording.shared_with(sentence, any_case=True)) > 0.5
            for wording in self._near(sentence)
        )

    def is_restated_in(self, text: str, closeness: Closeness | None) -> bool:
        """Return whether a sentence has most of the key words, or some and much the same sense."""
        sentences = split(text)[:SENTENCES_READ]
        if any(map(self.may_be_in, sentences)):
            return True
        for wording in [each for each in self._wordings if each.text in self.texts][:EMBEDDED]:
            shares = {s: share for s in sentences if (share := wording.share(terms(s)))}
            cosines = closeness(wording.text, [*shares]) if closeness and shares else ()
            if any(sum(pair) >= RESTATES for pair in zip(shares.values(), cosines, strict=False)):
                return True
        return False

    def in_source(self, text: str, closeness: Closeness | None = None) -> set[str]:
        """Return the sentences that tell it, in a message that it is known to come from."""
        said = {sentence: terms(sentence) for sentence in split(text)}
        if clear := [w for w in self._wordings if any(w.share(own) > 0.5 for own in said.values())]:
            return {sentence for each in clear for sentence in _sentences_for(each, said, None)}
        wholes = [wording for wording in self._wordings if wording.text in self.texts]
        wholes.sort(key=lambda wording: -max(map(wording.share, said.values()), default=0))
        return {s for each in wholes[:EMBEDDED] for s in _sentences_for(each, said, closeness)}

    def is_in_reply(self, sentence: str, given: Set[int], *, just_told: bool) -> bool:
        """Return whether a sentence tells it, in a reply by a model that knew it.

        `given` holds the terms that the model also had from elsewhere, such as the question.
        """
        said, addressed = terms(sentence), bool(_YOU.search(in_english(sentence)))
        for wording in self._near(sentence):
            shared = wording.shared_with(sentence, any_case=False)
            if shared == wording.terms and len(shared) > 1 and (addressed or shared - given):
                return True
            if wording.keys & shared <= given:
                continue
            is_answer = said <= shared | given and wording.share(shared | given) > 0.5
            is_echo = just_told and 2 * len(shared) >= len(said) and wording.share(shared) >= 0.5
            is_about_user = addressed and wording.share(shared) > 0.5
            if is_answer or is_echo or is_about_user or wording.is_mostly_in(shared):
                return True
        return False

    def _near(self, sentence: str) -> list[_Wording]:
        said = terms(sentence)
        return [wording for wording in self._wordings if not wording.keys.isdisjoint(said)]


class Copies:
    """Finds statements word for word, whatever their case, spacing and closing full stop."""

    def __init__(self, texts: Iterable[str]) -> None:
        wholes = set(filter(is_telling, texts))
        self.texts = sorted(wholes)
        self._runs = {tuple(filter(None, map(plain, split(text)))) for text in wholes}
        self._sizes = {len(run) for run in self._runs}
        quoted = (re.escape(plain(text)) for text in wholes if len(text.split()) >= FEWEST_QUOTED)
        self._quote = re.compile(rf"(?<!\w)(?<!\w )(?:{'|'.join(quoted) or '(?!)'})(?![\w+#]| \w)")

    def sentences(self, text: str, *, data: bool = False) -> set[str]:
        """Return the sentences that are one of the statements, alone or together.

        In `data`, such as a tool's result, labels and scores stand around a statement, and a
        value of one word is no statement.
        """
        parts = [(part, words) for part in split(text) if (words := plain(part))]
        plains = tuple(words for _, words in parts)
        found = {part for part, words in parts if data and self._quote.search(words)}
        for size in self._sizes:
            for at in range(len(parts) - size + 1):
                run = plains[at : at + size]
                if run in self._runs and not (data and run[0].isascii() and run[0].isalnum()):
                    found.update(part for part, _ in parts[at : at + size])
        return found


def picked(text: str, told: Sequence[ForgottenText], closeness: Closeness | None) -> set[str]:
    """Return the sentences that tell any of these, in a text that the caller says does.

    They are those with most of the key words or, failing that, the closest.
    """
    found = {s for s in split(text) if any(each.may_be_in(s) for each in told)}
    return found or set().union(*(each.in_source(text, closeness) for each in told))


def without(text: str, unwanted: Collection[str]) -> str:
    """Return the text without these sentences, and without any line that they leave bare."""
    if not unwanted:
        return text
    kept: list[str] = []
    after_gap = False  # the last line was dropped
    for line in text.split("\n"):
        left = _line_without(line, unwanted)
        if left != line and _BARE_LINE.fullmatch(left):
            after_gap = True
        elif line.strip() or not after_gap or (kept and kept[-1].strip()):
            kept.append(left)
            after_gap = False
    return "\n".join(kept).rstrip() if after_gap else "\n".join(kept)


def each_string(value: Any, change: Callable[[str], str]) -> Any:
    """Return a JSON value with a change made to each string in it."""
    if isinstance(value, list):
        return [each_string(each, change) for each in value]
    if isinstance(value, dict):
        return {key: each_string(each, change) for key, each in value.items()}
    return change(value) if isinstance(value, str) else value


def terms(text: str) -> set[int]:
    return {word.term for word in _words(text)}


def is_telling(text: str) -> bool:
    """Return whether a text is long enough to be hunted word for word."""
    return len(plain(text).encode()) >= SHORTEST_COPY


def plain(text: str) -> str:
    """Return a text in lower case, without its list marker, quotation marks and full stop."""
    words = " ".join(caseless(text).replace("’", "'").split())
    return _OPENING.sub("", f"{words} ").rstrip(_CLOSING)


def _line_without(line: str, unwanted: Collection[str]) -> str:
    if not (found := spans(line)):
        return line
    stops = [start for start, _ in found[1:]] + [found[-1][1]]  # each with the space after it
    placed = zip(found, stops, strict=True)
    kept = [line[start:stop] for (start, end), stop in placed if line[start:end] not in unwanted]
    return line[: found[0][0]] + "".join(kept).rstrip() + line[found[-1][1] :]


def _sentences_for(
    wording: _Wording, said: dict[str, set[int]], closeness: Closeness | None
) -> set[str]:
    """The sentence closest to a wording, and any other that repeats it or adds much of the rest."""
    scores = {sentence: wording.share(own) for sentence, own in said.items()}
    if closeness:
        read = sorted(said, key=lambda sentence: -scores[sentence])[:SENTENCES_READ]
        for sentence, cosine in zip(read, closeness(wording.text, read), strict=True):
            scores[sentence] += cosine
    shared = {s: wording.shared_with(s, any_case=True) for s in said if said[s] & wording.terms}
    ranked = sorted(said, key=lambda s: (-scores[s], -len(shared.get(s, ())), len(said[s])))
    if not ranked or scores[ranked[0]] < CLOSE_ENOUGH:
        return set()
    told, missing = {ranked[0]}, wording.terms - said[ranked[0]]
    for sentence in filter(shared.__contains__, ranked[1:]):
        adds = missing & shared[sentence]
        if (len(adds) > 1 and adds & wording.keys) or wording.is_mostly_in(shared[sentence]):
            told.add(sentence)
            missing -= adds
    return told


def _are_one_name(sentence: str, word: Word, other: Word) -> bool:
    gap = sentence[min(word.end, other.end) : max(word.start, other.start)]
    opens = not any(map(str.isalpha, sentence[: other.start]))
    return gap == " " and sentence[other.start].isupper() and not opens


@cache
def _listed(name: str, language: Language | None) -> frozenset[int]:
    """The terms of a list of words, in English and in this language."""
    listed = languages.language("en").words(name).union(language.words(name) if language else ())
    return frozenset(word.term for each in listed for word in pairs(each) or words(each))


def _words(text: str) -> list[Word]:
    """Chinese and the like are read in pairs of characters, since one alone gives little away."""
    found = pairs(text)
    for word in words(text):
        if text[word.end : word.end + 1] in ("+", "#"):  # C, C++ and C# are three things
            found.append(word._replace(term=term_of(text[word.start : word.end + 1])))
        elif word.end - word.start > 1 or text[word.start].isascii():
            found.append(word)
    if language := language_of(text):
        found = [word for word in found if not is_common(text[word.start : word.end], language)]
    return sorted(found, key=lambda word: word.start)
