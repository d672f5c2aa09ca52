"""What stands in for the store in `Memory("https://host")`. No model is loaded.

Each method that `api/` marks `@adapted` has its namesake here.
"""

import io
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

from wellkept import limits
from wellkept.core import checks, transfer
from wellkept.core.tokens import TokenCounter
from wellkept.core.transfer import File
from wellkept.core.transfer.reports import Imported
from wellkept.errors import InvalidInput, LocalOnly, NotFound, StorageError
from wellkept.formats import native
from wellkept.formats.markdown.page import is_markdown
from wellkept.projects.rules import CaptureRules
from wellkept.records import ApiKey, Check, Context, Scope, Stats
from wellkept.search.index import Progress
from wellkept.wire import codec
from wellkept.wire.calls import READS, SETTLES, CallEffect, Handle, PublicCall, Remote
from wellkept.wire.connection import Connection, acting_for

T = TypeVar("T")
EMBEDDED_AT_ONCE = 200  # for each request, so that none runs into a proxy's time limit


@dataclass(frozen=True)
class About:
    key: ApiKey
    has_model: bool
    timezone: str | None
    now: datetime
    version: str


class RemoteStore(Remote):
    """A server, as far as one key reaches. `count` is the caller's own token counter, if any."""

    def __init__(
        self, url: str, key: str | None, timezone: tzinfo | str | None, count: TokenCounter | None
    ) -> None:
        self.connection = Connection(url, key or os.environ.get("WELLKEPT_API_KEY"))
        self.count = count
        try:
            self.about = self._ask_about()
            self._ahead = self.about.now - datetime.now(UTC)  # so that `now` needs no request
            if timezone and str(timezone) != str(own := self.timezone()):
                raise LocalOnly(f"Days begin and end in the server's time zone, {own}.")
        except BaseException:
            self.close()
            raise

    def at(self, scope: Scope) -> "RemoteScope":
        return RemoteScope(self, Scope(**self._resolved(asdict(scope))))

    def location(self) -> str:
        return self.connection.url

    def encrypted(self) -> bool:
        return False

    def api_key(self) -> ApiKey:
        return self.about.key

    def default_user(self) -> str:
        if self.about.key.user is None:
            raise InvalidInput(
                "This key is bound to no user, so it is not clear whose memory is meant. Name "
                "the user (--user NAME), or use a key from: wellkept keys create --user NAME"
            )
        return self.about.key.user

    def timezone(self) -> tzinfo:
        name, now = self.about.timezone, self.about.now
        return ZoneInfo(name) if name else now.tzinfo or ZoneInfo("UTC")

    def now(self) -> datetime:
        return (datetime.now(UTC) + self._ahead).astimezone(self.timezone())

    def scopes(self, **names: str | None) -> list[Scope]:
        return [scope for scope in self._reachable(**names) if not scope.shared]

    def shared_scopes(self, **names: str | None) -> list[Scope]:
        return [scope for scope in self._reachable(**names) if scope.shared]

    def import_(self, file: File, exclude_projects: Iterable[str] = (), **options: Any) -> Imported:
        if list(exclude_projects):
            raise LocalOnly("A server imports a file into one project, so none can be excluded.")
        named = {part: options.pop(part, None) for part in ("user", "project", "environment")}
        if named["user"] is None:
            named["user"] = self.default_user()
        if named["project"] is None and self.about.key.any_project:
            _, content = _read(file)
            named["project"] = self._project_of(file, content, named["user"]) or None
            file = file if isinstance(file, str | os.PathLike) else io.BytesIO(content)
        scope = checks.scope(*("default" if name is None else name for name in named.values()))
        return self.at(scope).import_(file, **options)

    def embed_pending(
        self,
        progress: Progress | None = None,
        limit: int | None = None,
        scopes: Iterable[Scope] | None = None,
    ) -> int:
        most = limits.ID if limit is None else checks.whole(limit, "limit", 0, limits.ID)
        if scopes is None:
            scopes = filter(self.about.key.may_write, self._reachable())
        pending = {
            place: place.call("user.stats", READS, Stats).pending for place in map(self.at, scopes)
        }
        total, done = min(most, sum(pending.values())), 0
        for place in filter(pending.get, pending):
            while (batch := min(total - done, EMBEDDED_AT_ONCE)) > 0:
                more = place.call("user.embed_pending", SETTLES, int, arguments={"limit": batch})
                if not more:
                    break
                done += more
                if progress:
                    progress(done, max(done, total))
        return done

    def language_advice(self) -> None:
        """The embedder is the concern of whoever runs the server."""

    def doctor(self) -> list[Check]:
        about = self._ask_about()
        return [
            Check("server", True, f"{self.location()}, wellkept {about.version}"),
            Check("key", True, f"{about.key.id}, for project {about.key.project}"),
            Check("time zone", True, str(self.timezone())),
        ]

    def close(self) -> None:
        self.connection.close()

    def _ask_about(self) -> About:
        try:
            return self.connection.call("memory.about", READS, About)
        except NotFound:
            url = self.location()
            raise StorageError(f"{url} is not a wellkept server, or is too old.") from None

    def _reachable(self, **names: str | None) -> list[Scope]:
        given = self._resolved({part: checks.optional_name(n, part) for part, n in names.items()})
        return self.connection.call("memory.scopes", READS, list[Scope], arguments=given)

    def _resolved(self, names: Mapping[str, Any]) -> dict[str, Any]:
        """Where the key sets a part of a scope, "default" stands for that."""
        return {
            part: (name == "default" and getattr(self.about.key, part)) or name
            for part, name in names.items()
        }

    def _project_of(self, file: File, content: bytes, user: str) -> str | None:
        """The project that an export or a coding agent's transcript came from."""
        from wellkept.core.transfer import uploads

        if history := uploads.transcript(file, content):
            return uploads.project(history, lambda: [s.project for s in self.scopes(user=user)])
        with suppress(ValueError, KeyError, TypeError):  # the server says what is wrong with it
            header, scope = map(json.loads, islice(io.BytesIO(content), 2))
            return scope["project"] if native.is_header(header) else None
        return None


@dataclass(frozen=True)
class RemoteScope(Remote):
    """One scope on a server, and those that are read with it."""

    store: RemoteStore
    scope: Scope
    included: tuple[Scope, ...] = ()

    def __post_init__(self) -> None:
        for each in self.included:
            differs = {"user": each.user} if each.shared else {"project": each.project}
            if each != replace(self.scope, **differs):
                raise LocalOnly(
                    "A server reads a user only with their other projects, "
                    "and with the shared scopes of their own project."
                )

    def send(self, handle: Handle, call: PublicCall, arguments: dict[str, Any]) -> Any:
        """Make a call that `api/` marks `@call`."""
        parameters, gives = call.signature.parameters, call.signature.return_annotation
        sent = {
            name: self._encode(name, value, parameters[name].annotation)
            for name, value in arguments.items()
            if value is not ...
        }

        def ask() -> Any:
            name = f"{handle._owner}.{call.name}"
            return self.call(name, call.effect, gives, arguments=sent, thread=handle._state)

        if (count := self.store.count) is None or call.budget is None:
            return ask()
        if gives is not Context:
            raise LocalOnly(f"{call.name} through a server cannot use your token_counter.")
        # The server counts tokens its own way. Ask it for less until the caller's count fits.
        most = sent.setdefault(call.budget, parameters[call.budget].default)
        while (block := ask()).text and (size := count(block.text)) > most:
            sent[call.budget] = min(sent[call.budget] - 1, int(0.97 * block.tokens * most / size))
        return replace(block, tokens=size) if block.text else block

    def _encode(self, name: str, value: Any, annotation: Any) -> Any:
        if not codec.mentions(annotation, Handle):
            return codec.encode(name, value, annotation, self.store.timezone())
        scopes = [getattr(user, "scope", None) for user in checks.several(value, name)]
        projects = [each.project for each in scopes if isinstance(each, Scope)]
        if scopes != [replace(self.scope, project=project) for project in projects]:
            raise InvalidInput(
                f"{name} takes the same user in other projects: memory.user(id, project)."
            )
        return projects

    def call(self, name: str, effect: CallEffect, gives: type[T], **body: Any) -> T:
        return self.store.connection.call(name, effect, gives, self._headers, **body)

    @property
    def _headers(self) -> dict[str, str]:
        return acting_for(self.scope, self.included)

    def _location(self) -> str:
        return self.store.location()

    def has_model(self) -> bool:
        return self.store.about.has_model

    def records(self) -> Iterator[dict[str, Any]]:
        answer = self.store.connection.send("/v1/export", READS, self._headers, "GET")
        return map(json.loads, answer.content.splitlines())

    def export(self, file: File) -> int:
        return transfer.write(self.records(), file)

    def import_(
        self,
        file: File,
        *,
        thread: str | None = None,
        progress: Progress | None = None,
        ttl: timedelta | None = None,
        defer: bool = False,
        keep_ids: bool = False,
        **flags: bool,
    ) -> Imported:
        if keep_ids:
            raise LocalOnly("A server gives what it imports new ids.")
        from wellkept.core.transfer import uploads

        checks.flag(defer, "defer")
        name, content = _read(file)
        if history := uploads.transcript(file, content):
            rules = CaptureRules.saved()
            if report := uploads.left_out(history, rules):
                return report
            ttl = rules.ttl if ttl is None else ttl
        seconds = None if (micros := checks.ttl(ttl)) is None else micros / 1e6
        given = {"name": name, "thread": checks.optional_name(thread, "thread"), "ttl": seconds}
        given |= {flag: checks.flag(value, flag) for flag, value in flags.items()}
        query = {name: value for name, value in given.items() if value is not None}
        # What is already there is not added again, so this is safe to repeat.
        answer = self.store.connection.send(
            "/v1/import", SETTLES, self._headers, params=query, content=content
        )
        imported = self.store.connection.read(answer, Imported)
        if defer or not imported.pending:
            return imported
        self.embed_pending(progress)
        return replace(imported, pending=0)

    def embed_pending(self, progress: Progress | None = None, limit: int | None = None) -> int:
        return self.store.embed_pending(progress, limit, [self.scope])


def _read(file: File) -> tuple[str | None, bytes]:
    """A file's name without its ending, if it has one, and its bytes."""
    if not isinstance(file, str | os.PathLike):
        content = file.read()
        return None, content.encode() if isinstance(content, str) else content
    path = Path(file).expanduser()
    if path.is_dir() or is_markdown(path.name):
        raise LocalOnly("A server imports one JSON or zip file at a time, and no folder or notes.")
    try:
        return path.stem, path.read_bytes()
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}.") from error
