"""A thread as the summariser and promotion read it: only what was said, and no credentials."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from wellkept import secrets
from wellkept.core.engine import Engine
from wellkept.core.erasure import withheld
from wellkept.core.messages import said
from wellkept.core.threads.fitting import CUT, LONGEST_TOKEN
from wellkept.errors import ModelError
from wellkept.formats import harness
from wellkept.models.language import LanguageModel
from wellkept.storage.stored import StoredItem

MESSAGE_TOKENS = 4_000  # a longer message is mostly pasted matter, and is read by its two ends
ANSWER_SHARE = 0.3  # of a model's context, kept for its answer and for errors in our count
SMALLEST_ROOM = 300


@dataclass(frozen=True)
class Transcript:
    """One model call's worth of messages. `last` is the id of the last one read or passed over."""

    messages: list[StoredItem]
    text: str
    last: int | None


def room(engine: Engine, model: LanguageModel, instructions: str, wanted: int) -> int:
    """Return the tokens that one call has for its material: `wanted`, or what the model holds.

    Some servers drop the start of a longer request without a word, and the instructions with it.
    """
    if (context := model.context_tokens) is None:
        return wanted
    left = int(context * (1 - ANSWER_SHARE)) - engine.count_tokens(instructions)
    if left < SMALLEST_ROOM:
        raise ModelError(f"The model's context of {context:,} tokens is too small for this work.")
    return min(wanted, left)


def read(engine: Engine, messages: Iterable[StoredItem], tokens: int) -> Transcript:
    """The first messages that fit, as one JSON object a line, so that none can forge another."""
    fitting: list[StoredItem] = []
    lines, last, longest = [], None, min(tokens, MESSAGE_TOKENS)
    for message in messages:
        if message.text.strip():
            written = line(engine, message, longest)
            tokens -= engine.count_tokens(f"{written}\n")
            if tokens < 0 and fitting:
                break
            fitting.append(message)
            lines.append(written)
        last = message.id
    return Transcript(fitting, "\n".join(lines), last)


def is_typed(message: StoredItem) -> bool:
    """Whether the person wrote a message, and not a script, a schedule or another agent."""
    return message.role == "user" and message.metadata.get(harness.ORIGIN) not in harness.ORIGINS


def readable(message: StoredItem) -> str:
    """Return what was said, less credentials and what may restate something forgotten."""
    # The text of a message in format 1 still holds what a harness added.
    return secrets.redact(said(message.role or "", withheld.readable(message)))


def line(engine: Engine, message: StoredItem, most: int) -> str:
    """Return a message as JSON, with its middle left out if it has more than `most` tokens."""
    fields = {
        "message": message.id,
        "date": f"{engine.clock.local(message.at):%Y-%m-%d %A}",
        "role": message.role,
        **({"speaker": secrets.redact(message.speaker)} if message.speaker else {}),
    }
    text = readable(message)
    size = min(len(text), most * LONGEST_TOKEN)
    while True:
        half = size // 2
        ends = text if size == len(text) else f"{text[:half]}{CUT}\n{text[len(text) - half :]}"
        written = json.dumps(fields | {"text": ends}, ensure_ascii=False)
        if not size or (tokens := engine.count_tokens(written)) <= most:
            return written
        size = size * most // (tokens + 1)
