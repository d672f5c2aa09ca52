"""The store's id counter, for moves that bring their own ids."""

from wellkept.storage.sqlite_connection import SqliteTransaction
from wellkept.storage.store import Transaction


def last_id(tx: Transaction) -> int:
    """No id above this has ever been given out."""
    if isinstance(tx, SqliteTransaction):
        return int(tx.setting("last id") or 0)
    return int(tx.value("SELECT CASE WHEN is_called THEN last_value ELSE 0 END FROM ids"))


def use_up_to(tx: Transaction, id: int) -> None:
    """Do this last in a store-wide write: on PostgreSQL, a rollback does not undo it."""
    if id <= last_id(tx):
        return
    if isinstance(tx, SqliteTransaction):
        tx.set_setting("last id", str(id))
    else:
        tx.run("SELECT setval('ids', :id)", id=id)
