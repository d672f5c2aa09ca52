import asyncio
import inspect
import threading

import pytest

from wellkept import NotFound, StorageError
from wellkept.aio import AsyncMemory

NO_WAITING = {"including", "shared", "user", "now", "default_user", "records"}
LEFT_OUT = {"watch"}  # its thread could not be cancelled


def public(thing):
    return {name for name in dir(thing) if not name.startswith("_")} - LEFT_OUT


def parameters(method):
    """As they are written, but where a twin takes an `AsyncUser`, the original takes a `User`."""
    written = inspect.signature(method).parameters.values()
    return [(each.kind, str(each).replace("Async", "")) for each in written]


def test_every_public_method_has_an_awaitable_twin(open_memory, path):
    memory = AsyncMemory(open_memory(path))
    user = memory.user("u")
    for twin in (memory, memory.keys, user, user.documents, asyncio.run(user.thread("t"))):
        missing = public(twin.blocking) - public(twin)
        assert not missing, f"Add {missing} to {type(twin).__name__}."
        for name in public(twin.blocking):
            ours, theirs = getattr(twin, name), getattr(twin.blocking, name)
            if inspect.ismethod(theirs):
                assert parameters(ours) == parameters(theirs)
                assert inspect.iscoroutinefunction(ours) == (name not in NO_WAITING), name
                assert name in NO_WAITING or ours.__wrapped__ is theirs.__func__, name


def test_from_opening_to_closing(target, embedder):
    async def use():
        async with AsyncMemory.open(target, embedder=embedder) as memory:
            user = memory.user("u")
            facts = await asyncio.gather(*(user.remember("Owns a canoe") for _ in range(4)))
            assert await user.facts() == facts[:1]
            await (await user.thread("t")).add("user", "Hello")
            [thread] = await user.threads()
            assert [message.text for message in await thread.messages()] == ["Hello"]
            assert [record async for record in user.records()][1:] == [*user.blocking.records()][1:]
            with pytest.raises(NotFound):
                await user.get(999)
        return memory

    with pytest.raises(StorageError, match="closed"):
        asyncio.run(use()).blocking.scopes()


def test_the_loop_runs_while_a_call_is_held_up(open_memory, path, embedder):
    started, released = threading.Event(), threading.Event()

    class Held:
        name = embedder.name

        def embed(self, texts):
            started.set()
            assert released.wait(30)
            return embedder.embed(texts)

    async def use():
        user = AsyncMemory(open_memory(path, embedder=Held())).user("u")
        writing = asyncio.create_task(user.log("Sold the bike"))
        await asyncio.to_thread(started.wait)
        assert await user.logs() == []
        released.set()
        assert [await writing] == await user.logs()

    asyncio.run(use())
