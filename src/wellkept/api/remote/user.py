"""One scope's memory on a server."""

import dataclasses
import json
import os
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

from wellkept.api.documents import DocumentStore
from wellkept.api.remote.connection import Connection, acting_for
from wellkept.api.remote.forwarding import Endpoint, forwarded, local_only
from wellkept.api.remote.thread import RemoteThread, Settings
from wellkept.api.thread import Thread
from wellkept.api.user import User
from wellkept.calls import Effect
from wellkept.core import checks, transfer
from wellkept.core.transfer import File
from wellkept.core.transfer.reports import Imported
from wellkept.errors import InvalidInput, LocalOnly
from wellkept.formats.markdown.page import is_markdown
from wellkept.records import Context, Scope
from wellkept.search.index import Progress

NO_FOLDERS = "it has no access to your folders."
EMBEDDED_AT_ONCE = 200  # for each request, so that none runs into a proxy's time limit


class RemoteDocuments(DocumentStore):
    def __init__(self, line: Endpoint) -> None:
        self._line = dataclasses.replace(line, owner="documents")

    put = forwarded(DocumentStore.put)
    get = forwarded(DocumentStore.get)
    keys = forwarded(DocumentStore.keys)
    list = forwarded(DocumentStore.list)
    search = forwarded(DocumentStore.search)
    rename = forwarded(DocumentStore.rename)
    renew = forwarded(DocumentStore.renew)
    delete = forwarded(DocumentStore.delete)


class RemoteUser(User):
    def __init__(
        self,
        connection: Connection,
        settings: Settings,
        scope: Scope,
        included: tuple[Scope, ...] = (),
    ) -> None:
        self._line = Endpoint(connection, "user", acting_for(scope, included))
        self._settings, self._scope, self._included = settings, scope, included

    get = forwarded(User.get)
    stats = forwarded(User.stats)
    remember = forwarded(User.remember)
    remember_many = forwarded(User.remember_many)
    facts = forwarded(User.facts)
    sections = forwarded(User.sections)
    facts_under = forwarded(User.facts_under)
    history = forwarded(User.history)
    sources = forwarded(User.sources)
    update = forwarded(User.update)
    retire = forwarded(User.retire)
    restore = forwarded(User.restore)
    log = forwarded(User.log)
    log_many = forwarded(User.log_many)
    logs = forwarded(User.logs)
    recall = forwarded(User.recall)
    related = forwarded(User.related)
    quote = forwarded(User.quote)
    forget = forwarded(User.forget)
    erase = forwarded(User.erase)
    review = forwarded(User.review)
    feedback = forwarded(User.feedback)
    confirm = forwarded(User.confirm)
    merge = forwarded(User.merge)
    replace = forwarded(User.replace)
    prune = forwarded(User.prune)
    sync = local_only(User.sync, NO_FOLDERS)
    watch = local_only(User.watch, NO_FOLDERS)
    unlink = local_only(User.unlink, NO_FOLDERS)
    write_once = local_only(User.write_once, "it cannot run your function.")
    undo = local_only(User.undo, "it takes back a write_once.")

    @property
    def scope(self) -> Scope:
        return self._scope

    @property
    def included(self) -> tuple[Scope, ...]:
        return self._included

    @property
    def documents(self) -> DocumentStore:
        return RemoteDocuments(self._line)

    @property
    def _location(self) -> str:
        return self._line.connection.url

    def including(self, *others: User) -> User:
        own, included = self.scope, self._with(others)
        for each in included:
            differs = {"user": each.user} if each.shared else {"project": each.project}
            if each != dataclasses.replace(own, **differs):
                raise LocalOnly(
                    "A server reads a user only with their other projects, "
                    "and with the shared scopes of their own project."
                )
        return RemoteUser(self._line.connection, self._settings, own, included)

    def _thread(self, id: str, cursor: str | None = None) -> Thread:
        return RemoteThread(self._line, self.scope, self._settings, id, cursor)

    def threads(self, **options: Any) -> list[Thread]:
        return [
            self._thread(*each)
            for each in self._line.call("threads", list[tuple[str, str]], **options)
        ]

    def context(self, query: str | None = None, *, budget: int = 1500, **options: Any) -> Context:
        return self._fitted("context", "budget", budget, {"query": query, **options})

    def preview(self, message: str, *, recall: int = 1000, **options: Any) -> Context:
        return self._fitted("preview", "recall", recall, {"message": message, **options})

    def _fitted(self, method: str, limit: str, most: int, options: dict[str, Any]) -> Context:
        """The server counts tokens its own way. Ask it for less until the caller's count fits."""
        options = {n: list(v) if isinstance(v, Iterator) else v for n, v in options.items()}
        budget = most
        while True:
            block: Context = self._line.call(method, Context, **options, **{limit: budget})
            if self._settings.count is None or not block.text:
                return block
            if (size := self._settings.count(block.text)) <= most:
                return dataclasses.replace(block, tokens=size)
            budget = min(budget - 1, int(0.97 * block.tokens * most / size))

    def records(self) -> Iterator[dict[str, Any]]:
        line = self._line
        answer = line.connection.send("/v1/export", Effect.READS, line.headers, "GET")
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
        name, content = _read(file)
        seconds = None if (micros := checks.ttl(ttl)) is None else micros / 1e6
        given = {"name": name, "thread": checks.optional_name(thread, "thread"), "ttl": seconds}
        given |= {flag: checks.flag(value, flag) for flag, value in flags.items()}
        line, query = self._line, {n: value for n, value in given.items() if value is not None}
        # What is already there is not added again, so this is safe to repeat.
        answer = line.connection.send(
            "/v1/import", Effect.SETTLES, line.headers, params=query, content=content
        )
        imported: Imported = line.read(answer.content, Imported)
        if checks.flag(defer, "defer") or not imported.pending:
            return imported
        self.embed_pending(progress)
        return dataclasses.replace(imported, pending=0)

    def embed_pending(self, progress: Progress | None = None, *, limit: int | None = None) -> int:
        total, done = min(self.stats().pending, checks.page_size(limit)), 0
        while done < total:
            batch = min(total - done, EMBEDDED_AT_ONCE)
            if not (more := self._line.call("embed_pending", int, limit=batch)):
                break
            done += more
            if progress:
                progress(done, total)
        return done


def _read(file: File) -> tuple[str | None, bytes]:
    """A file's name without its ending, if it has one, and its bytes."""
    if not isinstance(file, str | os.PathLike):
        content = file.read()
        return None, content.encode() if isinstance(content, str) else content
    path = Path(file).expanduser()
    if path.is_dir() or is_markdown(path.name):
        raise LocalOnly(
            f"A server imports one JSON or zip file at a time, and no notes: {NO_FOLDERS}"
        )
    try:
        return path.stem, path.read_bytes()
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}.") from error
