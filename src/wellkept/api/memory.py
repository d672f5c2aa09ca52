"""An open store."""

import os
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Self

import wellkept
from wellkept import core
from wellkept.api.keys import ApiKeys
from wellkept.api.user import User
from wellkept.core import administration, checks, languages, storage_limit, unembedded
from wellkept.core.administration import Target
from wellkept.core.clock import Clock
from wellkept.core.engine import Engine
from wellkept.core.last_used import References
from wellkept.core.meter import Meter
from wellkept.core.tokens import TokenCounter, count_tokens
from wellkept.core.topics import chosen as topics_chosen
from wellkept.errors import InvalidInput, LocalOnly
from wellkept.models.choice import EmbedderSpec, choose_embedder, following_store
from wellkept.models.language import ModelSpec, choose_model
from wellkept.records import ApiKey, Check, Forgotten, Scope, Swept
from wellkept.search.index import Progress, SearchIndex
from wellkept.storage import open_store
from wellkept.storage.backups import back_up
from wellkept.wire.calls import adapted, local_only

if TYPE_CHECKING:
    from wellkept.wire.client import RemoteStore

CACHE_MB = 256
OPERATOR = "it is for whoever runs the server, with its database."
ONE_SCOPE = "it covers more than a key reaches. Do it for each user and project."


class Memory:
    """A store of memories, in a SQLite file, in a PostgreSQL database or behind a server's URL.

    It is safe to share between threads, and many processes may open the same store. With no
    `model`, there are no summaries, and promotion keeps the user's own words. `topics` names the
    only topics that it may keep. The scopes searched most recently are kept in memory, up to
    `cache_mb` MiB. A user's writes are refused beyond `max_user_bytes`. A server needs an
    `api_key`, and chooses all that for itself.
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
        cache_mb: int = CACHE_MB,
        api_key: str | None = None,
        max_user_bytes: int | None = None,
        topics: Iterable[str] | None = None,
    ) -> None:
        self._place: Engine | RemoteStore
        if max_user_bytes is not None:
            checks.whole(max_user_bytes, "max_user_bytes", 1, 2**50)
        self._max_user_bytes = max_user_bytes
        if administration.is_server(target):
            from wellkept.wire import client  # which imports pydantic and an HTTP client

            options: dict[str, object] = {"model": model, "embedder": embedder}
            options |= {"encryption_key": encryption_key, "clock": clock}
            options |= {"max_user_bytes": max_user_bytes, "topics": topics is not None}
            options |= {"allow_secrets": allow_secrets, "cache_mb": cache_mb != CACHE_MB}
            if chosen := [name for name, value in options.items() if value]:
                raise LocalOnly(f"{chosen[0]} is the server's to choose. Leave it out.")
            count = None if token_counter is count_tokens else token_counter
            self._place = client.RemoteStore(
                administration.locate(target), api_key, timezone, count
            )
            return
        if api_key is not None:
            raise InvalidInput("api_key is for a server. Give its URL, as in https://host.")
        encryption_key = administration.encryption_key(encryption_key)
        time = Clock(timezone or os.environ.get("WELLKEPT_TIMEZONE") or None, clock)
        cache_bytes = checks.whole(cache_mb, "cache_mb", 0, 2**30) * 2**20
        kept = topics_chosen(
            os.environ.get("WELLKEPT_TOPICS") or None if topics is None else topics
        )
        meter = Meter()
        language_model = choose_model(model, meter.add_model_call)
        vectors = choose_embedder(embedder)
        # Last, so that a bad argument leaves no file.
        store = open_store(administration.locate(target), encryption_key)
        try:
            vectors = following_store(embedder, vectors, administration.embedder_of(store))
            self._place = Engine(
                store=store,
                index=SearchIndex(store, vectors, cache_bytes),
                clock=time,
                last_used=References(store),
                meter=meter,
                model=language_model,
                count_tokens=token_counter,
                allow_secrets=allow_secrets,
                topics=kept,
            )
            self._engine.index.refresh_terms()
        except BaseException:
            store.close()
            raise

    @property
    def _engine(self) -> Engine:
        if not isinstance(self._place, Engine):
            raise LocalOnly("That cannot be done through a server.")
        return self._place

    @property
    @adapted
    def location(self) -> str:
        """The file's path, or the database's URL without its password."""
        return self._engine.store.location

    @property
    @adapted
    def encrypted(self) -> bool:
        return self._engine.store.encrypted

    @property
    @adapted
    def timezone(self) -> tzinfo:
        """The zone in which days begin and end."""
        return self._engine.clock.timezone

    @property
    @adapted
    def api_key(self) -> ApiKey | None:
        """What the key to a server may do, or None if this is the store itself."""
        return None

    @property
    @local_only(OPERATOR)
    def keys(self) -> ApiKeys:
        """The keys that `wellkept serve` accepts."""
        return ApiKeys(self._engine)

    @property
    @local_only("it shows its counts at /metrics.")
    def meter(self) -> Meter:
        """Counts of the tokens recalled, the facts promoted and the model's use, for metrics."""
        return self._engine.meter

    @adapted
    def now(self) -> datetime:
        """The present by the store's clock, in its time zone."""
        return self._engine.clock.local(self._engine.clock.now())

    @adapted
    def default_user(self) -> str:
        """Whose memory is meant when nobody is named. A server's key must be bound to them."""
        return "default"

    def user(
        self,
        id: str,
        project: str = "default",
        environment: str = "default",
        *,
        shared: Iterable[str] = (),
    ) -> User:
        """One scope's memory. Nothing is stored until something is written to it.

        Searches, blocks and windows also cover the shared scopes named: see `User.including`.
        """
        own = self._at(checks.scope(id, project, environment))
        names = checks.shared_names(shared, "shared")
        return own.including(*(self.shared(name, project, environment) for name in names))

    def shared(self, name: str, project: str = "default", environment: str = "default") -> User:
        """A scope that several people read, such as a team's conventions. It works as a user's."""
        return self._at(checks.shared_scope(name, project, environment))

    def _at(self, scope: Scope) -> User:
        if isinstance(self._place, Engine):
            return User(storage_limit.limited(self._place, scope, self._max_user_bytes))
        return User(self._place.at(scope))

    @adapted
    def scopes(
        self, *, project: str | None = None, environment: str | None = None, user: str | None = None
    ) -> list[Scope]:
        """Every personal scope that holds something, in order of name."""
        return administration.list_scopes(self._engine.store, project, environment, user)

    @adapted
    def shared_scopes(
        self, *, project: str | None = None, environment: str | None = None
    ) -> list[Scope]:
        """Every shared scope that holds something. Each has its name in `shared`."""
        store = self._engine.store
        return administration.list_scopes(store, project, environment, None, shared=True)

    @local_only(ONE_SCOPE)
    def erase(self, user: str, *, dry_run: bool = False) -> Forgotten:
        """Erase all about one user for good, in every project and environment."""
        return core.erasure.erase_everywhere(self._engine, user, dry_run)

    @local_only("it erases what has expired by itself.")
    def sweep(self) -> Swept:
        """Erase the expired threads and documents of every scope. Promoted facts stay."""
        return core.erasure.sweep(self._engine)

    @local_only(ONE_SCOPE)
    def export(self, file: "core.transfer.File", *, user: str | None = None) -> int:
        """Write every scope, or every scope of one user, as of one moment, as JSON Lines.

        Gives the number of items.
        """
        from wellkept.core.transfer import exporting

        chosen = None if user is None else administration.scopes_of(self._engine.store, user)
        return core.transfer.export(self._engine, exporting.records(self._engine, chosen), file)

    @adapted
    def import_(
        self,
        file: "core.transfer.File",
        *,
        project: str | None = None,
        environment: str | None = None,
        thread: str | None = None,
        allow_secrets: bool = False,
        progress: Progress | None = None,
        user: str | None = None,
        exclude_projects: Iterable[str] = (),
        ttl: timedelta | None = None,
        defer: bool = False,
        include_forgotten: bool = False,
    ) -> "wellkept.Imported":
        """Like `User.import_`, but each record goes to the user that the file names, or "default".

        A coding agent's transcripts and notes go to their repository's project, unless that is in
        `exclude_projects`. `user`, `project` and `environment` take the place of those in the file.
        """
        given = {"user": user, "project": project, "environment": environment}
        options = core.transfer.Options(
            {part: name for part, name in given.items() if name is not None},
            thread=thread,
            allow_secrets=allow_secrets,
            include_forgotten=include_forgotten,
            exclude_projects=tuple(checks.several(exclude_projects, "exclude_projects")),
            ttl=checks.ttl(ttl),
            defer=defer,
            progress=progress,
        )
        return core.transfer.import_(self._engine, file, options)

    @adapted
    def embed_pending(
        self,
        progress: Progress | None = None,
        *,
        limit: int | None = None,
        scopes: Sequence[Scope] | None = None,
    ) -> int:
        """Like `User.embed_pending`, for these scopes or for the whole store."""
        return unembedded.embed(self._engine, scopes, progress, limit)

    @local_only(OPERATOR)
    def count_pending(self) -> int:
        """How many items in the whole store are found by keyword only, until `embed_pending`."""
        return unembedded.count(self._engine)

    @local_only(OPERATOR)
    def backup(self, path: str | os.PathLike[str]) -> None:
        """Copy the store as of one moment to a new SQLite file, while others go on using it.

        The backup of an encrypted store is encrypted with the same key.
        """
        back_up(self._engine.store, Path(path).expanduser())

    @staticmethod
    def restore(
        backup: str | os.PathLike[str],
        target: Target = None,
        *,
        encryption_key: str | None = None,
        backup_key: str | None = None,
        confirm: Callable[[str], object] | None = None,
    ) -> str:
        """Put a backup in the place of a SQLite store that nothing has open, and give its path.

        All that the store held is lost. The backup is checked first, and stays as it is. Give
        `backup_key` if it differs from the store's key. Before an existing store is replaced,
        `confirm` is called with its path, and may raise to keep it. Safe to interrupt.
        """
        return administration.restore(Path(backup), target, encryption_key, backup_key, confirm)

    @local_only(OPERATOR)
    def encrypt(self, key: str) -> None:
        """Encrypt a plain SQLite store, which nothing else may have open. Safe to interrupt."""
        administration.set_key(self._engine.store, key, first=True)

    @local_only(OPERATOR)
    def rekey(self, new_key: str) -> None:
        """Change the key of a store that nothing else has open. Safe to interrupt."""
        administration.set_key(self._engine.store, new_key, first=False)

    @local_only(OPERATOR)
    def reindex(self, progress: Progress | None = None) -> int:
        """Switch the store to this `Memory`'s embedder, and give the number of items embedded.

        It also embeds what is pending, and repairs what `doctor` finds wrong with the index. After
        a switch, old turns are read again for the profile. Others may go on writing meanwhile. If
        interrupted, a second call carries on.
        """
        from wellkept.core import reindexing

        return reindexing.reindex(self._engine, progress)

    @adapted
    def language_advice(self) -> str | None:
        """How to switch embedders, if much of the text is not English and this one is."""
        return languages.advice(self._engine)

    @adapted
    def doctor(self) -> list[Check]:
        """Check the database, the embedder and the index."""
        return administration.doctor(self._engine)

    @adapted
    def close(self) -> None:
        self._engine.last_used.flush()
        self._engine.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
