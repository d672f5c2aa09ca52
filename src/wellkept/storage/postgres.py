"""The store as a PostgreSQL database, shared by any number of servers."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from queue import Empty, LifoQueue
from threading import Semaphore
from typing import Any
from weakref import WeakSet

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus

from wellkept import forks
from wellkept.errors import InvalidInput, StorageError, StoreUnavailable
from wellkept.records import Check, Scope
from wellkept.storage import postgres_schema
from wellkept.storage.migrations import is_behind, migrate
from wellkept.storage.store import Row, Transaction

POOL_SIZE = 10
WRITERS = 7  # the other connections are for readers, who must not wait behind a queue of writers
PATIENCE_SECONDS = 30  # for a lock, or for a free connection
STORE_LOCK = 0x574B5054  # advisory: shared by writers to one scope, exclusive for store-wide work

# A host that vanishes without closing its connections is noticed in about half a minute.
CONNECTION_DEFAULTS: dict[str, Any] = {
    "fallback_application_name": "wellkept",
    "client_encoding": "UTF8",
    "connect_timeout": 5,
    "keepalives_idle": 15,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 30_000,
}
BEGIN_READ = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
# Whatever the database's default: a writer must see what was committed while it waited its turn.
BEGIN_WRITE = "BEGIN ISOLATION LEVEL READ COMMITTED"
# Set in each transaction, since behind a pooler the next one may run in another session.
FLUSH_COMMIT = """
    SELECT set_config('synchronous_commit', 'on', true)
    WHERE current_setting('synchronous_commit') = 'off'
"""
# The keepalives are the other way round: they free the locks of a client that has vanished.
KEEPALIVES = """
    SET tcp_keepalives_idle = 15; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3
"""


@lru_cache(maxsize=512)
def _in_dialect(sql: str) -> str:
    sql = re.sub(r"\bNOT IN (:\w+)", r"<> ALL(\1)", sql.replace("%", "%%"))
    sql = re.sub(r"\bIN (:\w+)", r"= ANY(\1)", sql)
    return re.sub(r"(?<![:\w]):(\w+)", r"%(\1)s", sql)


class PostgresTransaction(Transaction):
    dialect = "postgres"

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

    def last_id(self) -> int:
        return int(self.value("SELECT CASE WHEN is_called THEN last_value ELSE 0 END FROM ids"))

    def use_ids_up_to(self, id: int) -> None:
        if id > self.last_id():
            self.run("SELECT setval('ids', :id)", id=id)


class PostgresStore:
    encrypted = False

    def __init__(self, url: str) -> None:
        self._parameters = CONNECTION_DEFAULTS | _parse(url)
        self._closed = False
        self._connections: WeakSet[psycopg.Connection] = WeakSet()
        forks.after_fork(self, PostgresStore._drop_inherited)
        try:
            with self._begun(f"{BEGIN_WRITE}; {FLUSH_COMMIT}") as connection:
                info = connection.info
                self.location = f"postgresql://{info.user}@{info.host}:{info.port}/{info.dbname}"
                self._enter_schema = _prepare(connection)
        except BaseException:
            self.close()
            raise

    @contextmanager
    def read(self, scope: Scope | None = None) -> Iterator[Transaction]:
        with self._begun(f"{BEGIN_READ}; {self._enter_schema}") as connection:
            tx = PostgresTransaction(connection)
            if scope is not None:
                tx.enter(scope)
            yield tx

    @contextmanager
    def write(self, scope: Scope | None = None, *, wait: bool = True) -> Iterator[Transaction]:
        patience = f"SET LOCAL lock_timeout = {PATIENCE_SECONDS * 1000 if wait else 1}"
        lock = "pg_advisory_xact_lock" if scope is None else "pg_advisory_xact_lock_shared"
        settings = f"{self._enter_schema}; {patience}; {FLUSH_COMMIT}"
        begin = f"{BEGIN_WRITE}; {settings}; SELECT {lock}({STORE_LOCK})"
        with self._turn_to_write(wait), self._begun(begin) as connection:
            tx = PostgresTransaction(connection)
            if scope is not None:
                tx.enter(scope, create=True, lock="FOR UPDATE")
            yield tx

    def erasing(self, scope: Scope | None = None) -> AbstractContextManager[Transaction]:
        # Dead rows and the WAL are the server's to clear; a client cannot reach them.
        return self.write(scope)

    def check(self) -> list[Check]:
        with self.read() as tx:
            version, fsync = tx.value("SHOW server_version"), tx.value("SHOW fsync")
        return [Check("database", True, f"PostgreSQL {version}, fsync {fsync}")]

    def close(self) -> None:
        self._closed = True
        with suppress(Empty):
            while True:
                if connection := self._slots.get_nowait():
                    connection.close()

    @forks.per_process
    def _slots(self) -> "LifoQueue[psycopg.Connection | None]":
        # A slot is connected by the thread that needs it. psycopg's own pool reconnects in the
        # background with a growing delay, so it fails slowly, recovers late and hides the cause.
        slots: LifoQueue[psycopg.Connection | None] = LifoQueue()
        for _ in range(POOL_SIZE):
            slots.put(None)
        return slots

    @forks.per_process
    def _writers(self) -> Semaphore:
        return Semaphore(WRITERS)

    def _drop_inherited(self) -> None:
        """Close a child's copies of the sockets, without a word to the server on any of them."""
        with Path(os.devnull).open("rb+") as nowhere:
            for connection in self._connections:
                if not connection.closed:
                    os.dup2(nowhere.fileno(), connection.fileno(), inheritable=False)

    @contextmanager
    def _turn_to_write(self, wait: bool) -> Iterator[None]:
        if not self._writers.acquire(timeout=PATIENCE_SECONDS if wait else 0):
            raise StoreUnavailable("Every connection to PostgreSQL that may write is busy.")
        try:
            yield
        finally:
            self._writers.release()

    @contextmanager
    def _begun(self, begin: str) -> Iterator[psycopg.Connection]:
        """Lend a connection inside a transaction, and commit unless the block raises."""
        if self._closed:
            raise StorageError("This Memory has been closed.")
        try:
            connection = self._slots.get(timeout=PATIENCE_SECONDS)
        except Empty:
            raise StoreUnavailable("Every connection to PostgreSQL is busy.") from None
        try:
            with _explained():
                if connection is None or not _begins(connection, begin):
                    connection = self._connect()
                    connection.execute(begin, prepare=False)
                yield connection
                connection.commit()
        finally:
            self._slots.put(connection if connection and _is_reusable(connection) else None)
            if self._closed:
                self.close()

    def _connect(self) -> psycopg.Connection:
        with forks.postponed():
            connection = psycopg.connect(autocommit=True, **self._parameters)
            self._connections.add(connection)
        # A pooler such as PgBouncer gives its own process id, and shares sessions between clients.
        session = connection.execute("SELECT pg_backend_pid()").fetchone()
        if session == (connection.info.backend_pid,):
            connection.execute(KEEPALIVES)
        else:
            connection.prepare_threshold = None
        return connection


def _parse(url: str) -> dict[str, Any]:
    """Refuse a malformed URL here, because libpq's own message would quote the password."""
    with suppress(psycopg.Error, UnicodeError):
        # After a bare @ or / in a password, the rest of it would be read as a host or a database.
        if not re.match(r"\w+://[^@/]*[@/][^?]*@", url):
            return conninfo_to_dict(url)
    raise InvalidInput(
        "The PostgreSQL URL is malformed. Write it as postgresql://user:password@host:port/name, "
        "with any of @ / % and space in the password percent-encoded."
    )


def _begins(connection: psycopg.Connection, begin: str) -> bool:
    """False if the connection was lost while idle. Nothing has run yet, so a retry is safe."""
    try:
        connection.execute(begin, prepare=False)
    except psycopg.Error:
        if not connection.closed:
            raise
    return not connection.closed


def _is_reusable(connection: psycopg.Connection) -> bool:
    """Roll back after our own errors. After the database's, start afresh: it may have moved."""
    with suppress(psycopg.Error):
        if connection.pgconn.transaction_status == TransactionStatus.INTRANS:
            connection.rollback()
    if connection.pgconn.transaction_status != TransactionStatus.IDLE:
        connection.close()
    return not connection.closed


def _prepare(connection: psycopg.Connection) -> str:
    """Create or migrate the store, and return the statement that enters its schema."""
    tx = PostgresTransaction(connection)
    if (encoding := tx.value("SHOW server_encoding")) != "UTF8":
        raise StorageError(f"This database's encoding is {encoding}. Create one with UTF8.")
    lock = f"SELECT pg_advisory_xact_lock({STORE_LOCK})"
    if (schema := postgres_schema.find(tx)) is None:
        tx.run(lock)
        schema = postgres_schema.find(tx)  # again: another server may have got the lock first
    if schema is None:
        schema, advice = postgres_schema.choose(tx), postgres_schema.advice(tx)
        connection.execute(postgres_schema.entering(tx, schema))
        try:
            tx.run("CREATE SEQUENCE ids")
            migrate(tx, 0)
        except psycopg.errors.DuplicateTable as error:
            raise StorageError(f"In {schema}, {error.diag.message_primary}. {advice}") from None
    entering = postgres_schema.entering(tx, schema)
    connection.execute(entering)
    if is_behind(int(tx.setting("format") or 0)):
        tx.run(lock)
        migrate(tx, int(tx.setting("format") or 0))
    return entering


@contextmanager
def _explained() -> Iterator[None]:
    # Only the headline, and no chained cause: the detail of a database error can quote a row.
    try:
        yield
    except (psycopg.OperationalError, psycopg.errors.ReadOnlySqlTransaction) as error:
        headline = error.diag.message_primary or error
        raise StoreUnavailable(f"PostgreSQL is not available: {headline}") from None
    except psycopg.Error as error:
        raise StorageError(f"PostgreSQL refused: {error.diag.message_primary or error}") from None
