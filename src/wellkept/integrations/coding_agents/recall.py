"""What the hooks add to a conversation. Sizes are in the host's own measure of text."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import get_args

from wellkept import Context, Item, Kind, Message, User, limits
from wellkept.integrations.coding_agents import past_work
from wellkept.integrations.coding_agents.descriptions import Host
from wellkept.integrations.coding_agents.events import HookEvent
from wellkept.integrations.coding_agents.scopes import FolderMemory
from wellkept.integrations.coding_agents.state import Shown

START_SIZE = 9_800  # past 10,000, hosts cut the text or move it to a file that `forget` misses
PROMPT_SIZE = 3_000
PERSONAL_SIZE = 2_000
LEFT_OFF_SIZE = 2_400
LEFT_OFF_THREADS = 3
LEFT_OFF_CHARS = 280  # of each message
SHORT_PROMPT_CHARS = 20  # "thanks" or "yes, go on" does not tell what the work was
EDIT_NOTES = 2
QUERY_END_CHARS = 1_000
RECENT_THREADS = 20
INHERITED_MESSAGES = 200
TRANSCRIPT_BYTES = 8_000_000
_JSON_STRING = re.compile(r'"(?:[^"\\\n]++|\\.)*+"')
_NOTE_END = re.compile(r"#([1-9][0-9]{0,15})\)$", re.MULTILINE)

ABOUT_THEM = "What the user has said about themselves in other projects:"
LEFT_OFF = "Where the last conversations in this project left off:"
FILE_HISTORY = "What earlier work on this file found:"


def at_start(event: HookEvent, scopes: FolderMemory, shown: Shown) -> tuple[str, Shown]:
    """The facts and, for a new conversation, the ends of the last ones. Gives what is now shown."""
    host, project = event.host, scopes.project
    if event.source == "compact":
        shown = Shown(after=max((m.id for m in project.thread(event.thread).last(1)), default=0))
    elif event.source != "resume":
        shown = Shown(forked=event.source == "fork")
    elif not host.resume_keeps_output:
        shown = replace(shown, ids=[])

    newest_first = [fact for _, fact in reversed(scopes.personal_facts())]
    personal = [[fact] for fact in newest_first if fact.id not in shown.ids]
    about_them, personal_ids = _quote(host, project, ABOUT_THEM, personal, PERSONAL_SIZE)
    is_new = event.source not in ("resume", "compact", "fork")
    endings = list(islice(_endings(project, event.thread), LEFT_OFF_THREADS)) if is_new else []
    left_off, ending_ids = _quote(host, project, LEFT_OFF, endings, LEFT_OFF_SIZE)

    room = START_SIZE - host.size(f"{about_them}\n\n\n\n{left_off}")
    facts = scopes.joined.context(budget=room, kinds=["fact"], exclude=shown.ids)
    text = "\n\n".join(filter(None, [about_them, facts.text, left_off]))
    return text, replace(shown, ids=[*shown.ids, *personal_ids, *_whole(facts), *ending_ids])


def at_prompt(event: HookEvent, scopes: FolderMemory, shown: Shown) -> tuple[str, Shown]:
    """What bears on the prompt and is not before the model already. Gives what is now shown."""
    if shown.forked and event.transcript and Path(event.transcript).exists():
        inherited = _inherited(scopes.project, Path(event.transcript))
        shown = replace(shown, ids=[*shown.ids, *inherited], forked=False)
    own = scopes.project.thread(event.thread).messages(after=shown.after)
    block = scopes.joined.context(
        _query(event.text),
        budget=PROMPT_SIZE,
        kinds=get_args(Kind),
        exclude=[*shown.ids, *(message.id for message in own)],
        relevant_only=True,
    )
    return block.text, replace(shown, ids=[*shown.ids, *_whole(block)])


def at_first_edit(
    event: HookEvent, scopes: FolderMemory, shown: Shown, path: str
) -> tuple[str, Shown]:
    """What earlier conversations found out about a file. A later edit of it gets nothing."""
    file = Path(os.path.normpath(event.current_folder / path))
    name = str(file.relative_to(event.folder) if file.is_relative_to(event.folder) else file)
    history = past_work.of_file(scopes.project, name, event.thread)[:EDIT_NOTES]
    if not (new := [message for message in history if message.id not in shown.ids]):
        return "", shown
    text = f"{FILE_HISTORY}\n{scopes.project.quote(new)}"
    return text, replace(shown, ids=[*shown.ids, *(message.id for message in new)])


def ids_in(text: str) -> list[int]:
    """The ids of all that some blocks quote, whole or in part."""
    return [int(id) for id in _NOTE_END.findall(text)]


def _whole(block: Context) -> list[int]:
    """Another prompt may need other sentences of a message that is shown only in part."""
    return [id for id in block.ids if id not in block.partial]


def _quote(
    host: Host, user: User, title: str, groups: Sequence[Sequence[Item]], room: int
) -> tuple[str, list[int]]:
    """A block of the groups that fit, and the ids of the items that it shows whole."""
    text = ""
    chosen: list[Item] = []
    for group in groups:
        longer = f"{title}\n{user.quote([*chosen, *group])}"
        if host.size(longer) <= room:
            text = longer
            chosen += group
    return text, [item.id for item in chosen if not item.text.endswith("…")]


def _endings(project: User, own: str) -> Iterator[list[Message]]:
    """For each recent conversation, its last real request and the answer to it, cut short."""
    for thread in project.threads(limit=RECENT_THREADS):
        if thread.id == own or not (info := thread.info()) or info.private:
            continue
        spoken = [message for message in thread.last(20) if message.text]
        asked = [n for n, message in enumerate(spoken) if message.role == "user"]
        telling = [n for n in asked if len(spoken[n].text) > SHORT_PROMPT_CHARS] or asked
        if not telling:
            continue
        start = telling[-1]
        end = next((n for n in asked if n > start), len(spoken))
        exchange = [spoken[start], *spoken[start + 1 : end][-1:]]
        yield [replace(m, text=limits.cut(m.text, LEFT_OFF_CHARS)) for m in exchange]


def _inherited(project: User, transcript: Path) -> Iterator[int]:
    """The ids of the messages that a fork took over from its parent, which no event names.

    A fork's transcript either repeats them or names the parent in its first line.
    """
    with transcript.open("rb") as file:
        first_line = file.readline().decode(errors="replace")
        file.seek(max(0, transcript.stat().st_size - TRANSCRIPT_BYTES))
        strings = set(_JSON_STRING.findall(file.read().decode(errors="replace")))
    for thread in project.threads(limit=RECENT_THREADS):
        named = ":" in thread.id and f'"{thread.id.partition(":")[2]}"' in first_line
        for message in thread.last(INHERITED_MESSAGES):
            if named or json.dumps(message.text, ensure_ascii=False) in strings:
                yield message.id


def _query(prompt: str) -> str:
    """Both ends of a prompt, since the middle of a long one is mostly pasted material."""
    if len(prompt) <= 2 * QUERY_END_CHARS:
        return prompt
    return f"{prompt[:QUERY_END_CHARS]}\n{prompt[-QUERY_END_CHARS:]}"
