"""What the models behind the official SDKs share. The SDKs load on first use, and do retries."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from wellkept.errors import ModelError, WellkeptError
from wellkept.records import Usage


@dataclass(frozen=True, slots=True)
class Reply:
    """A streamed reply, once whole. `message` holds the arguments of `thread.add`, if any.

    `calls` holds each tool call's id, name and arguments. A reply that stopped early has none,
    and `unfinished` gives the provider's reason.
    """

    message: dict[str, Any] | None
    calls: list[tuple[str, str, Any]]
    usage: Usage
    unfinished: str | None = None

    @classmethod
    def cut_short(cls, text: str, usage: Usage, reason: str) -> "Reply":
        message = {"role": "assistant", "content": text} if text.strip() else None
        return cls(message, [], usage, reason)


@contextmanager
def explained(model: str) -> Iterator[None]:
    """Around a call to an SDK, whose streams also let transport and parsing errors through."""
    try:
        yield
    except WellkeptError:
        raise
    except Exception as error:
        cause = f" ({error.__cause__})" if error.__cause__ else ""
        raise ModelError(f"The call to {model} failed: {error}{cause}") from error
