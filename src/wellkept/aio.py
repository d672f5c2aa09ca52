"""The public API for asyncio. Each call runs its blocking namesake in a worker thread.

Methods take their signatures and docstrings from those namesakes. Cancelling a call stops the wait
and not the work, so a write that has begun still completes.
"""

import asyncio
import functools
from collections.abc import AsyncIterator, Callable, Coroutine, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from datetime import datetime, tzinfo
from itertools import islice
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

from wellkept import ApiKey, ApiKeys, DocumentStore, Memory, Meter, Scope, Thread, User

__all__ = ["AsyncMemory", "AsyncThread", "AsyncUser"]

P = ParamSpec("P")
S = TypeVar("S")
R = TypeVar("R")
W = TypeVar("W")
RECORDS_AT_A_TIME = 500


class _Twin(Generic[S]):
    """Stands for `blocking`, which is there for the adapters and for code in other threads."""

    def __init__(self, blocking: S) -> None:
        self.blocking = blocking

    def __repr__(self) -> str:
        return f"Async{self.blocking!r}"


def _wrapped(
    method: Callable[Concatenate[S, P], R], wrap: Callable[[R], W]
) -> Callable[Concatenate[_Twin[S], P], Coroutine[Any, Any, W]]:
    @functools.wraps(method)
    async def call(self: _Twin[S], /, *arguments: P.args, **options: P.kwargs) -> W:
        own = getattr(self.blocking, method.__name__)  # a subclass may have its own
        return wrap(await asyncio.to_thread(own, *arguments, **options))

    return call


def _awaitable(
    method: Callable[Concatenate[S, P], R],
) -> Callable[Concatenate[_Twin[S], P], Coroutine[Any, Any, R]]:
    return _wrapped(method, lambda result: result)


def _in_thread(function: Callable[P, R]) -> Callable[P, Coroutine[Any, Any, R]]:
    @functools.wraps(function)
    async def call(*arguments: P.args, **options: P.kwargs) -> R:
        return await asyncio.to_thread(function, *arguments, **options)

    return call


def _opener(
    make: Callable[P, Memory],
) -> Callable[P, AbstractAsyncContextManager["AsyncMemory"]]:
    @asynccontextmanager
    async def open(*arguments: P.args, **options: P.kwargs) -> AsyncIterator["AsyncMemory"]:
        """Open a store with the arguments of `Memory`, for an `async with` block."""
        memory = AsyncMemory(await asyncio.to_thread(make, *arguments, **options))
        try:
            yield memory
        finally:
            await memory.close()

    return open


class AsyncThread(_Twin[Thread]):
    """A conversation. Get one from `AsyncUser.thread`."""

    add = _awaitable(Thread.add)
    extend = _awaitable(Thread.extend)
    merge = _awaitable(Thread.merge)
    messages = _awaitable(Thread.messages)
    last = _awaitable(Thread.last)
    pop = _awaitable(Thread.pop)
    info = _awaitable(Thread.info)
    digest = _awaitable(Thread.digest)
    window = _awaitable(Thread.window)
    promote = _awaitable(Thread.promote)
    close = _awaitable(Thread.close)
    archive = _awaitable(Thread.archive)
    set_ttl = _awaitable(Thread.set_ttl)
    set_private = _awaitable(Thread.set_private)
    delete = _awaitable(Thread.delete)

    @property
    def id(self) -> str:
        return self.blocking.id

    @property
    def cursor(self) -> str | None:
        return self.blocking.cursor

    @property
    def has_model(self) -> bool:
        return self.blocking.has_model


class AsyncDocumentStore(_Twin[DocumentStore]):
    put = _awaitable(DocumentStore.put)
    get = _awaitable(DocumentStore.get)
    keys = _awaitable(DocumentStore.keys)
    list = _awaitable(DocumentStore.list)
    search = _awaitable(DocumentStore.search)
    rename = _awaitable(DocumentStore.rename)
    renew = _awaitable(DocumentStore.renew)
    delete = _awaitable(DocumentStore.delete)


class AsyncApiKeys(_Twin[ApiKeys]):
    create = _awaitable(ApiKeys.create)
    list = _awaitable(ApiKeys.list)
    revoke = _awaitable(ApiKeys.revoke)
    verify = _awaitable(ApiKeys.verify)


class AsyncUser(_Twin[User]):
    """One scope's memory.

    There is no `watch`, whose thread could not be cancelled. Await `sync` in a loop instead.
    """

    remember = _awaitable(User.remember)
    remember_many = _awaitable(User.remember_many)
    get = _awaitable(User.get)
    facts = _awaitable(User.facts)
    profile = _awaitable(User.profile)
    build_profile = _awaitable(User.build_profile)
    people = _awaitable(User.people)
    sections = _awaitable(User.sections)
    facts_under = _awaitable(User.facts_under)
    history = _awaitable(User.history)
    sources = _awaitable(User.sources)
    related = _awaitable(User.related)
    update = _awaitable(User.update)
    retire = _awaitable(User.retire)
    restore = _awaitable(User.restore)
    log = _awaitable(User.log)
    log_many = _awaitable(User.log_many)
    logs = _awaitable(User.logs)
    recall = _awaitable(User.recall)
    context = _awaitable(User.context)
    preview = _awaitable(User.preview)
    quote = _awaitable(User.quote)
    excerpts = _awaitable(User.excerpts)
    forget = _awaitable(User.forget)
    erase = _awaitable(User.erase)
    feedback = _awaitable(User.feedback)
    review = _awaitable(User.review)
    confirm = _awaitable(User.confirm)
    merge = _awaitable(User.merge)
    replace = _awaitable(User.replace)
    prune = _awaitable(User.prune)
    export = _awaitable(User.export)
    export_for = _awaitable(User.export_for)
    import_ = _awaitable(User.import_)
    embed_pending = _awaitable(User.embed_pending)
    sync = _awaitable(User.sync)
    unlink = _awaitable(User.unlink)
    write_once = _awaitable(User.write_once)
    undo = _awaitable(User.undo)
    stats = _awaitable(User.stats)
    thread = _wrapped(User.thread, AsyncThread)
    threads = _wrapped(User.threads, lambda threads: [AsyncThread(each) for each in threads])

    @property
    def scope(self) -> Scope:
        return self.blocking.scope

    @property
    def included(self) -> tuple[Scope, ...]:
        return self.blocking.included

    def including(self, *others: "AsyncUser") -> "AsyncUser":
        return AsyncUser(self.blocking.including(*(each.blocking for each in others)))

    @property
    def documents(self) -> AsyncDocumentStore:
        return AsyncDocumentStore(self.blocking.documents)

    async def records(self) -> AsyncIterator[dict[str, Any]]:
        """The records that `export` writes, for `async for`."""
        records, loop = await asyncio.to_thread(self.blocking.records), asyncio.get_running_loop()
        worker = ThreadPoolExecutor(1)  # so that the snapshot is let go after its last read

        def read() -> list[dict[str, Any]]:
            return list(islice(records, RECORDS_AT_A_TIME))

        try:
            while page := await loop.run_in_executor(worker, read):
                for record in page:
                    yield record
        finally:
            if isinstance(records, Generator):
                worker.submit(records.close)
            worker.shutdown(wait=False)


class AsyncMemory(_Twin[Memory]):
    """A store. Use `async with AsyncMemory.open(...)`, or wrap a `Memory` that is already open."""

    open = staticmethod(_opener(Memory))
    scopes = _awaitable(Memory.scopes)
    shared_scopes = _awaitable(Memory.shared_scopes)
    erase = _awaitable(Memory.erase)
    sweep = _awaitable(Memory.sweep)
    export = _awaitable(Memory.export)
    import_ = _awaitable(Memory.import_)
    embed_pending = _awaitable(Memory.embed_pending)
    count_pending = _awaitable(Memory.count_pending)
    backup = _awaitable(Memory.backup)
    restore = staticmethod(_in_thread(Memory.restore))
    encrypt = _awaitable(Memory.encrypt)
    rekey = _awaitable(Memory.rekey)
    reindex = _awaitable(Memory.reindex)
    doctor = _awaitable(Memory.doctor)
    language_advice = _awaitable(Memory.language_advice)
    close = _awaitable(Memory.close)

    @property
    def keys(self) -> AsyncApiKeys:
        return AsyncApiKeys(self.blocking.keys)

    @property
    def api_key(self) -> ApiKey | None:
        return self.blocking.api_key

    @property
    def location(self) -> str:
        return self.blocking.location

    @property
    def encrypted(self) -> bool:
        return self.blocking.encrypted

    @property
    def timezone(self) -> tzinfo:
        return self.blocking.timezone

    @property
    def meter(self) -> Meter:
        return self.blocking.meter

    def now(self) -> datetime:
        return self.blocking.now()

    def default_user(self) -> str:
        return self.blocking.default_user()

    def user(
        self,
        id: str,
        project: str = "default",
        environment: str = "default",
        *,
        shared: Iterable[str] = (),
    ) -> AsyncUser:
        return AsyncUser(self.blocking.user(id, project, environment, shared=shared))

    def shared(
        self, name: str, project: str = "default", environment: str = "default"
    ) -> AsyncUser:
        return AsyncUser(self.blocking.shared(name, project, environment))
