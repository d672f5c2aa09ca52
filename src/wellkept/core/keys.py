"""API keys: who may reach which scopes over HTTP."""

import hashlib
import re
import secrets
from dataclasses import dataclass
from datetime import datetime

from wellkept.core import checks
from wellkept.core.engine import Engine, Opened
from wellkept.errors import NotFound
from wellkept.storage.items import from_micros
from wellkept.storage.store import Row

SECRET = re.compile(r"wk_(?P<id>[0-9a-f]{12})_[0-9a-f]{48}")


@dataclass(frozen=True, slots=True)
class ApiKey:
    """What a key may do. With no `user`, it may act for any user of its project and environment."""

    id: str
    name: str | None
    project: str
    environment: str
    user: str | None
    read_only: bool
    created_at: datetime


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
    ) -> tuple[ApiKey, str]:
        """A new key, and its secret. Only a hash is stored, so the secret is given just once."""
        id = secrets.token_hex(6)
        secret = f"wk_{id}_{secrets.token_hex(24)}"
        row = {
            "id": id,
            "hash": _hash(secret),
            "name": checks.optional_name(name, "name"),
            "project": checks.name(project, "project"),
            "environment": checks.name(environment, "environment"),
            "user_id": checks.optional_name(user, "The user's id"),
            "read_only": int(checks.flag(read_only, "read_only")),
            "created_at": self._engine.clock.now(),
        }
        with self._engine.store.write() as tx:
            tx.run(f"INSERT INTO api_keys ({', '.join(row)}) VALUES (:{', :'.join(row)})", **row)
        return _as_key(row), secret

    def verify(self, secret: str) -> ApiKey | None:
        """The key with this secret, or None if there is none or it has been revoked."""
        if not SECRET.fullmatch(secret):
            return None
        with self._engine.store.read() as tx:
            row = tx.row("SELECT * FROM api_keys WHERE hash = :hash", hash=_hash(secret))
        return _as_key(row) if row else None

    def revoke(self, id: str) -> ApiKey:
        """Erase a key, named by its id or secret. Every server refuses it from then on."""
        if secret := SECRET.fullmatch(checks.name(id, "id")):
            id = secret["id"]
        with self._engine.store.erasing() as tx:
            row = tx.row("DELETE FROM api_keys WHERE id = :id RETURNING *", id=id)
            if row is None:
                raise NotFound("No key has that id. `wellkept keys list` shows them.")
        return _as_key(row)

    def list(self) -> list[ApiKey]:
        """Every key, oldest first."""
        with self._engine.store.read() as tx:
            rows = tx.rows("SELECT * FROM api_keys ORDER BY created_at, id")
        return [_as_key(row) for row in rows]


class Keys(Opened):
    @property
    def keys(self) -> ApiKeys:
        """The keys that `wellkept serve` accepts."""
        return ApiKeys(self._engine)


def _hash(secret: str) -> str:
    # A secret is 192 random bits, so a slow or salted hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()


def _as_key(row: Row) -> ApiKey:
    return ApiKey(
        id=row["id"],
        name=row["name"],
        project=row["project"],
        environment=row["environment"],
        user=row["user_id"],
        read_only=bool(row["read_only"]),
        created_at=from_micros(row["created_at"]),
    )
