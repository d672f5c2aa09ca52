"""Queries on the record of what was forgotten. It holds digests and ids, and never any text."""

from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass

from wellkept.storage.store import Transaction

WORDING = "wording"  # of a text or a sentence, or of a key with its value
VALUE = "value"  # the wording of a short value without its key
LINE = "line"  # a line of a Markdown folder, exactly, with its time if it has one
LETTERS = "letters"  # a text's letters and digits, which is all that format 2 recorded
TEXTS = (WORDING, VALUE, LINE, LETTERS)
ID = "id"  # an item's id, to turn away a copy that was on its way into a thread


@dataclass(frozen=True, slots=True)
class Mark:
    kind: str
    digest: int
    at: int = 0


def add(tx: Transaction, new: Iterable[Mark]) -> None:
    sql = """
        INSERT INTO marks VALUES (:scope, :kind, :digest, :at) ON CONFLICT (scope, kind, digest)
        DO UPDATE SET at = excluded.at WHERE excluded.at > marks.at
    """
    tx.run_many(sql, map(asdict, new))


def of_texts(tx: Transaction) -> list[Mark]:
    sql = "SELECT kind, digest, at FROM marks WHERE scope = :scope AND kind IN :kinds"
    return [Mark(*row) for row in sorted(tx.tuples(sql, kinds=list(TEXTS)))]


def ids_among(tx: Transaction, ids: Collection[int]) -> set[int]:
    sql = f"SELECT digest FROM marks WHERE scope = :scope AND kind = '{ID}' AND digest IN :ids"
    return set(tx.column(sql, ids=list(ids))) if ids else set()
