"""What only the sender knows about a transcript that goes to a server: its project and rules."""

import io
from contextlib import suppress
from pathlib import Path

from wellkept import projects
from wellkept.core.transfer.histories import EXCLUDED
from wellkept.core.transfer.reports import Imported, Skipped
from wellkept.errors import InvalidInput
from wellkept.formats import archives, chats
from wellkept.formats.chats.conversation import ChatHistory
from wellkept.projects.rules import CaptureRules


def transcript(file: object, content: bytes) -> ChatHistory | None:
    """Return the coding agent's conversation that a file holds. The server judges any other."""
    folder = chats.folder_of(Path(file).expanduser()) if isinstance(file, str | Path) else None
    with suppress(InvalidInput), archives.opened(io.BytesIO(content)) as texts:
        member, text = next(texts)
        return None if member else chats.transcript(text, "", folder)
    return None


def project(history: ChatHistory, known: projects.Known) -> str | None:
    folder = history.folder_among(known)
    return folder and projects.recorded(folder, known)


def left_out(history: ChatHistory, rules: CaptureRules) -> Imported | None:
    """Return the report for a transcript that must not be sent, since part of it is excluded."""
    folder = history.folder_among(lambda: rules.exclude)
    if rules.allow(folder or "") and len(history.turns_within(rules.allow)) == len(history.turns):
        return None
    return Imported(history.app, 0, 0, (Skipped("The transcript", EXCLUDED),), (), False)
