"""Who may come in, and what they may reach.

A browser keeps one secret in a cookie, and an `Auth` turns it into a grant on every request. So a
server keeps no sessions, and any number of them agree on a revoked key at once.
"""

import hmac
import secrets
from dataclasses import dataclass
from threading import Lock
from typing import Protocol

from starlette.datastructures import Headers

from wellkept import ApiKey, Memory, Scope


@dataclass(frozen=True, slots=True)
class Grant:
    """The scopes that a visitor may open, where None stands for any."""

    user: str | None = None
    project: str | None = None
    environment: str | None = None
    read_only: bool = False
    key: ApiKey | None = None

    def covers(self, scope: Scope) -> bool:
        return self.key is None or self.key.may_read(scope)

    def may_change(self, scope: Scope | None) -> bool:
        return self.key.may_write(scope) if self.key and scope else not self.read_only

    @property
    def home(self) -> str:
        """The project that is meant when an address names none."""
        return self.key.project if self.key else "default"

    @property
    def has_choice(self) -> bool:
        """Whether there may be more than one scope to open."""
        shares = self.key is not None and bool(self.key.read_shared or self.key.write_shared)
        return shares or self.user is None or self.project is None


class Auth(Protocol):
    def enter(self, offered: str) -> str | None:
        """The secret for the browser to keep, if what it offers lets it in."""

    def grant(self, secret: str) -> Grant | None:
        """What a browser that holds this secret may do now."""


class KeyAuth:
    """Opens to an API key, as far as that key reaches."""

    def __init__(self, memory: Memory) -> None:
        self._keys = memory.keys

    def enter(self, offered: str) -> str | None:
        return offered if self.grant(offered) else None

    def grant(self, secret: str) -> Grant | None:
        if not (key := self._keys.verify(secret)) or key.metrics_only:
            return None
        project = None if key.any_project else key.project
        return Grant(key.user, project, key.environment, key.read_only, key)


class LinkAuth:
    """Opens the whole store to the first browser that brings `token`."""

    def __init__(self) -> None:
        self.token = secrets.token_urlsafe(24)
        self._session = secrets.token_urlsafe(32)
        self._used = Lock()

    def enter(self, offered: str) -> str | None:
        first = same(offered, self.token) and self._used.acquire(blocking=False)
        return self._session if first else None

    def grant(self, secret: str) -> Grant | None:
        return Grant() if same(secret, self._session) else None


def form_token(secret: str) -> str:
    """Proof that a form came from one of our pages. It gives the secret away to nobody."""
    return hmac.new(secret.encode(), b"wellkept form", "sha256").hexdigest()


def from_another_site(headers: Headers) -> bool:
    """By the browser's own word. This also covers signing in, where there is no token yet."""
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = headers.get("origin")
    return origin is not None and origin.partition("://")[2] != headers.get("host")


def same(offered: str, expected: str) -> bool:
    return hmac.compare_digest(offered.encode(), expected.encode())
