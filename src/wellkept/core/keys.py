"""API keys: who may reach which scopes over HTTP."""

import hashlib
import re
import secrets
from dataclasses import replace

from wellkept.core import checks
from wellkept.errors import NotFound
from wellkept.records import ApiKey
from wellkept.storage import Store, keys

SECRET = re.compile(r"wk_(?P<id>[0-9a-f]{12})_[0-9a-f]{48}")


def create(store: Store, wanted: ApiKey) -> tuple[ApiKey, str]:
    key = replace(wanted, id=secrets.token_hex(6))
    secret = f"wk_{key.id}_{secrets.token_hex(24)}"
    with store.write() as tx:
        keys.insert(tx, key, _hash(secret))
    return key, secret


def verify(store: Store, secret: str, now: int) -> ApiKey | None:
    if not SECRET.fullmatch(secret):
        return None
    with store.read() as tx:
        return next(iter(keys.with_hash(tx, _hash(secret), now)), None)


def revoke(store: Store, id: str) -> ApiKey:
    secret = SECRET.fullmatch(checks.name(id, "id"))
    with store.erasing() as tx:
        for key in keys.delete(tx, secret["id"] if secret else id):
            return key
        raise NotFound("No key has that id. `wellkept keys list` shows them.")


def listed(store: Store) -> list[ApiKey]:
    with store.read() as tx:
        return keys.every(tx)


def _hash(secret: str) -> str:
    # A secret is 192 random bits, so a slow or salted hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()
