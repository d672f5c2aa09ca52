"""The keys that a server accepts."""

from collections.abc import Iterable
from datetime import timedelta

from wellkept.core import checks, keys
from wellkept.core.engine import Engine
from wellkept.errors import InvalidInput
from wellkept.records import ApiKey
from wellkept.storage.stored import from_micros


class ApiKeys:
    """A store's keys. Get this from `Memory.keys`."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def create(
        self,
        *,
        project: str = "default",
        environment: str = "default",
        user: str | None = None,
        read_only: bool = False,
        name: str | None = None,
        read_shared: Iterable[str] = (),
        write_shared: Iterable[str] = (),
        any_project: bool = False,
        ttl: timedelta | None = None,
        metrics_only: bool = False,
    ) -> tuple[ApiKey, str]:
        """A new key, and its secret. Only a hash is stored, so the secret is given just once.

        It reaches only the shared scopes that it names, in `project`. To write includes to read.
        It stops working after `ttl`. One that is `metrics_only` opens `/metrics` and nothing else.
        """
        now, lasts = self._engine.clock.now(), checks.ttl(ttl)
        wanted = ApiKey(
            id="",
            name=checks.optional_name(name, "name"),
            project=checks.name(project, "project"),
            environment=checks.name(environment, "environment"),
            user=None if user is None else checks.user_id(user),
            read_only=checks.flag(read_only, "read_only"),
            created_at=from_micros(now),
            read_shared=checks.shared_names(read_shared, "read_shared"),
            write_shared=checks.shared_names(write_shared, "write_shared"),
            any_project=checks.flag(any_project, "any_project"),
            expires_at=None if lasts is None else from_micros(now + lasts),
            metrics_only=checks.flag(metrics_only, "metrics_only"),
        )
        reach = (user, any_project, wanted.read_shared, wanted.write_shared)
        if metrics_only and (any(reach) or {project, environment} != {"default"}):
            raise InvalidInput("A key for metrics reaches no user, project or shared scope.")
        if wanted.read_only and wanted.write_shared:
            raise InvalidInput("A read-only key cannot write to a shared scope.")
        return keys.create(self._engine.store, wanted)

    def verify(self, secret: str) -> ApiKey | None:
        """The key with this secret, or None if it is unknown, has expired or has been revoked."""
        return keys.verify(self._engine.store, secret, self._engine.clock.now())

    def revoke(self, id: str) -> ApiKey:
        """Erase a key, named by its id or secret. Every server refuses it from then on."""
        return keys.revoke(self._engine.store, id)

    def list(self) -> list[ApiKey]:
        """Every key, oldest first."""
        return keys.listed(self._engine.store)
