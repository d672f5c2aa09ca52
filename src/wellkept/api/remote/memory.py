"""A store behind a server."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

from wellkept.api.memory import Memory
from wellkept.api.remote.connection import Connection
from wellkept.api.remote.forwarding import Endpoint, local_only
from wellkept.api.remote.thread import Settings
from wellkept.api.remote.user import RemoteUser
from wellkept.api.user import User
from wellkept.core import administration
from wellkept.core.administration import Target
from wellkept.core.tokens import TokenCounter, count_tokens
from wellkept.core.transfer import File
from wellkept.core.transfer.reports import Imported
from wellkept.errors import LocalOnly, NotFound, StorageError
from wellkept.records import ApiKey, Check, Scope
from wellkept.search.index import Progress

OPERATOR = "it is for whoever runs the server, with its database."
ONE_SCOPE = "it covers more than a key reaches. Do it for each user and project."


@dataclass(frozen=True)
class About:
    key: ApiKey
    has_model: bool
    timezone: str | None
    now: datetime
    version: str


class RemoteMemory(Memory):
    def __init__(
        self,
        target: Target = None,
        *,
        api_key: str | None = None,
        timezone: tzinfo | str | None = None,
        token_counter: TokenCounter = count_tokens,
        **options: Any,
    ) -> None:
        if chosen := [name for name, value in options.items() if value]:
            raise LocalOnly(f"{chosen[0]} is the server's to choose. Leave it out.")
        key = api_key or os.environ.get("WELLKEPT_API_KEY")
        self._line = Endpoint(Connection(administration.locate(target), key), "memory")
        try:
            self._about = self._ask()
            if timezone and str(timezone) != str(self.timezone):
                raise LocalOnly(f"Days begin and end in the server's time zone, {self.timezone}.")
        except BaseException:
            self.close()
            raise
        own_counter = None if token_counter is count_tokens else token_counter
        self._settings = Settings(self._about.has_model, own_counter)

    erase = local_only(Memory.erase, ONE_SCOPE)
    export = local_only(Memory.export, ONE_SCOPE)
    sweep = local_only(Memory.sweep, "it erases what has expired by itself.")
    count_pending = local_only(Memory.count_pending, OPERATOR)
    backup = local_only(Memory.backup, OPERATOR)
    encrypt = local_only(Memory.encrypt, OPERATOR)
    rekey = local_only(Memory.rekey, OPERATOR)
    reindex = local_only(Memory.reindex, OPERATOR)

    @property
    def keys(self) -> Any:
        raise LocalOnly(f"Keys cannot be managed through a server: {OPERATOR}")

    @property
    def meter(self) -> Any:
        raise LocalOnly("A server shows its counts at /metrics.")

    @property
    def location(self) -> str:
        return self._line.connection.url

    @property
    def encrypted(self) -> bool:
        return False

    @property
    def api_key(self) -> ApiKey:
        return self._about.key

    @property
    def timezone(self) -> tzinfo:
        name, now = self._about.timezone, self._about.now
        return ZoneInfo(name) if name else now.tzinfo or ZoneInfo("UTC")

    def now(self) -> datetime:
        return self._ask().now.astimezone(self.timezone)

    def _at(self, scope: Scope) -> User:
        """Where the key sets a part of the scope, "default" stands for that."""
        own = {part: getattr(self.api_key, part) for part in ("user", "project", "environment")}
        unnamed = {part: n for part, n in own.items() if n and getattr(scope, part) == "default"}
        return RemoteUser(self._line.connection, self._settings, replace(scope, **unnamed))

    def scopes(self, **names: str | None) -> list[Scope]:
        return [scope for scope in self._scopes(names) if not scope.shared]

    def shared_scopes(self, **names: str | None) -> list[Scope]:
        return [scope for scope in self._scopes(names) if scope.shared]

    def import_(
        self,
        file: File,
        *,
        user: str | None = None,
        project: str | None = None,
        environment: str | None = None,
        exclude_projects: Iterable[str] = (),
        **options: Any,
    ) -> Imported:
        if list(exclude_projects):
            raise LocalOnly("A server imports a file into one project, so none can be excluded.")
        into = self.user(user or "default", project or "default", environment or "default")
        return into.import_(file, **options)

    def embed_pending(
        self,
        progress: Progress | None = None,
        *,
        limit: int | None = None,
        scopes: Sequence[Scope] | None = None,
    ) -> int:
        done = 0
        for scope in self._scopes({}) if scopes is None else scopes:
            if done != limit:
                done += self._at(scope).embed_pending(progress, limit=limit and limit - done)
        return done

    def doctor(self) -> list[Check]:
        about = self._ask()
        return [
            Check("server", True, f"{self.location}, wellkept {about.version}"),
            Check("key", True, f"{about.key.id}, for project {about.key.project}"),
            Check("time zone", True, str(self.timezone)),
        ]

    def close(self) -> None:
        self._line.connection.close()

    def _ask(self) -> About:
        try:
            about: About = self._line.call("about", About)
        except NotFound:
            raise StorageError(
                f"{self.location} is not a wellkept server, or is too old."
            ) from None
        return about

    def _scopes(self, names: dict[str, str | None]) -> list[Scope]:
        found: list[Scope] = self._line.call("scopes", list[Scope], **names)
        return found
