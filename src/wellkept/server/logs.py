"""Logs that hold no memory text, query or key."""

import json
import logging
import traceback
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, datetime

TRUSTED = ("wellkept.server", "wellkept.mcp", "uvicorn.error")
request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


def trace(error: BaseException) -> str:
    """A traceback without the errors' messages, which may quote what a caller sent."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    causes = list(error.exceptions) if isinstance(error, BaseExceptionGroup) else []
    if error.__cause__:
        causes.append(error.__cause__)
    return "\n".join([*map(trace, causes), f"{frames}{type(error).__qualname__}"])


class Discreet(logging.Formatter):
    """Of another library's record, shows where it came from and not what it says."""

    def format(self, record: logging.LogRecord) -> str:
        request = f" [{id}]" if (id := request_id.get()) else ""
        return f"{self.formatTime(record)} {record.levelname}{request} {_message(record)}"


class DiscreetJson(logging.Formatter):
    """The same as one line of JSON, with what a record has in `fields`."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat("T", "milliseconds"),
            "level": record.levelname,
            "request_id": request_id.get(),
            "message": _message(record),
        }
        fields = getattr(record, "fields", {}) if record.name.startswith(TRUSTED) else {}
        return json.dumps(line | fields)


def _message(record: logging.LogRecord) -> str:
    if record.name.startswith(TRUSTED):
        message = record.getMessage()
    else:
        message = f"{record.name} logged a message at {record.filename}:{record.lineno}"
    error = record.exc_info and record.exc_info[1]
    return f"{message}\n{trace(error)}" if error else message


@dataclass(frozen=True)
class Logs:
    """What a server logs, and how."""

    requests: bool = False
    as_json: bool = False

    def send_to_stderr(self) -> None:
        handler = logging.StreamHandler()
        handler.setFormatter(DiscreetJson() if self.as_json else Discreet())
        logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
        logging.captureWarnings(True)
        logging.getLogger("wellkept.server").setLevel(logging.INFO)
        logging.getLogger("wellkept.server.access").disabled = not self.requests
