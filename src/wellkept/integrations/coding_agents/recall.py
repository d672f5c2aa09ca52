"""What the hooks add to a conversation. Sizes are in the host's own measure of text."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import get_args

from wellkept import Context, Item, Kind, Message, User, limits
from wellkept.formats.chats.work import WORK
from wellkept.integrations.coding_agents import hand_off, past_work
from wellkept.integrations.coding_agents.descriptions import Host
from wellkept.integrations.coding_agents.events import HookEvent
from wellkept.integrations.coding_agents.scopes import FolderMemory
from wellkept.integrations.coding_agents.state import Shown

START_SIZE = 9_800  # past 10,000, hosts cut the text or move it to a file that `forget` misses
PROMPT_SIZE, PAST_WORK_SIZE = 2_100, 900
PERSONAL_SIZE = 2_000
HAND_OFF_SIZE = 4_000
CONVENTIONS_SIZE = 1_500  # of that, what promoted facts keep however long the digests are
EARLIER_TURNS = 4
EDIT_NOTES = 2
PROMOTED = "promotion"
QUERY_END_CHARS = 1_000
RECENT_THREADS = 20
INHERITED_MESSAGES = 200
TRANSCRIPT_BYTES = 8_000_000
_JSON_STRING = re.compile(r'"(?:[^"\\\n]++|\\.)*+"')
_NOTE_END = re.compile(r"#([1-9][0-9]{0,15})\)$", re.MULTILINE)

ABOUT_THEM = "What the user has said about themselves in other projects:"
PAST_WORK = "What came of earlier work like this:"
FILE_HISTORY = "What earlier work on this file found:"


def at_start(event: HookEvent, scopes: FolderMemory, shown: Shown) -> tuple[str, Shown]:
    """The facts and, unless it resumes or forks, the hand-off. Gives what is now shown."""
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
    promoted = partial(scopes.joined.context, kinds=["fact"], exclude=shown.ids, source=PROMOTED)
    room = HAND_OFF_SIZE - host.size(about_them)
    left_off = ""
    if event.source not in ("resume", "fork"):
        digests = room - promoted(budget=CONVENTIONS_SIZE).tokens
        left_off = hand_off.text(project, event.thread, max(digests, room // 2), host.size)

    # What was saved on purpose may take all that the host allows. The rest waits for a prompt.
    kept = promoted(budget=max(room - host.size(left_off), CONVENTIONS_SIZE))
    waiting = {*promoted(budget=limits.BUDGET_TOKENS).ids} - {*kept.ids} if kept.omitted else ()
    room = START_SIZE - host.size(f"{about_them}\n\n\n\n{left_off}")
    facts = scopes.joined.context(budget=room, kinds=["fact"], exclude=[*shown.ids, *waiting])
    text = "\n\n".join(filter(None, [about_them, facts.text, left_off]))
    return text, replace(shown, ids=[*shown.ids, *personal_ids, *_whole(facts)])


def at_prompt(event: HookEvent, scopes: FolderMemory, shown: Shown) -> tuple[str, Shown]:
    """What bears on the prompt and is not before the model already. Gives what is now shown."""
    if shown.forked and event.transcript and Path(event.transcript).exists():
        inherited = _inherited(scopes.project, Path(event.transcript))
        shown = replace(shown, ids=[*shown.ids, *inherited], forked=False)
    own = scopes.project.thread(event.thread).messages(after=shown.after)
    query = _query(event.text)
    seen = {*shown.ids, *(message.id for message in own), *_promoted_from(scopes.project, own)}
    spoken = [_query(m.text) for m in own if WORK not in m.metadata and m.text != event.text]
    block = scopes.joined.context(
        query,
        budget=PROMPT_SIZE,
        kinds=get_args(Kind),
        exclude=seen,
        relevant_only=True,
        earlier=spoken[-EARLIER_TURNS:],
    )
    outcomes = past_work.of_prompt(scopes.project, query, block.ids, seen)
    new = [[note] for note in outcomes if note.id not in seen and note.text not in block.text]
    work, work_ids = _quote(event.host, scopes.project, PAST_WORK, new, PAST_WORK_SIZE)
    work_ids = [id for id in work_ids if id not in block.partial]  # more of it may be asked for
    text = "\n\n".join(filter(None, [block.text, work]))
    return text, replace(shown, ids=[*shown.ids, *_whole(block), *work_ids])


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


def _promoted_from(project: User, own: Sequence[Message]) -> list[int]:
    """The ids of the facts that only repeat what the person said in these messages."""
    said = "\n".join(message.text for message in own if message.role == "user")
    facts = project.facts(source=PROMOTED, since=own[0].at) if said else []
    return [fact.id for fact in facts if fact.text in said]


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
