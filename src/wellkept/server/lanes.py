"""Worker threads for each kind of request, so that a queue of one kind holds up no other."""

from collections.abc import Callable
from typing import Any, TypeVar

from anyio import CapacityLimiter, to_thread
from anyio.lowlevel import RunVar

from wellkept.wire.calls import CallEffect, PublicCall

T = TypeVar("T")
Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])


class Lane:
    """Runs so many blocking calls at once. The rest wait their turn without a thread."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._limiter: RunVar[CapacityLimiter] = RunVar("limiter")  # one for each event loop

    async def run(self, call: Callable[[], T]) -> T:
        if (limiter := self._limiter.get(None)) is None:
            self._limiter.set(limiter := CapacityLimiter(self._threads))
        return await to_thread.run_sync(call, limiter=limiter)

    def serves(self, endpoint: Endpoint) -> Endpoint:
        """A decorator that chooses this lane for a route."""
        vars(endpoint)["lane"] = self
        return endpoint


# Key lookups and the readiness probe have anyio's own threads to themselves.
READS = Lane(40)
WRITES = Lane(16)  # more would only wait for the same locks
MODEL_CALLS = Lane(40)  # routes that may wait seconds for a language model


def lane_for(call: PublicCall) -> Lane:
    return MODEL_CALLS if call.uses_model else READS if call.effect is CallEffect.READS else WRITES
