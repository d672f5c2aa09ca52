"""An open store."""

import os
from collections.abc import Callable
from datetime import datetime, tzinfo
from typing import Self

from wellkept.core import checks
from wellkept.core.clock import Clock
from wellkept.core.engine import Engine
from wellkept.core.indexing import Index, Progress
from wellkept.core.keys import Keys
from wellkept.core.references import References
from wellkept.core.threads.expiry import Sweeping
from wellkept.core.tokens import TokenCounter, count_tokens
from wellkept.core.transfer import StoreTransfer
from wellkept.core.user import User
from wellkept.errors import InvalidInput, WellkeptError
from wellkept.models.embedders import EmbedderSpec, choose_embedder
from wellkept.models.language import ModelSpec, choose_model
from wellkept.records import Check, Scope
from wellkept.storage import open_store, passages

Target = str | os.PathLike[str] | None


def locate(target: Target) -> str:
    """The path or URL meant: the one given, else `WELLKEPT_DB`, else the user's data folder."""
    if target is None:
        from platformdirs import user_data_path

        target = os.environ.get("WELLKEPT_DB") or user_data_path("wellkept", False) / "memory.db"
    located = os.fspath(target) if isinstance(target, os.PathLike) else target
    if located == ":memory:":
        raise InvalidInput(
            "A store is always on disk. For a throwaway one, use a temporary folder."
        )
    return checks.text(located, "The store's path")


class Memory(StoreTransfer, Keys, Sweeping):
    """A store of memories, in a SQLite file or a PostgreSQL database.

    It is safe to share between threads, and many processes may open the same store. With no
    `model`, everything works but summaries and promotion.
    """

    def __init__(
        self,
        target: Target = None,
        *,
        model: ModelSpec = None,
        embedder: EmbedderSpec = None,
        encryption_key: str | None = None,
        timezone: tzinfo | str | None = None,
        clock: Callable[[], datetime] | None = None,
        token_counter: TokenCounter = count_tokens,
        allow_secrets: bool = False,
    ) -> None:
        if encryption_key is None:
            encryption_key = os.environ.get("WELLKEPT_ENCRYPTION_KEY") or None
        if encryption_key is not None:
            checks.text(encryption_key, "The encryption key")
        time = Clock(timezone or os.environ.get("WELLKEPT_TIMEZONE") or None, clock)
        language_model, vectors = choose_model(model), choose_embedder(embedder)
        store = open_store(locate(target), encryption_key)  # last, so a bad argument leaves no file
        self._engine = Engine(
            store=store,
            index=Index(store, vectors),
            clock=time,
            references=References(store),
            model=language_model,
            count_tokens=token_counter,
            allow_secrets=allow_secrets,
        )

    @property
    def location(self) -> str:
        """The file's path, or the database's URL without its password."""
        return self._engine.store.location

    @property
    def encrypted(self) -> bool:
        return self._engine.store.encrypted

    @property
    def timezone(self) -> tzinfo:
        """The zone in which days begin and end."""
        return self._engine.clock.timezone

    def now(self) -> datetime:
        """The present by the store's clock, in its time zone."""
        return self._engine.clock.local(self._engine.clock.now())

    def user(self, id: str, project: str = "default", environment: str = "default") -> User:
        """One scope's memory. Nothing is stored until something is written to it."""
        scope = Scope(
            checks.name(id, "The user's id"),
            checks.name(project, "project"),
            checks.name(environment, "environment"),
        )
        return User(self._engine, scope)

    def scopes(self, *, project: str | None = None, environment: str | None = None) -> list[Scope]:
        """Every scope that holds something, in order of name."""
        with self._engine.store.read() as tx:
            rows = tx.tuples(
                """
                SELECT user_id, project, environment FROM scopes
                WHERE project = coalesce(:project, project)
                  AND environment = coalesce(:environment, environment)
                  AND EXISTS (SELECT 1 FROM items WHERE items.scope = scopes.id)
                """,
                project=checks.optional_name(project, "project"),
                environment=checks.optional_name(environment, "environment"),
            )
        return [Scope(*row) for row in sorted(rows)]

    def reindex(self, progress: Progress | None = None) -> int:
        """Switch the store to this `Memory`'s embedder, and give the number of items embedded.

        Others may go on writing meanwhile. If interrupted, a second call carries on.
        """
        return self._engine.index.rebuild(progress)

    def doctor(self) -> list[Check]:
        """Check the database and the embedder."""
        store, embedder = self._engine.store, self._engine.index.embedder
        with store.read() as tx:
            opened = Check("store", True, f"{self.location}, format {tx.setting('format')}")
        try:
            with store.read() as tx:
                passages.require_embedder(tx, embedder.name)
            self._engine.index.prepare([{"kind": "log", "text": "Is the model in working order?"}])
            embedding = Check("embedder", True, embedder.name)
        except WellkeptError as error:
            embedding = Check("embedder", False, str(error))
        return [opened, *store.check(), embedding, Check("time zone", True, str(self.timezone))]

    def close(self) -> None:
        self._engine.references.flush()
        self._engine.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
