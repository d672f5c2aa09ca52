"""Reads a turn together with those before it, if it leans on them: "which one would you pick?"."""

from collections.abc import Sequence

from wellkept import limits
from wellkept.core.engine import Scoped
from wellkept.core.recall import search
from wellkept.search.query import Query
from wellkept.text.reader import Text, reader_for

TURNS = 4  # that are looked back over, by both sides
TURN_CHARS = 240
FOLLOWS = 0.15  # a probability
FEW_WORDS = 2


def parse(scoped: Scoped, request: str, earlier: Sequence[str]) -> Query:
    """Return the query for a request. One that brings a subject of its own stands alone."""
    alone = search.parse(scoped, request)
    if not earlier or not _follows(alone):
        return alone
    turns = [each.strip()[:TURN_CHARS] for each in earlier[-TURNS:]]
    # The last exchange has the subject, unless it only follows up too.
    if len(turns) > 2 and reader_for(None).read(Text(turns[-2])).chance("follows") < FOLLOWS:
        turns = turns[-2:]
    return search.parse(scoped, " ".join([*turns, request])[: limits.QUERY_CHARS])


def _follows(query: Query) -> bool:
    """Whether it is worded as a follow-up, or has too little to say what it is about."""
    is_bare = len(query.terms) <= FEW_WORDS and not query.reader.rare(
        query.reader.subject(Text(query.text))
    )
    return query.reading.chance("follows") >= FOLLOWS or (
        is_bare and query.reading.best("kind") == "help"
    )
