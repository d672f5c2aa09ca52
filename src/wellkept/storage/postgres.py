"""The store as a PostgreSQL database, shared by any number of servers."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache
from typing import Any

import psycopg
from psycopg_pool import ConnectionPool

from wellkept.errors import StorageError, StoreUnavailable
from wellkept.records import Check, Scope
from wellkept.storage.migrations import is_behind, migrate
from wellkept.storage.store import Row, Transaction

POOL_SIZE = 10
PATIENCE_SECONDS = 5
STORE_LOCK = 0x574B5054  # advisory: shared by writers to one scope, exclusive for store-wide work


@lru_cache(maxsize=512)
def _in_dialect(sql: str) -> str:
    sql = re.sub(r"\bNOT IN (:\w+)", r"<> ALL(\1)", sql.replace("%", "%%"))
    sql = re.sub(r"\bIN (:\w+)", r"= ANY(\1)", sql)
    return re.sub(r"(?<![:\w]):(\w+)", r"%(\1)s", sql)


class PostgresTransaction(Transaction):
    def __init__(self, connection: psycopg.Connection) -> None:
        self._connection = connection

    def _execute(self, sql: str, parameters: Mapping[str, Any]) -> psycopg.Cursor:
        bound = {"scope": self.scope, **parameters}
        return self._connection.execute(_in_dialect(sql), bound, binary=True)

    def tuples(self, sql: str, /, **parameters: Any) -> list[tuple[Any, ...]]:
        cursor = self._execute(sql, parameters)
        return cursor.fetchall() if cursor.rownumber is not None else []

    def rows(self, sql: str, /, **parameters: Any) -> list[Row]:
        cursor = self._execute(sql, parameters)
        names = [column.name for column in cursor.description or ()]
        return [dict(zip(names, row, strict=True)) for row in cursor]

    def run_many(self, sql: str, rows: Iterable[Mapping[str, Any]]) -> None:
        bound = ({"scope": self.scope, **row} for row in rows)
        self._connection.cursor().executemany(_in_dialect(sql), bound)

    def script(self, sql: str) -> None:
        serial = "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY"
        self._connection.execute(sql.format(blob="BYTEA", serial=serial))

    def new_ids(self, count: int) -> Sequence[int]:
        return self.column("SELECT nextval('ids') FROM generate_series(1, :n::integer)", n=count)


class PostgresStore:
    encrypted = False

    def __init__(self, url: str) -> None:
        self._pool = ConnectionPool(
            url,
            kwargs={"autocommit": True},
            min_size=1,
            max_size=POOL_SIZE,
            timeout=PATIENCE_SECONDS,
            open=False,
        )
        # A direct connection, because the pool would hide the reason for a refusal.
        with _explained(), psycopg.connect(url, connect_timeout=PATIENCE_SECONDS) as connection:
            info = connection.info
            self.location = f"postgresql://{info.user}@{info.host}:{info.port}/{info.dbname}"
            _prepare(PostgresTransaction(connection))
        self._pool.open()

    @contextmanager
    def read(self, scope: Scope | None = None) -> Iterator[Transaction]:
        with self._transaction("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY") as tx:
            if scope is not None:
                tx.enter(scope)
            yield tx

    @contextmanager
    def write(self, scope: Scope | None = None, *, wait: bool = True) -> Iterator[Transaction]:
        patience = "" if wait else "SET LOCAL lock_timeout = 1;"
        lock = "pg_advisory_xact_lock" if scope is None else "pg_advisory_xact_lock_shared"
        with self._transaction(f"BEGIN; {patience} SELECT {lock}({STORE_LOCK})") as tx:
            if scope is not None:
                tx.enter(scope, create=True, lock="FOR UPDATE")
            yield tx

    def erasing(self, scope: Scope | None = None) -> AbstractContextManager[Transaction]:
        # Dead rows and the WAL are the server's to clear; a client cannot reach them.
        return self.write(scope)

    def check(self) -> list[Check]:
        with self.read() as tx:
            return [Check("database", True, f"PostgreSQL {tx.value('SHOW server_version')}")]

    def close(self) -> None:
        self._pool.close()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Transaction]:
        if self._pool.closed:
            raise StorageError("This Memory has been closed.")
        with _explained(), self._pool.connection() as connection:  # commits or rolls back
            connection.execute(begin, prepare=False)
            yield PostgresTransaction(connection)


def _format(tx: Transaction) -> int:
    exists = tx.value(
        "SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'settings'"
    )
    return int(tx.setting("format") or 0) if exists else 0


def _prepare(tx: Transaction) -> None:
    if is_behind(_format(tx)):
        tx.run(f"SELECT pg_advisory_xact_lock({STORE_LOCK})")
        tx.run("CREATE SEQUENCE IF NOT EXISTS ids")
        migrate(tx, _format(tx))  # read again: another server may have got the lock first


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except psycopg.OperationalError as error:
        raise StoreUnavailable(f"PostgreSQL is not available: {error}") from error
    except psycopg.Error as error:
        # Only the headline: the detail of a database error can quote a row.
        raise StorageError(f"PostgreSQL refused: {error.diag.message_primary or error}") from error
