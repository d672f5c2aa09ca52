"""A thread on a server."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from wellkept.api.remote.forwarding import Endpoint, forwarded, local_only
from wellkept.api.thread import Thread
from wellkept.api.user import User
from wellkept.core import checks
from wellkept.core.promotion import Promotion
from wellkept.core.threads.window import Window
from wellkept.core.tokens import TokenCounter
from wellkept.errors import InvalidInput
from wellkept.records import Scope


@dataclass(frozen=True)
class Settings:
    """What a client's users and threads know without asking. `count` is a caller's own counter."""

    has_model: bool
    count: TokenCounter | None


class RemoteThread(Thread):
    def __init__(
        self, line: Endpoint, scope: Scope, settings: Settings, id: str, cursor: str | None = None
    ) -> None:
        self.id, self.cursor = checks.name(id, "A thread's id"), cursor
        self._line = replace(line, owner="thread", thread={"id": self.id})
        self._scope, self._settings = scope, settings

    add = forwarded(Thread.add)
    extend = forwarded(Thread.extend)
    merge = forwarded(Thread.merge)
    messages = forwarded(Thread.messages)
    last = forwarded(Thread.last)
    pop = forwarded(Thread.pop)
    info = forwarded(Thread.info)
    archive = forwarded(Thread.archive)
    delete = forwarded(Thread.delete)

    @property
    def has_model(self) -> bool:
        return self._settings.has_model

    def window(self, *arguments: Any, **options: Any) -> Window:
        if self._settings.count:
            return local_only(Thread.window, "it would need your token_counter.")(self)
        return forwarded(Thread.window)(self, *arguments, **options)

    def promote(self, *, also: Iterable[User] = ()) -> Promotion:
        scopes = [getattr(user, "scope", None) for user in checks.several(also, "also")]
        projects = [each.project for each in scopes if isinstance(each, Scope)]
        if scopes != [replace(self._scope, project=project) for project in projects]:
            raise InvalidInput(
                "also takes the same user in other projects: memory.user(id, project)."
            )
        done: Promotion = self._line.call("promote", Promotion, also=projects)
        return done

    def set_ttl(self, ttl: timedelta | None) -> None:
        self._set("ttl", ttl)

    def set_private(self, private: bool) -> None:
        self._set("private", private)

    def _set(self, name: str, value: object) -> None:
        """A thread that has no message yet is not stored, so each write brings its settings."""
        self._line.call(f"set_{name}", None, **{name: value})
        self._line = replace(self._line, thread={**(self._line.thread or {}), name: value})
