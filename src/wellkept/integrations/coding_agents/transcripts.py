"""Finds an event's turn in the host's transcript, with the reader that `import` uses."""

import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from wellkept import InvalidInput, redact
from wellkept.formats.chats import transcript
from wellkept.formats.chats.conversation import ChatHistory, Turn
from wellkept.integrations.coding_agents.descriptions import Stage
from wellkept.integrations.coding_agents.events import HookEvent

LAG_SECONDS = 1  # how long to wait for a reply to reach the transcript
ENDING_CHARS = 60


def read(event: HookEvent, at: datetime) -> ChatHistory | None:
    """The conversation, or None if there is no transcript that can be read."""
    deadline = time.monotonic() + LAG_SECONDS
    while (history := _read(event)) and event.stage is Stage.REPLY and event.text:
        turn = answered(history.turns, event.text, at)
        if (turn and turn.answer) or time.monotonic() > deadline:
            break
        time.sleep(LAG_SECONDS / 4)
    return history


def _read(event: HookEvent) -> ChatHistory | None:
    if event.transcript:
        path = Path(event.transcript)
        with suppress(OSError, InvalidInput), path.open(encoding="utf-8-sig") as text:
            return transcript(text, path.stem, str(event.folder))
    return None


def answered(turns: Sequence[Turn], reply: str, at: datetime) -> Turn | None:
    """The turn that ended with this reply. The transcript may lag behind it, or have gone on."""
    turn = next((t for t in reversed(turns) if t.messages and _by(at, t.messages[0].at)), None)
    ending = _squeezed(turn.answer[-1].text)[-ENDING_CHARS:] if turn and turn.answer else ""
    return turn if ending in _squeezed(reply) else None


def unfinished(turns: Sequence[Turn], prompt: str, at: datetime) -> Turn | None:
    """The turn of a stored prompt whose reply never came to be stored, as after an interrupt."""
    over = (t for t in reversed(turns) if t.messages[1:] and _by(at, t.messages[-1].at))
    return next((turn for turn in over if is_opened_by(turn, prompt)), None)


def is_opened_by(turn: Turn, prompt: str) -> bool:
    return bool(turn.prompt and _squeezed(redact(turn.prompt.text)) == _squeezed(redact(prompt)))


def _by(deadline: datetime, at: datetime | None) -> bool:
    return at is None or at.astimezone() <= deadline


def _squeezed(text: str) -> str:
    return "".join(text.split())
