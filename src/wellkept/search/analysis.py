"""Turns an item's text into the passages that are stored for it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from wellkept.models.embedders import Embedder, Encoding, encode
from wellkept.search import text
from wellkept.search.text import Word
from wellkept.search.traits import traits_of
from wellkept.storage.passages import Passage, pack
from wellkept.text.reader import Text, reader_for

LONGEST_CACHED = 24  # characters. A longer run seldom comes again, and may be a whole passage.


@dataclass(frozen=True, slots=True)
class Searchable:
    """An item's text, the speaker or key that heads each passage, and whom it may be about."""

    body: str
    label: str | None = None
    subject: str = ""
    by_assistant: bool = False


def analyse(
    embedder: Embedder, sources: Sequence[Searchable], most: int | None = None
) -> list[list[Passage]]:
    """The passages of each source. They depend on nothing else in the store.

    With `most`, only so many of each source's passages are embedded, from its two ends.
    """
    pieces = [text.split(source.body) for source in sources]
    headed = [
        _headed(source, piece)
        for source, group in zip(sources, pieces, strict=True)
        for position, piece in enumerate(group)
        if _is_embedded(position, len(group), most)
    ]
    encodings = encode(embedder, headed)
    return [
        list(_passages(source, group, encodings, most, embedder.name))
        for source, group in zip(sources, pieces, strict=True)
    ]


def without_vectors(source: Searchable) -> list[Passage]:
    """The passages of a source, complete but for their vectors."""
    pieces = text.split(source.body)
    made = list(_passages(source, pieces, iter(()), 0, None))
    if len(made) == 1:
        return made
    return [
        replace(p, traits=_traits(source, piece, None, None))
        for p, piece in zip(made, pieces, strict=True)
    ]


def terms_of(heading: str) -> frozenset[int]:
    return frozenset(word.term for word in text.words(heading) + text.pairs(heading))


def word_vectors(encoding: Encoding, words: Sequence[Word]) -> NDArray[np.float32] | None:
    """For each word the mean of its tokens' vectors, or zeros if the model did not read it."""
    if encoding.tokens is None or encoding.offsets is None:
        return None
    spans = np.array(words, np.int64).reshape(-1, 3)
    inside = (encoding.offsets[:, 0] < spans[:, 2:]) & (encoding.offsets[:, 1] > spans[:, 1:2])
    counts = inside.sum(axis=1)
    vectors: NDArray[np.float32] = encoding.tokens[inside.argmax(axis=1)]
    vectors[counts == 0] = 0
    for word in np.flatnonzero(counts > 1).tolist():
        vectors[word] = encoding.tokens[inside[word]].mean(axis=0)
    return vectors


def _headed(source: Searchable, piece: str) -> str:
    return f"{source.label}: {piece}" if source.label else piece


def _is_embedded(position: int, count: int, most: int | None) -> bool:
    return most is None or min(position, count - 1 - position) < most / 2


def _passages(
    source: Searchable,
    pieces: list[str],
    encodings: Iterator[Encoding],
    most: int | None,
    embedder: str | None,
) -> Iterator[Passage]:
    subject = next((word.term for word in text.words(source.subject)), 0)
    for position, piece in enumerate(pieces):
        headed = _headed(source, piece)
        encoding = next(encodings) if _is_embedded(position, len(pieces), most) else None
        chunks = [
            _common_keywords(chunk) if len(chunk) <= LONGEST_CACHED else _keywords(chunk)
            for chunk in headed.split()
        ]
        terms = {term for some, _ in chunks for term in some}
        if position == 0:
            terms.add(text.fingerprint(source.body))
        yield Passage(
            vector=pack(encoding.vector) if encoding else b"",
            terms=np.array(sorted(terms), "<u4").tobytes(),
            word_bits=_word_bits(encoding, headed) if encoding else b"",
            length=sum(words for _, words in chunks),
            # A long text's traits say little, and can wait for its vectors.
            traits=_traits(source, piece, encoding, embedder)
            if encoding or len(pieces) == 1
            else 0,
            subject=subject,
        )


def _traits(source: Searchable, piece: str, encoding: Encoding | None, embedder: str | None) -> int:
    if source.by_assistant:  # it states no rule or change of the user's
        return traits_of(piece, None)
    if encoding is None:
        return traits_of(piece, reader_for(None).read(Text(piece)))
    return traits_of(
        piece, reader_for(embedder).read(Text(piece, encoding.vector, encoding.tokens))
    )


def _keywords(chunk: str) -> tuple[tuple[int, ...], int]:
    """The terms of a run of text with no space in it, and how many words it has."""
    words, parts = text.words(chunk), text.word_parts(chunk)
    terms = [word.term for word in words + parts + text.pairs(chunk)]
    return (*terms, *text.couples(parts), *text.identifiers(chunk, parts=True)), len(words)


_common_keywords = lru_cache(maxsize=50_000)(_keywords)


def _word_bits(encoding: Encoding, headed: str) -> bytes:
    if (vectors := word_vectors(encoding, text.words(headed))) is None:
        return b""
    return bytes(np.packbits(vectors[vectors.any(axis=1)] > 0, axis=1))
