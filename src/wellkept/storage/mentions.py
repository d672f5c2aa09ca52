"""An index of the phrases, words and ids in items, so that erasure need not read a whole scope.

It holds hashes, and only narrows the search: whoever asks must read the items that it names. The
hashes are stored, so a change to how they are made needs a new format version.
"""

import re
import zlib
from collections.abc import Collection, Iterable

from wellkept.storage.store import Transaction
from wellkept.storage.stored import StoredItem, strings
from wellkept.text.forms import caseless

COLUMNS = frozenset({"text", "content", "metadata", "envelope", "reason"})  # what is indexed
WORDS = 8  # of each item the longest, which tend to be the rarest
STEM = 5  # a word is known by this many letters, so that its ending does not matter
PHRASES = 8  # of a statement, the longest are looked up
COMMON = 200  # items with a phrase, from which on they are not counted
MOST = 1_000  # hashes of one item. One with more gets `UNLISTED` in their place.
UNLISTED = 0  # every search for a phrase or an id returns the items that have this

# Wherever a sentence can end, so a statement has the same phrases alone as inside a longer text.
_PHRASE = re.compile(r'[^.!?…:;()\[\]{}"|\n\r。！？؟।]+')
_WORD = re.compile(r"[^\W_]+")
_ID = re.compile(r"#([0-9]{1,18})\b")


def of_words(text: str, most: int = WORDS) -> list[int]:
    """Return the hashes of a text's longest words."""
    words = sorted(dict.fromkeys(_words(text)), key=len, reverse=True)
    return [_hash(f"~{stem}") for stem in dict.fromkeys(w[:STEM] for w in words[:most] if w[2:])]


def of_ids(ids: Collection[int]) -> list[int]:
    """Return hashes, of which any item that names one of these ids has one."""
    return [*map(_of_id, ids), UNLISTED]


def save(tx: Transaction, new: Iterable[StoredItem]) -> None:
    rows = ({"item": item.id, "hash": each} for item in new for each in _hashes(item))
    tx.run_many("INSERT INTO mentions VALUES (:scope, :item, :hash)", rows)


def discard(tx: Transaction, ids: Collection[int]) -> None:
    tx.run("DELETE FROM mentions WHERE scope = :scope AND item IN :ids", ids=list(ids))


def naming(tx: Transaction, ids: Collection[int]) -> set[int]:
    """Return the items that may name any of these ids, as recalled blocks and receipts do."""
    sql = "SELECT item FROM mentions WHERE scope = :scope AND hash IN :hashes"
    return set(tx.column(sql, hashes=of_ids(ids))) if ids else set()


def repeating(tx: Transaction, statement: str) -> set[int]:
    """Return the items that may hold a text as whole sentences, since they have its phrases."""
    longest = sorted(set(_phrases(statement)), key=len, reverse=True)[:PHRASES]
    hashes = sorted({_hash(phrase) for phrase in longest}) or [UNLISTED]
    rarest = min(hashes, key=lambda each: len(newest_holders(tx, each, COMMON)))
    sql = """
        SELECT item FROM mentions AS one WHERE scope = :scope AND hash = :rarest AND :count = (
            SELECT count(*) FROM mentions WHERE scope = :scope AND item = one.item AND hash IN :all
        )
        UNION ALL SELECT item FROM mentions WHERE scope = :scope AND hash = :unlisted
    """
    return set(tx.column(sql, rarest=rarest, count=len(hashes), all=hashes, unlisted=UNLISTED))


def newest_holders(tx: Transaction, hash: int, most: int) -> list[int]:
    sql = "SELECT item FROM mentions WHERE scope = :scope AND hash = :hash ORDER BY item DESC"
    return tx.column(f"{sql} LIMIT :most", hash=hash, most=most)


def _hashes(item: StoredItem) -> list[int]:
    parts = [item.text, item.reason, item.content, item.metadata, item.envelope.get("tool_calls")]
    texts = set(strings(parts))
    found = {_hash(phrase) for text in texts for phrase in _phrases(text)}
    found.update(map(_of_id, item.shown))
    for text in [*texts, *strings(item.envelope.get("recalled"))]:
        found.update(_of_id(int(digits)) for digits in _ID.findall(text))
    return sorted({*(found if len(found) <= MOST else [UNLISTED]), *of_words(item.text)})


def _of_id(id: int) -> int:
    return _hash(f"#{id}")


def _phrases(text: str) -> list[str]:
    phrases = _PHRASE.findall(caseless(text))
    return [words for phrase in phrases if (words := " ".join(_WORD.findall(phrase)))]


def _words(text: str) -> list[str]:
    return _WORD.findall(caseless(text))


def _hash(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace")) - 2**31
