"""What a database must offer.

Both stores run the same SQL. Parameters are named (`:id`), `:scope` is always bound, and
`IN :ids` takes a list. Times are whole microseconds since 1970 in UTC, and flags are 0 or 1.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Literal, Protocol

from wellkept.errors import StorageError
from wellkept.records import Check, Scope

Row = dict[str, Any]

FORMAT_VERSION = 3

FIND_SCOPE = """
    SELECT id, last_change, (SELECT value FROM settings WHERE name = 'format') FROM scopes
    WHERE user_id = :user AND project = :project AND environment = :environment
"""
ADD_SCOPE = """
    INSERT INTO scopes (user_id, project, environment) VALUES (:user, :project, :environment)
    ON CONFLICT DO NOTHING
"""


def refuse_newer(version: int) -> None:
    if version > FORMAT_VERSION:
        raise StorageError(
            f"This store has format {version}, and this wellkept reads up to {FORMAT_VERSION}. "
            "Upgrade wellkept to open it. The store was not changed."
        )


class Transaction(ABC):
    """One snapshot of the store, bound to one scope or, for store-wide work, to none."""

    dialect = "sqlite"
    scope = 0  # no row has this, so a scope that was never written reads as empty
    revision = 0  # goes up with every change to the scope's items

    @abstractmethod
    def tuples(self, sql: str, /, **parameters: Any) -> list[tuple[Any, ...]]:
        """Run a statement and give its rows, if it has any."""

    @abstractmethod
    def rows(self, sql: str, /, **parameters: Any) -> list[Row]:
        """Like `tuples`, with each row keyed by column name."""

    @abstractmethod
    def run_many(self, sql: str, rows: Iterable[Mapping[str, Any]]) -> None:
        """Run a statement once for each set of parameters."""

    @abstractmethod
    def script(self, sql: str) -> None:
        """Run schema statements, with `{blob}` and `{serial}` in this database's spelling."""

    @abstractmethod
    def new_ids(self, count: int) -> Sequence[int]:
        """Rising ids that the store has never given out."""

    @abstractmethod
    def last_id(self) -> int:
        """No id above this has ever been given out."""

    @abstractmethod
    def use_ids_up_to(self, id: int) -> None:
        """Do this last in a store-wide write: on PostgreSQL, a rollback does not undo it."""

    def run(self, sql: str, /, **parameters: Any) -> None:
        self.tuples(sql, **parameters)

    def row(self, sql: str, /, **parameters: Any) -> Row | None:
        return next(iter(self.rows(sql, **parameters)), None)

    def column(self, sql: str, /, **parameters: Any) -> list[Any]:
        return [row[0] for row in self.tuples(sql, **parameters)]

    def value(self, sql: str, /, **parameters: Any) -> Any:
        return next(iter(self.column(sql, **parameters)), None)

    def setting(self, name: str) -> str | None:
        value: str | None = self.value("SELECT value FROM settings WHERE name = :name", name=name)
        return value

    def set_setting(self, name: str, value: str | None) -> None:
        self.run("DELETE FROM settings WHERE name = :name", name=name)
        if value is not None:
            self.run("INSERT INTO settings VALUES (:name, :value)", name=name, value=value)

    def enter(self, scope: Scope, *, create: bool = False, lock: str = "") -> None:
        """Bind `:scope`. A store-wide transaction may enter one scope after another."""
        names = {"user": scope.user, "project": scope.project, "environment": scope.environment}
        while not (found := self.tuples(FIND_SCOPE + lock, **names)) and create:
            self.run(ADD_SCOPE, **names)
        self.scope, self.revision, version = found[0] if found else (0, 0, None)
        refuse_newer(int(version or 0))  # another process may have migrated the store

    @contextmanager
    def visiting(
        self, scope: Scope, hold: Literal["SHARE", "UPDATE"] | None = None
    ) -> Iterator[None]:
        """Bind `:scope` to another for a while. A write can `hold` it against others' changes."""
        own = self.scope, self.revision
        self.enter(scope, lock=f"FOR {hold}" if hold and self.dialect == "postgres" else "")
        try:
            yield
        finally:
            self.scope, self.revision = own


class Store(Protocol):
    """A database. Its methods may be called from any thread."""

    location: str  # fit to show: it holds no password
    encrypted: bool

    def read(self, scope: Scope | None = None) -> AbstractContextManager[Transaction]:
        """A snapshot. It never waits for a writer."""

    def write(
        self, scope: Scope | None = None, *, wait: bool = True
    ) -> AbstractContextManager[Transaction]:
        """Sole write access to a scope, or with none to the whole store. Durable on exit."""

    def erasing(self, scope: Scope | None = None) -> AbstractContextManager[Transaction]:
        """A write, after which what it deleted is also cleared from the disk as far as can be."""

    def check(self) -> list[Check]: ...

    def close(self) -> None: ...
