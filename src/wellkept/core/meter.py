"""Counts what an open store does, for whoever keeps metrics. Only numbers leave it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from wellkept.records import Usage

Listener = Callable[[str, int], None]
"""Called with the name of a count, and how much to add to it."""


class Meter:
    """What one `Memory` recalls, promotes and asks of its model. Get this from `Memory.meter`."""

    def __init__(self) -> None:
        self._listeners: list[Listener] = []

    @property
    def is_on(self) -> bool:
        return bool(self._listeners)

    @contextmanager
    def reporting_to(self, listener: Listener) -> Iterator[None]:
        """Call `listener(name, amount)` for each count until the block ends.

        It runs in the thread that did the work, so it must be quick and must not raise.
        """
        self._listeners.append(listener)
        try:
            yield
        finally:
            self._listeners.remove(listener)

    def add(self, **amounts: int) -> None:
        for listener in tuple(self._listeners):
            for name, amount in amounts.items():
                if amount:
                    listener(name, amount)

    def add_model_call(self, usage: Usage | None) -> None:
        """Count one call. A call that failed has no usage."""
        spent = usage or Usage()
        self.add(
            model_calls=1,
            model_failures=int(usage is None),
            model_input_tokens=spent.input_tokens,
            model_cached_tokens=spent.cached_tokens,
            model_output_tokens=spent.output_tokens,
        )
