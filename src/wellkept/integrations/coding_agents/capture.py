"""Stores a prompt, or a reply and the work before it, in a thread. It runs in a detached process.

The prompt and the reply come with the hooks' events, so they are kept even if the transcript
cannot be read. The work comes from the transcript, and only for the turns that hooks have seen.
"""

from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache

from wellkept import Memory, Message, Thread, limits
from wellkept.formats import harness
from wellkept.formats.chats.conversation import ChatHistory, Said, Turn
from wellkept.integrations.coding_agents import failures, state, transcripts, workers
from wellkept.integrations.coding_agents.descriptions import HOSTS, Stage
from wellkept.integrations.coding_agents.events import HookEvent, HookOptions, read_event, storable
from wellkept.projects.rules import CaptureRules

EMBEDDED_AT_ONCE = 100  # more than a turn adds, so that what an import left over shrinks too


def capture(arguments: list[str], written: bytes) -> None:
    """Capture an event. A failure is left for the start of the next conversation to show."""
    try:
        _capture(HookOptions.parse(arguments), written)
    except Exception as error:
        failures.CAPTURE.note(failures.cause(error))


def _capture(options: HookOptions, written: bytes) -> None:
    with ExitStack() as opened:
        with workers.in_order(options.at):
            event = read_event(HOSTS[options.host], written)
            if event is None or event.subagent or options.capture is None:
                return
            if event.stage in (Stage.START, Stage.EDIT):
                return
            rules = CaptureRules.read(options.capture)
            if not rules.allow(event.folder):
                return
            memory = opened.enter_context(Memory(options.db))
            scopes = options.scopes(memory, event.folder)
            project = scopes.project
            thread = project.thread(event.thread, ttl=rules.ttl)
            if state.is_headless(event.thread):
                event = replace(event, origin=event.origin or harness.SCRIPT)
            at = datetime.fromtimestamp(options.at / 1e9, UTC)
            _store(thread, event, at, rules)
            # The turn is safe and found by keyword. What follows loads the embedding model.
            thread.promote(also=[*scopes.users, *scopes.other_folders], topics=rules.topics)
        project.embed_pending(limit=EMBEDDED_AT_ONCE)
        if rules.ttl and not memory.api_key:  # a server does it by itself
            memory.sweep()


def _store(thread: Thread, event: HookEvent, at: datetime, rules: CaptureRules) -> None:
    """Add what the event brings.

    A turn that called `forget` is left out, as it nearly always repeats what was to be forgotten.
    """
    forgetting = state.forget_marker(event.thread)
    waiting = next((m.text for m in thread.last(1) if m.role == "user"), None)
    if event.stage is Stage.FORGET:
        if waiting and not forgetting.exists():
            thread.pop()
        forgetting.touch()
        return
    history = transcripts.read(event, at)
    if _has_strayed(event, history, rules):
        if waiting and event.stage is Stage.REPLY:
            thread.pop()
        return

    keep = not forgetting.exists()
    turns = history.turns if history else ()
    earlier = transcripts.unfinished(turns, waiting, at) if waiting else None
    if event.stage is Stage.PROMPT:
        forgetting.unlink(missing_ok=True)
        _merge(thread, event, _after_prompt(earlier), at, keep)
        # Above an excluded folder, a prompt waits for its reply to show where the agent went.
        if rules.exclude_part_of(event.current_folder):
            return
        marks = {harness.ORIGIN: origin} if (origin := _origin(event, history)) else None
        _merge(thread, event, [Said("user", event.text, at, "", marks)], at, True)
        return

    state.note_scheduled(event.thread, event.scheduled)
    turn = transcripts.answered(turns, event.text, at)
    if turn and waiting and earlier in (None, turn):
        found = _after_prompt(turn)
    else:
        found = [*_after_prompt(earlier), *(turn.messages if turn else ())]
    given = state.given(event.thread)
    stored = _merge(thread, event, found, at, keep)
    if not (turn and turn.answer):
        stored += _merge(thread, event, [Said("assistant", event.text, at, "")], at, keep)
    for file in given if stored else ():
        file.unlink(missing_ok=True)


def _after_prompt(turn: Turn | None) -> list[Said]:
    return [*turn.work, *turn.answer] if turn else []


def _has_strayed(event: HookEvent, history: ChatHistory | None, rules: CaptureRules) -> bool:
    """Whether the agent has worked in an excluded folder, or may have without our knowing."""
    if not rules.allow(event.current_folder):
        return True
    if history is None:
        return event.stage is Stage.REPLY and rules.exclude_part_of(event.current_folder)
    return len(history.turns_within(cache(rules.allow))) < len(history.turns)


def _origin(event: HookEvent, history: ChatHistory | None) -> str | None:
    """Where a prompt comes from, if not from the person. No host gives one sure sign."""
    if state.is_scheduled(event.thread, event.text):
        return harness.SCHEDULE
    latest = history.turns[-1] if history else None
    if latest and latest.prompt and transcripts.is_opened_by(latest, event.text):
        return event.origin or (latest.prompt.metadata or {}).get(harness.ORIGIN)
    return event.origin


def _merge(
    thread: Thread, event: HookEvent, found: list[Said], at: datetime, keep: bool
) -> list[Message]:
    """A message from the transcript has the id that `import` gives it, so neither repeats it."""
    shown = [id for ids in state.given(event.thread).values() for id in ids]
    messages = [
        {
            "role": said.role,
            "content": limits.cut(storable(said.text), limits.TEXT_CHARS),
            "at": min(said.at.astimezone(), at) if said.at else at,
            "id": f"{event.host.name}:{said.id}" if said.id else None,
            "metadata": said.metadata or {},
            "keep": keep,
            "shown": shown,  # each has them, so that they outlast the erasure of any one
        }
        for said in found
        if said.text
    ]
    return thread.merge(messages, defer=True) if messages else []
