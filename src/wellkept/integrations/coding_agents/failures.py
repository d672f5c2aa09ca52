"""Hooks have no terminal, so they leave a failure for the next start and for `doctor` to show."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from wellkept import Check, WellkeptError
from wellkept_hook import RECALL_FAILURE, folder


@dataclass(frozen=True)
class Failure:
    """A kind of failure. The cause of the latest is in a file, which is renamed once it is told."""

    file: str
    warning: str

    def path(self, *, told: bool = False) -> Path:
        return Path(folder(), f"told-{self.file}" if told else self.file)

    def note(self, cause: str, *, told: bool = False) -> None:
        self.path(told=told).write_text(cause, "utf-8", "replace")

    def describe(self, *, told: bool) -> str:
        return f"{self.warning} {self.path(told=told).read_text('utf-8')}"


RECALL = Failure(RECALL_FAILURE, "wellkept could not load memories earlier.")
CAPTURE = Failure("failure.txt", "wellkept could not finish capturing an earlier turn.")


def cause(error: Exception) -> str:
    """Another error's message might quote the turn."""
    return str(error) if isinstance(error, WellkeptError | OSError) else type(error).__name__


def take_untold() -> list[str]:
    """Return the warnings for a conversation that starts, and drop those of the start before."""
    warnings = []
    for failure in (RECALL, CAPTURE):
        with suppress(OSError):
            failure.path(told=True).unlink(missing_ok=True)
            failure.path().rename(failure.path(told=True))
            warnings.append(failure.describe(told=True))
    return warnings


def checks() -> list[Check]:
    """Return a failed check for each kind that has failed since the last start but one."""
    found = {}
    for failure in (RECALL, CAPTURE):
        for told in (True, False):
            with suppress(OSError):
                found[failure] = Check("hooks", False, failure.describe(told=told))
    return list(found.values())
