"""All that can be read from a query before looking at the store."""

import re
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from wellkept.models import multilingual
from wellkept.models.embedders import Embedder, encode
from wellkept.search import text
from wellkept.search.analysis import word_vectors
from wellkept.search.background import Background
from wellkept.storage.stored import MICROSECOND, to_micros
from wellkept.text.dates import Mention, find_dates
from wellkept.text.reader import Reader, Reading, Text, reader_for
from wellkept.text.translation import Translation, translate

CHARS_READ = 4_000  # of a longer query, the start and the end are read
COUPLES_READ = 32
FRAME_WORD_EMPHASIS = 0.4
DATE_WORD_EMPHASIS = 0.3  # "March" says when a thing was stored more often than what it says

_ASKS_SEVERAL = re.compile(
    r"\b(?:what|which)(?: \w+){0,3}? \w+[^su' ]s (?:has|have|does|do|did|are|were)\b"
    r"|\b(?:what|which|who|where) (?:are|were|has|have)\b"
    r"|\b(?:how many|how much|total|both|list|all the)\b"
)
_ASKS_ASSISTANT = re.compile(
    r"\b(?:did|had|have|were) you\b|\bthe assistant\b"
    r"|\byou(?:'ve| have| had)? (?:\w+[^e\W]ed|said|told|gave|wrote|made|sent|came up)\b"
    r"|\byour (?:\w+ )?(?:advice|suggestion|recommendation|answer|reply|idea|explanation)"
)
_ASKS_EITHER = re.compile(
    r"\bremind me\b|\bwe (?:discuss|talk|spoke|chat|decide|agree|settle)"
    r"|\b(?:our|previous|earlier|last) (?:\w+ )?(?:chat|conversation|discussion)\b"
)
# These frame a question ("what kind of", "how many times"), and its answer need not have them.
_FRAME = frozenset(
    map(
        text.term_of,
        """according describe kind likely many mention much name say something sort specific tell
        thing time type""".split(),
    )
)
_PAIR = re.compile(r"\b([A-Z]\w+)(?:'s)? (?:and|or) ([A-Z]\w+)")
# What is left of "what did I get done on Tuesday?" says nothing about which entries are wanted.
_FILLER = frozenset(
    map(
        text.term_of,
        """accomplish activity anything busy day done entry event everything get give go happen
        list log note onwards recap remind show since summarise summarize summary tell thing user
        work
        """.split(),
    )
)


@dataclass(frozen=True)
class Query:
    text: str
    undated: str  # the text without the times that it names
    vector: NDArray[np.float32]
    # One entry for each distinct word
    terms: list[int]
    in_date: NDArray[np.bool_]
    emphasis: NDArray[np.float64]
    word_vectors: NDArray[np.float32] | None
    capitalised: frozenset[int]
    paired: frozenset[int]  # the names in "Ana and Ben"

    identifiers: list[int]
    couples: list[int]
    fingerprint: int
    # For each time named, the (start, end) of each period that it may mean
    times: list[list[tuple[int, int]]]
    utc_offset: int
    only_a_date: bool
    asks_several: bool  # the answer is a list or a count
    assistant_wanted: int  # 2 if it asks what the assistant said, 0 if either side, else -1
    is_multilingual: bool  # it was embedded by the multilingual embedder
    reader: Reader
    reading: Reading
    needed: NDArray[np.float32]  # a unit vector near the statements that the query calls for
    background: Background | None = None  # of all the scopes, if several are searched together


def read_query(query: str, embedder: Embedder, now: datetime) -> Query:
    """`now` is in the store's time zone."""
    fingerprint = text.fingerprint(query)
    if len(query) > CHARS_READ:
        query = f"{query[: CHARS_READ // 2]}\n{query[-CHARS_READ // 2 :]}"
    encoding = next(encode(embedder, [query]))
    english = translate(query).on(now.date())
    mentions = find_dates(english.text, now.date())
    dates = [english.origin(mention.span) for mention in mentions]
    distinct: dict[int, text.Word] = {}
    plain = text.words(query)
    for word in _telling(query, plain + text.word_parts(query) + text.pairs(query), english):
        distinct.setdefault(word.term, word)
    words = list(distinct.values())
    in_date = [any(start <= word.start < end for start, end in dates) for word in words]
    emphasis = [FRAME_WORD_EMPHASIS if term in _FRAME else 1.0 for term in distinct]
    lower = query.lower()
    wanted = 2 if _ASKS_ASSISTANT.search(lower) else 0 if _ASKS_EITHER.search(lower) else -1
    reader = reader_for(embedder.name)
    return Query(
        text=query,
        undated=_without(query, dates),
        vector=encoding.vector,
        terms=list(distinct),
        in_date=np.array(in_date, bool),
        emphasis=np.where(in_date, DATE_WORD_EMPHASIS, emphasis),
        word_vectors=word_vectors(encoding, words),
        capitalised=frozenset(word.term for word in words if query[word.start].isupper()),
        paired=frozenset(text.term_of(name) for pair in _PAIR.findall(query) for name in pair),
        identifiers=text.identifiers(query),
        couples=text.couples(plain)[:COUPLES_READ],
        fingerprint=fingerprint,
        times=[_instants(mention, now) for mention in mentions],
        utc_offset=offset // MICROSECOND if (offset := now.utcoffset()) else 0,
        only_a_date=bool(mentions) and _names_no_subject(english, mentions),
        asks_several=bool(_ASKS_SEVERAL.search(lower)),
        assistant_wanted=wanted,
        is_multilingual=embedder.name == multilingual.NAME,
        reader=reader,
        reading=reader.read(Text(query, encoding.vector, encoding.tokens)),
        needed=reader.needed(encoding.vector),
    )


def _telling(query: str, words: list[text.Word], english: Translation) -> list[text.Word]:
    """The words, less the stop words of the query's language. One alone may be part of a name."""
    if not (language := english.language):
        return words
    telling = [w for w in words if not text.is_common(query[w.start : w.end], language)]
    return telling if len(words) - len(telling) > 1 else words  # Los Angeles


def _without(query: str, spans: list[tuple[int, int]]) -> str:
    for start, end in reversed(spans):
        query = query[:start] + query[end:]
    return query


def _names_no_subject(query: Translation, mentions: list[Mention]) -> bool:
    return all(
        word.term in _FILLER
        or (query.language and text.is_common(query.text[word.start : word.end], query.language))
        or any(m.span[0] <= word.start < m.span[1] for m in mentions)
        for word in text.words(query.text)
    )


def _instants(mention: Mention, now: datetime) -> list[tuple[int, int]]:
    bounds = (period.bounds(now.tzinfo) for period in mention.periods)
    return [(to_micros(start), to_micros(end)) for start, end in bounds]
