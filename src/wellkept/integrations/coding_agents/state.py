"""What hooks leave for each other in the cache folder. No text of a memory or a turn is in it."""

import hashlib
import json
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from wellkept_hook import folder

CONVERSATION_KEPT_SECONDS = 30 * 24 * 3600


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _file(thread: str, suffix: str) -> Path:
    return Path(folder("conversations"), f"{_digest(thread)}.{suffix}")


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
        file = _file(thread, "json")
        file.unlink(missing_ok=True)  # a file that is overwritten makes ext4 wait for the disk
        file.write_text(json.dumps(vars(self)))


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
    for file in Path(folder("conversations")).iterdir():
        with suppress(OSError):
            if file.stat().st_mtime < time.time() - CONVERSATION_KEPT_SECONDS:
                file.unlink()


def forget_marker(thread: str) -> Path:
    """A file that exists while the conversation is in a turn that called `forget`."""
    return _file(thread, "forget")


def start_marker(thread: str) -> Path:
    """A file that holds how a conversation began, until a prompt has brought its start's text."""
    return _file(thread, "start")


def note_headless(thread: str, headless: bool) -> None:
    """Leave whether a script runs the agent, which a detached worker cannot find out."""
    marker = _file(thread, "headless")
    marker.touch() if headless else marker.unlink(missing_ok=True)


def is_headless(thread: str) -> bool:
    return _file(thread, "headless").exists()


def note_scheduled(thread: str, prompts: Iterable[str]) -> None:
    """Leave digests of the prompts that the agent has set for later, in place of the last ones."""
    _file(thread, "scheduled").write_text(" ".join(_digest(each.strip()) for each in prompts))


def is_scheduled(thread: str, prompt: str) -> bool:
    file = _file(thread, "scheduled")
    return file.exists() and _digest(prompt) in file.read_text()
