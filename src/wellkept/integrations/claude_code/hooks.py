"""What the hooks add to a Claude Code session, from the general scope and the project's."""

import hashlib
import os
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, get_args

from platformdirs import user_cache_path

from wellkept import Context, Kind, Memory, User, limits

START, PROMPT = "SessionStart", "UserPromptSubmit"
START_CHARS = 9_500  # Claude Code takes 10,000, and the two titles need room too
PROMPT_CHARS = 3_000
QUERY_END_CHARS = 1_000
SESSION_KEPT_SECONDS = 30 * 24 * 3600
TITLES = ("From wellkept's general memory:", "From wellkept's memory of this project:")


def project_name(folder: str | os.PathLike[str]) -> str:
    """The full path of the repository that Claude Code was started in, or else of the folder."""
    start = Path(os.environ.get("CLAUDE_PROJECT_DIR") or folder).resolve()
    # A home folder under version control does not make all that is in it one project.
    folders = (each for each in (start, *start.parents) if each != Path.home().resolve())
    path = os.fsencode(next((each for each in folders if (each / ".git").exists()), start))
    name = path.decode(errors="backslashreplace")
    return name if len(name.encode()) <= limits.NAME_BYTES else hashlib.sha256(path).hexdigest()


def recall_for(
    event: Mapping[str, Any], db: str | None, general: tuple[str, str, str], shown: Collection[int]
) -> tuple[str, list[int]]:
    """The text to add for a hook's event, and the ids in it."""
    if event["hook_event_name"] == START:
        room, ask = START_CHARS, partial(User.context, kinds=["fact"], exclude=shown)
    elif event["hook_event_name"] == PROMPT:
        room = PROMPT_CHARS
        query, kinds = _query(event["prompt"]), get_args(Kind)
        ask = partial(User.context, query=query, kinds=kinds, exclude=shown, relevant_only=True)
    else:
        return "", []
    user, project, environment = general
    here = project_name(event["cwd"])
    with Memory(db, token_counter=_characters) as memory:
        scopes = [memory.user(user, name, environment) for name in dict.fromkeys([project, here])]
        blocks = _share(room, [partial(ask, scope) for scope in scopes])
    titled = zip(TITLES, blocks, strict=False)
    text = "\n\n".join(f"{title}\n{block.text}" for title, block in titled if block.text)
    return text, [id for block in blocks for id in block.ids]


def _share(room: int, askers: list[Callable[..., Context]]) -> list[Context]:
    """Give each an equal part, then what is left over to any that ran short."""
    blocks = [ask(budget=room // len(askers)) for ask in askers]
    for n, ask in enumerate(askers):
        if blocks[n].omitted:
            blocks[n] = ask(budget=room - sum(block.tokens for block in blocks) + blocks[n].tokens)
    return blocks


def _characters(text: str) -> int:
    """As JavaScript counts them."""
    return len(text.encode("utf-16-le")) // 2


def _query(prompt: str) -> str:
    """Both ends of a prompt, since the middle of a long one is mostly pasted material."""
    if len(prompt) > 2 * QUERY_END_CHARS:
        prompt = f"{prompt[:QUERY_END_CHARS]}\n{prompt[-QUERY_END_CHARS:]}"
    return prompt.replace("\0", " ").encode(errors="replace").decode()


class Shown:
    """The ids that a session has been given. Only ids: a memory's text stays in the store."""

    def __init__(self, session_id: str) -> None:
        self._folder = user_cache_path("wellkept", False) / "claude-code"
        self._file = self._folder / hashlib.sha256(session_id.encode()).hexdigest()

    def ids(self) -> list[int]:
        try:
            return [int(id) for id in self._file.read_bytes().split()]
        except (OSError, ValueError):
            return []

    def add(self, ids: Iterable[int]) -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._file.write_text(" ".join(map(str, [*self.ids(), *ids])))

    def reset(self) -> None:
        """Start this session afresh, and clear away those that ended long ago."""
        for file in self._folder.glob("*"):
            with suppress(OSError):
                if file == self._file or file.stat().st_mtime < time.time() - SESSION_KEPT_SECONDS:
                    file.unlink()
