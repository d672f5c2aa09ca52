"""Transactions, and every SQL statement as a named query. Each module has one subject's."""

from pathlib import Path

from wellkept.errors import InvalidInput, needs_extra
from wellkept.storage import documents, facts, items, keys, links, receipts, scopes, threads
from wellkept.storage.sqlite import SqliteStore
from wellkept.storage.store import Store, Transaction

__all__ = [
    "Store",
    "Transaction",
    "documents",
    "facts",
    "items",
    "keys",
    "links",
    "open_store",
    "receipts",
    "scopes",
    "threads",
]


def open_store(target: str, encryption_key: str | None) -> Store:
    """Open, and if need be create or migrate, the store at a path or a PostgreSQL URL."""
    scheme, is_url, _ = target.partition("://")
    if not is_url:
        return SqliteStore(Path(target).expanduser(), encryption_key)
    if scheme not in ("postgresql", "postgres"):
        raise InvalidInput(f"A store is a file path or a postgresql:// URL, not {scheme}://")
    if encryption_key is not None:
        raise InvalidInput(
            "An encryption key applies to SQLite only. For PostgreSQL, encrypt the server's disk."
        )
    with needs_extra("postgres"):
        from wellkept.storage.postgres import PostgresStore
    return PostgresStore(target)
