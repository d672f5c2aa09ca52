"""What the user said lately, in any thread."""

from wellkept.storage import items
from wellkept.storage.store import Transaction
from wellkept.storage.stored import StoredItem


def user_messages(tx: Transaction, first: int, last: int, most: int) -> list[StoredItem]:
    """Return the user's messages between two times, the newest first."""
    condition = """
        kind = 'message' AND at BETWEEN :first AND :last AND role = 'user' AND text <> ''
        ORDER BY at DESC, id DESC LIMIT :most
    """
    return items.select(tx, condition, first=first, last=last, most=most)


def own_words(tx: Transaction, most: int) -> list[str]:
    """Return the openings of the newest items, but for the assistant's turns and tools' results."""
    sql = """
        SELECT substr(text, 1, 300) FROM items
        WHERE scope = :scope AND text <> '' AND (kind <> 'message' OR role = 'user')
        ORDER BY id DESC LIMIT :most
    """
    return tx.column(sql, most=most)
