"""Keeps what was forgotten from being captured or imported again. Only digests are stored."""

import re
from collections.abc import Iterable
from itertools import pairwise

from wellkept.storage import Transaction, imported
from wellkept.storage.imported import Tombstone
from wellkept.storage.stored import digest
from wellkept.text import sentences

FEWEST_WORDS = 4  # a shorter sentence of a longer text, such as "Thanks.", tells nothing of it

_WORD = re.compile(r"\w+")
_LIST_MARKER = re.compile(r"\s*(?:\d+[.)]|- \[[ xX]\])\s")


def record(tx: Transaction, texts: Iterable[str], now: int) -> None:
    """Note that these texts have been forgotten, and with them each of their sentences."""
    wordings = set()
    for text in texts:
        wordings |= {_wording(text), *filter(_is_telling, map(_wording, sentences.split(text)))}
    imported.add_tombstones(tx, (Tombstone(digest(each), now) for each in wordings if each))


class Tombstones:
    """What one scope has forgotten. Case, spacing and punctuation make no difference.

    `at` is when a text was said. What is said anew after it was forgotten is let in, and a text
    with no `at` never is.
    """

    def __init__(self, tx: Transaction | None) -> None:
        """With no transaction, nothing counts as forgotten."""
        self._times = {each.digest: each.at for each in imported.tombstones(tx)} if tx else {}

    def bars(self, text: str, at: int | None = None) -> bool:
        """Return whether this very text was forgotten."""
        forgotten = self._times.get(digest(_wording(text))) if self._times else None
        return forgotten is not None and (at is None or at <= forgotten)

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

    def _bars_sentence(self, sentence: str, at: int | None) -> bool:
        """Formats 1 and 2 cut a sentence at the likes of "a.m.", and marked the telling parts."""
        parts = _pieces(sentence, sentences.format_2_spans(sentence))
        telling = [part for part in parts if _is_telling(_wording(part))]
        return self.bars(sentence, at) or {self.bars(part, at) for part in telling} == {True}


def _pieces(text: str, spans: list[sentences.Span]) -> list[str]:
    """Return the sentences, each with the space after it."""
    starts = [0, *(start for start, _ in spans[1:]), len(text)]
    return [text[start:following] for start, following in pairwise(starts)]


def _wording(text: str) -> str:
    """Return the form whose digest is stored. It cannot change while stores hold such digests."""
    marker = _LIST_MARKER.match(text)
    return " ".join(_WORD.findall(text[marker.end() if marker else 0 :].casefold()))


def _is_telling(wording: str) -> bool:
    # Chinese and Japanese have no spaces between words.
    return wording.count(" ") + 1 >= FEWEST_WORDS or len(wording.encode()) > 2 * len(wording) > 10
