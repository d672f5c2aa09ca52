"""What hooks leave for each other in the cache folder. No text of a memory or a turn is in it."""

import hashlib
import json
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from platformdirs import user_cache_path

CONVERSATION_KEPT_SECONDS = 30 * 24 * 3600


def _folder(name: str) -> Path:
    folder = user_cache_path("wellkept", False) / "hooks" / name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _file(thread: str, suffix: str) -> Path:
    return _folder("conversations") / f"{_digest(thread)}.{suffix}"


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


def start_marker(thread: str) -> Path:
    """A file that holds how a conversation began, until a prompt has brought its start's text."""
    return _file(thread, "start")


def failure_file() -> Path:
    """Where a worker, which has no terminal, leaves the cause of its failure."""
    return _folder("") / "failure.txt"


def note_scheduled(thread: str, prompts: Iterable[str]) -> None:
    """Leave digests of the prompts that the agent has set for later, in place of the last ones."""
    _file(thread, "scheduled").write_text(" ".join(_digest(each.strip()) for each in prompts))


def is_scheduled(thread: str, prompt: str) -> bool:
    file = _file(thread, "scheduled")
    return file.exists() and _digest(prompt) in file.read_text()
