"""Keeps capture's workers in order, and notices one that was killed.

Each has a place in the queue: an empty file that is named after its event's time, and that is
locked for as long as the worker lives.
"""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from wellkept.integrations.coding_agents import failures
from wellkept_hook import folder, join_queue

WAIT_SECONDS = 150  # longer than a worker waits for a busy store
KILLED = "Its process was stopped. `wellkept setup AGENT --import` brings in what is missing."


def wait_for_queue(before: int, seconds: float) -> None:
    """Wait until the events from before this time are stored, or the seconds are up."""
    deadline = time.monotonic() + seconds
    while _is_anyone_ahead(before) and time.monotonic() < deadline:
        time.sleep(0.02)


@contextmanager
def in_order(at: int) -> Iterator[None]:
    """Run after the workers of earlier events, so that a reply is not stored before its prompt."""
    place = Path(folder("queue"), str(at))
    held = None if place.exists() else join_queue(at)  # a hook's worker inherits its place
    try:
        wait_for_queue(at, WAIT_SECONDS)
        yield
    finally:
        place.unlink(missing_ok=True)
        if held is not None:
            os.close(held)


def _is_anyone_ahead(at: int) -> bool:
    """The place of a worker that has died is cleared, and reported at the next start."""
    for place in Path(folder("queue")).glob("[0-9]*"):
        with suppress(FileNotFoundError):
            if int(place.name) >= at:
                continue
            if _is_held(place):
                return True
            place.unlink()  # a worker that ends well has done this before its lock is released
            failures.CAPTURE.note(KILLED)
    return False


def _is_held(place: Path) -> bool:
    if sys.platform == "win32":  # where a process cannot hand a lock on
        return place.stat().st_mtime > time.time() - WAIT_SECONDS
    import fcntl

    with place.open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False
