"""Logs that hold no memory text, query or key."""

import logging
import traceback

TRUSTED = ("wellkept.server", "wellkept.mcp", "uvicorn.error")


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
        if record.name.startswith(TRUSTED):
            message = record.getMessage()
        else:
            message = f"{record.name} logged a message at {record.filename}:{record.lineno}"
        line = f"{self.formatTime(record)} {record.levelname} {message}"
        error = record.exc_info and record.exc_info[1]
        return f"{line}\n{trace(error)}" if error else line


def log_to_stderr(*, requests: bool) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Discreet())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("wellkept.server").setLevel(logging.INFO if requests else logging.WARNING)
