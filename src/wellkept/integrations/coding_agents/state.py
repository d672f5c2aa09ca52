"""What hooks leave for each other in the cache folder. No text of a memory or a turn is in it."""

import hashlib
import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from platformdirs import user_cache_path

CONVERSATION_KEPT_SECONDS = 30 * 24 * 3600
WORKER_SECONDS = 30  # a worker that has been in the queue for longer is not waited for


def _folder(name: str) -> Path:
    folder = user_cache_path("wellkept", False) / "hooks" / name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def _file(thread: str, suffix: str) -> Path:
    return _folder("conversations") / f"{hashlib.sha256(thread.encode()).hexdigest()}.{suffix}"


def _remove_older(folder: Path, seconds: float) -> None:
    for file in folder.iterdir():
        with suppress(OSError):
            if file.stat().st_mtime < time.time() - seconds:
                file.unlink()


@dataclass
class Shown:
    """What a conversation has before it, and so need not be given again."""

    ids: list[int] = field(default_factory=list)
    after: int = 0  # it shows its own messages after this id; compaction took the earlier ones
    forked: bool = False  # it also shows messages of another thread, yet to be added to `ids`

    @classmethod
    def load(cls, thread: str) -> "Shown":
        try:
            return cls(**json.loads(_file(thread, "json").read_bytes()))
        except (OSError, ValueError, TypeError):
            return cls()

    def save(self, thread: str) -> None:
        _file(thread, "json").write_text(json.dumps(asdict(self)))


def note_given(thread: str, at: int, ids: list[int]) -> None:
    """Leave the ids of what a hook gave, for capture to record in the thread."""
    _file(thread, f"{at}.given").write_text(" ".join(map(str, ids)))


def given(thread: str) -> dict[Path, list[int]]:
    """The ids that hooks gave and that no stored reply has recorded yet, by their file."""
    pattern, found = _file(thread, "*.given"), {}
    for file in pattern.parent.glob(pattern.name):
        with suppress(OSError, ValueError):
            found[file] = [int(id) for id in file.read_text().split()]
    return found


def remove_old_conversations() -> None:
    _remove_older(_folder("conversations"), CONVERSATION_KEPT_SECONDS)


def forget_marker(thread: str) -> Path:
    """A file that exists while the conversation is in a turn that called `forget`."""
    return _file(thread, "forget")


def failure_file() -> Path:
    """Where a worker, which has no terminal, leaves the cause of its failure."""
    return _folder("") / "failure.txt"


def join_queue(at: int) -> Path:
    """Take a place among the events that are still to be stored. `at` is in nanoseconds."""
    place = _folder("queue") / str(at)
    place.touch()
    return place


def wait_for_queue(before: int, seconds: float) -> None:
    """Wait until the events from before this time are stored, or the seconds are up."""
    folder, deadline = _folder("queue"), time.monotonic() + seconds
    while time.monotonic() < deadline:
        _remove_older(folder, WORKER_SECONDS)
        if not any(int(place.name) < before for place in folder.glob("[0-9]*")):
            return
        time.sleep(0.02)


@contextmanager
def in_order(at: int) -> Iterator[None]:
    """Run after the workers of earlier events, so that a reply is not stored before its prompt."""
    place = join_queue(at)
    try:
        wait_for_queue(at, WORKER_SECONDS)
        yield
    finally:
        place.unlink(missing_ok=True)
