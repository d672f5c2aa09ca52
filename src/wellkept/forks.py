"""Lets an open `Memory` be used on both sides of a fork.

A child process inherits its parent's locks and sockets, but none of its other threads. So:

- use this module's `Lock`, which is never inherited while another thread holds it;
- call native code that has locks of its own inside `postponed()`;
- keep an HTTP client in a `per_process` property, or two processes would read one socket;
- let go of other connections with `after_fork`.
"""

import os
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from typing import Any, Generic, TypeVar
from weakref import WeakKeyDictionary

T = TypeVar("T")
PATIENCE_SECONDS = 60  # after which a fork goes ahead, rather than hang the program


class _Gate:
    """Keeps a fork apart from the blocks that other threads must not be in when it happens."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._inside: list[int] = []  # a thread's id, once for each block that it is in
        self._forks = 0

    def __enter__(self) -> None:
        me = threading.get_ident()
        with self._changed:
            while self._forks and me not in self._inside:
                self._changed.wait()
            self._inside.append(me)

    def __exit__(self, *exception: object) -> None:
        with self._changed:
            self._inside.remove(threading.get_ident())
            if self._forks:
                self._changed.notify_all()

    def close(self) -> None:
        """Wait until no other thread is inside, and keep them out until `open`."""
        self._changed.acquire()
        self._forks += 1
        me = {threading.get_ident()}
        self._changed.wait_for(lambda: me.issuperset(self._inside), PATIENCE_SECONDS)

    def open(self) -> None:
        self._forks -= 1
        self._changed.notify_all()
        self._changed.release()

    def reset(self) -> None:
        """Open the gate in a child, where no other thread exists."""
        self._changed, self._forks = threading.Condition(), 0
        self._inside = [thread for thread in self._inside if thread == threading.get_ident()]


_gate = _Gate()
_generation = 0  # how many forks lie between the first process and this one
_resets: WeakKeyDictionary[Any, Callable[[Any], None]] = WeakKeyDictionary()


def postponed() -> AbstractContextManager[None]:
    """Make a fork in another thread wait until the block ends. Blocks may be nested."""
    return _gate


class Lock:
    """A lock for `with` blocks. A fork waits for its release, so what it guards is never torn."""

    def __init__(self) -> None:
        self._lock = threading.Lock()

    def __enter__(self) -> None:
        with ExitStack() as unless_interrupted:
            unless_interrupted.enter_context(_gate)
            self._lock.acquire()
            unless_interrupted.pop_all()

    def __exit__(self, *exception: object) -> None:
        self._lock.release()
        _gate.__exit__()


class per_process(Generic[T]):
    """Like `cached_property`, but a forked child makes a value of its own."""

    def __init__(self, make: Callable[[Any], T]) -> None:
        self._make = make
        self.__doc__ = make.__doc__

    def __get__(self, owner: object, _class: type | None = None) -> T:
        if owner is None:
            return self  # type: ignore[return-value]
        # The parent's value is kept, because collecting it might close what the parent still uses.
        made: dict[int, T] = vars(owner).setdefault(f"_{self._make.__name__}_by_process", {})
        if _generation not in made:
            made.setdefault(_generation, self._make(owner))
        return made[_generation]


def after_fork(owner: T, reset: Callable[[T], None]) -> None:
    """Have every child call `reset(owner)` first of all, for as long as `owner` exists."""
    _resets[owner] = reset


def _start_child() -> None:
    global _generation
    _generation += 1
    _gate.reset()
    for owner, reset in list(_resets.items()):
        reset(owner)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_gate.close, after_in_parent=_gate.open, after_in_child=_start_child)
