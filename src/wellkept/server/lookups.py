"""Looks keys up in the store, as seldom as is safe."""

from dataclasses import dataclass, field
from weakref import WeakValueDictionary

import anyio

from wellkept import ApiKey, ApiKeys, StorageError


@dataclass
class _Queue:
    """The requests that wait on one secret, and the latest answer for it."""

    turn: anyio.Lock = field(default_factory=anyio.Lock)
    begun: int = 0
    answered: int = 0
    answer: ApiKey | StorageError | None = None


class Lookups:
    """Requests with the same key share a lookup, but only one that began after they arrived.

    So a busy key costs few queries, and unlike with a cache, a revoked one stops at once.
    """

    def __init__(self, keys: ApiKeys) -> None:
        self._keys = keys
        self._queues: WeakValueDictionary[str, _Queue] = WeakValueDictionary()

    async def verify(self, secret: str) -> ApiKey | None:
        queue = self._queues.setdefault(secret, _Queue())
        too_early = queue.begun
        async with queue.turn:
            if queue.answered <= too_early:
                queue.begun += 1
                try:
                    queue.answer = await anyio.to_thread.run_sync(self._keys.verify, secret)
                except StorageError as error:  # shared too, or each would wait out its own timeout
                    queue.answer = error
                queue.answered = queue.begun
            if isinstance(queue.answer, StorageError):
                raise queue.answer
            return queue.answer
