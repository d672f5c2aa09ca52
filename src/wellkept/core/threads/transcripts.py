"""A thread as the summariser and promotion read it: only what was said, and no credentials."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from wellkept import secrets
from wellkept.core.engine import Engine
from wellkept.core.erasure import withheld
from wellkept.core.threads.fitting import Trimmer
from wellkept.storage.stored import StoredItem

MESSAGE_TOKENS = 4_000  # a longer message is mostly pasted matter, and is read by its two ends


@dataclass(frozen=True)
class Transcript:
    """One model call's worth of messages. `last` is the id of the last one read or passed over."""

    messages: list[StoredItem]
    text: str
    last: int | None


def read(engine: Engine, messages: Iterable[StoredItem], tokens: int) -> Transcript:
    """The first messages that fit, as one JSON object a line, so that none can forge another."""
    taken: list[StoredItem] = []
    lines, last = [], None
    for message in messages:
        if message.text.strip():
            line = _line(engine, message)
            tokens -= engine.count_tokens(line)
            if tokens < 0 and taken:
                break
            taken.append(message)
            lines.append(line)
        last = message.id
    return Transcript(taken, "\n".join(lines), last)


def _line(engine: Engine, message: StoredItem) -> str:
    text = secrets.redact(withheld.readable(message))
    trimmer = Trimmer(engine.count_tokens)
    if trimmer.cut(text, MESSAGE_TOKENS) != text:
        head = trimmer.cut(text, MESSAGE_TOKENS // 2)
        text = f"{head}\n{text[-len(head) :]}"
    fields = {
        "message": message.id,
        "date": f"{engine.clock.local(message.at):%Y-%m-%d %A}",
        "role": message.role,
        **({"speaker": secrets.redact(message.speaker)} if message.speaker else {}),
        "text": text,
    }
    return json.dumps(fields, ensure_ascii=False)
