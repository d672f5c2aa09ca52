"""A thread as the summariser and promotion read it: only what was said, and no credentials."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from wellkept.core import secrets
from wellkept.core.engine import Engine
from wellkept.core.threads import messages, wording
from wellkept.core.threads.fitting import Scales
from wellkept.storage.store import Row

MESSAGE_TOKENS = 4_000  # a longer message is mostly pasted matter, and is read by its two ends


@dataclass(frozen=True)
class Transcript:
    """One model call's worth of messages. `last` is the id of the last one read or passed over."""

    rows: list[Row]
    text: str
    last: int | None


def read(engine: Engine, rows: Iterable[Row], tokens: int) -> Transcript:
    """The first rows that fit, as one JSON object a line, so that none can forge another."""
    taken: list[Row] = []
    lines, last = [], None
    for row in rows:
        if row["text"].strip():
            line = _line(engine, row)
            tokens -= engine.count_tokens(line)
            if tokens < 0 and taken:
                break
            taken.append(row)
            lines.append(line)
        last = row["id"]
    return Transcript(taken, "\n".join(lines), last)


def _line(engine: Engine, row: Row) -> str:
    text = wording.blot(secrets.redact(row["text"]), messages.withheld(row))
    scales = Scales(engine.count_tokens)
    if scales.cut(text, MESSAGE_TOKENS) != text:
        head = scales.cut(text, MESSAGE_TOKENS // 2)
        text = f"{head}\n{text[-len(head) :]}"
    fields = {
        "message": row["id"],
        "date": f"{engine.clock.local(row['at']):%Y-%m-%d %A}",
        "role": row["role"],
        **({"speaker": secrets.redact(row["speaker"])} if row["speaker"] else {}),
        "text": text,
    }
    return json.dumps(fields, ensure_ascii=False)
