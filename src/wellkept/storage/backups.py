"""A backup is a SQLite store, whichever kind of store it was made from."""

from contextlib import closing
from pathlib import Path

from wellkept.errors import InvalidInput, using_files
from wellkept.storage import outputs
from wellkept.storage.sqlite import SqliteStore
from wellkept.storage.store import Store, Transaction


def back_up(store: Store, path: Path) -> None:
    # Next to another database's WAL, the copy would be "recovered" into nonsense.
    if (wal := Path(f"{path}-wal")).exists() and not path.exists():
        raise InvalidInput(f"{wal} is left from another database. Choose another name.")
    with using_files(path), outputs.writing(path, "a backup") as draft:
        if isinstance(store, SqliteStore):
            store.copy_to(draft)
        else:
            with closing(SqliteStore(draft)) as copy, store.read() as old, copy.write() as new:
                _copy_from_postgres(old, new)


def _copy_from_postgres(old: Transaction, new: Transaction) -> None:
    new.run("PRAGMA defer_foreign_keys = ON")
    new.run("DELETE FROM settings")
    for table in new.column(
        "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
    ):
        columns = new.column("SELECT name FROM pragma_table_info(:table)", table=table)
        listed = ", ".join(columns)
        insert = f"INSERT INTO {table} ({listed}) VALUES (:{', :'.join(columns)})"
        old.run(f"DECLARE all_{table} CURSOR FOR SELECT {listed} FROM {table}")
        while rows := old.rows(f"FETCH 1000 FROM all_{table}"):
            new.run_many(insert, rows)
    new.use_ids_up_to(old.last_id())
