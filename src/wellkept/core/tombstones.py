"""Keeps what was forgotten from being captured, imported or synced again. Only digests are kept."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

from wellkept.records import Scope
from wellkept.storage import Transaction, imported, marks, scopes
from wellkept.storage.marks import LETTERS, LINE, VALUE, WORDING, Mark
from wellkept.storage.stored import StoredItem, digest
from wellkept.text import sentences
from wellkept.text.forms import wording

FEWEST_WORDS = 4  # a shorter sentence of a longer text, such as "Thanks.", tells nothing of it

_WORD = re.compile(r"\w+")
_LIST_MARKER = re.compile(r"\s*(?:\d+[.)]|- \[[ xX]\])\s")


def record(tx: Transaction, lost: Iterable[StoredItem | str], now: int) -> None:
    """Note that these items and texts have been forgotten, and with them their sentences."""
    found = {each for one in lost for each in _wordings(one)}
    marks.add(tx, (Mark(kind, digest(words), now) for kind, words in found if words))


def count(tx: Transaction) -> int:
    """Return how many marks keep something out of this scope's imports."""
    return len(marks.of_texts(tx)) + len(imported.left_out(tx))


def delete_all_else(tx: Transaction, scope: Scope) -> None:
    """Delete a scope, except for its threads' settings and the marks of what is to stay out."""
    kept, left_out = marks.of_texts(tx), imported.left_out(tx)
    settings = scopes.set_thread_settings_aside(tx)
    scopes.delete(tx)
    if kept or left_out or settings:
        tx.enter(scope, create=True)
        marks.add(tx, kept)
        scopes.add_thread_settings(tx, settings)
        imported.add(tx, (replace(each, item=0) for each in left_out))


class Tombstones:
    """What one scope has forgotten. Texts are compared by their `wording`.

    `at` is when a text was said. What is said anew after it was forgotten is let in, and a text
    with no `at` never is.
    """

    def __init__(self, tx: Transaction | None, waived: Iterable[Mark] = ()) -> None:
        """With no transaction, nothing counts as forgotten."""
        self._times: dict[str, dict[int, int]] = {}
        for mark in set(marks.of_texts(tx) if tx else ()).difference(waived):
            self._times.setdefault(mark.kind, {})[mark.digest] = mark.at

    def bars(self, text: str, at: int | None = None) -> bool:
        """Return whether this very text was forgotten."""
        if not self._times:
            return False
        words = wording(text)
        return self._has(WORDING, words, at) or self._has(VALUE, words, at) or self._had(text, at)

    def bars_item(self, item: StoredItem) -> bool:
        """Return whether a fact, log entry or document was forgotten."""
        if not (self._times and (keyed := _with_key(item))):
            return self.bars(item.text)
        return self._bars_value(keyed, item.text) or self._had(item.text)

    def bars_line(self, line: int, key: str | None = None, fact: str = "") -> bool:
        """Return whether a Markdown line was forgotten, by its digest or as the fact it states."""
        if not self._times:
            return False
        if line in self._times.get(LINE, ()):
            return True
        if key is not None:
            return self._bars_value(wording(f"{key}: {fact}"), fact)
        words = wording(fact)
        return _is_phrase(fact) and (self._has(WORDING, words) or self._has(VALUE, words))

    def without(self, text: str, at: int | None = None) -> str:
        """Return the text without the sentences that were forgotten."""
        if not self._times:
            return text
        if self.bars(text, at):
            return ""
        pieces = _pieces(text, sentences.format_2_spans(text))
        joined = [piece for piece in pieces if sentences.split(piece)[1:] and self.bars(piece, at)]
        kept = "".join(piece for piece in pieces if piece not in joined)
        pieces = _pieces(kept, sentences.spans(kept))
        kept = "".join(piece for piece in pieces if not self._bars_sentence(piece, at))
        return text if len(kept) == len(text) else kept.strip()

    def __bool__(self) -> bool:
        return bool(self._times)

    def _bars_value(self, keyed: str, value: str) -> bool:
        return self._has(WORDING, keyed) or (
            _is_phrase(value) and self._has(WORDING, wording(value))
        )

    def _bars_sentence(self, sentence: str, at: int | None) -> bool:
        """Format 2 cut a sentence at the likes of "a.m.", and marked the telling parts."""
        if self.bars(sentence, at):
            return _is_phrase(sentence) or self._had(sentence, at)
        parts = _pieces(sentence, sentences.format_2_spans(sentence))
        return {self._had(part, at) for part in parts if _is_telling(part)} == {True}

    def _has(self, kind: str, words: str, at: int | None = None) -> bool:
        forgotten = self._times.get(kind, {}).get(digest(words))
        return forgotten is not None and (at is None or at <= forgotten)

    def _had(self, text: str, at: int | None = None) -> bool:
        """Return whether format 2 marked this text, in whichever Unicode composition."""
        if LETTERS not in self._times:
            return False
        spellings = {text, unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text)}
        return any(self._has(LETTERS, _letters(each), at) for each in spellings)


def _wordings(lost: StoredItem | str) -> Iterator[tuple[str, str]]:
    """Yield the kind and the words of each mark. A short value means little without its key."""
    text, keyed = (lost, None) if isinstance(lost, str) else (lost.text, _with_key(lost))
    whole = wording(text)
    yield WORDING, keyed or whole
    if keyed and _is_phrase(text):
        yield WORDING if _is_telling(text) else VALUE, whole
    for sentence in filter(_is_telling, sentences.split(text)):
        yield WORDING, wording(sentence)


def _with_key(item: StoredItem) -> str | None:
    """Return the wording of a fact or a JSON document with its key."""
    if item.kind == "fact" and item.key is not None:
        return wording(f"{item.key}: {item.text}")
    if item.kind == "document" and not isinstance(item.content, str):
        return wording({item.key: item.content})
    return None


def _pieces(text: str, spans: list[sentences.Span]) -> list[str]:
    """Return the sentences, each with the space after it."""
    starts = [0, *(start for start, _ in spans[1:]), len(text)]
    return [text[start:following] for start, following in pairwise(starts)]


def _letters(text: str) -> str:
    """Return the form whose digest format 2 stored."""
    marker = _LIST_MARKER.match(text)
    return " ".join(_WORD.findall(text[marker.end() if marker else 0 :].casefold()))


def _is_phrase(text: str) -> bool:
    """Return whether there is more than one word. A lone "yes" is another thing in each place."""
    return _is_telling(text, fewest=2)


def _is_telling(text: str, fewest: int = FEWEST_WORDS) -> bool:
    words = _letters(unicodedata.normalize("NFC", text))
    # Chinese and Japanese have no spaces between words.
    return words.count(" ") + 1 >= fewest or len(words.encode()) > 2 * len(words) > 10
