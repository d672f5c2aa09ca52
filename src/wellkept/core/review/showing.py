"""How facts and evidence are shown to the model that reviews them."""

from collections.abc import Sequence

from wellkept import secrets
from wellkept.core.engine import Scoped
from wellkept.models.language import LanguageModel
from wellkept.records import Fact, LogEntry, Message
from wellkept.storage.stored import to_json

Shown = dict[str, object]

EXCERPT_CHARS = 500
LARGE_CONTEXT = 200_000  # tokens


def room(scoped: Scoped, model: LanguageModel, system: str) -> int:
    """The tokens that a call has for data. A third of the context is left for schema and answer."""
    return (model.context_tokens or LARGE_CONTEXT) * 2 // 3 - scoped.engine.count_tokens(system)


def fitting(scoped: Scoped, records: Sequence[Shown], room: int) -> list[Shown]:
    """As many of the first records as fit, and at least one."""
    for count, record in enumerate(records):
        room -= scoped.engine.count_tokens(to_json(record))
        if room < 0:
            return list(records[: max(count, 1)])
    return list(records)


def shown(scoped: Scoped, item: Fact | LogEntry | Message) -> Shown:
    label = item.key if isinstance(item, Fact) else getattr(item, "speaker", None)
    return {
        "id": item.id,
        "date": item.at.astimezone(scoped.clock.timezone).date().isoformat(),
        "text": excerpt(f"{label}: {item.text}" if label else item.text),
    }


def excerpt(text: str) -> str:
    return secrets.redact(text).strip()[:EXCERPT_CHARS]
