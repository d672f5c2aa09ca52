"""Stores a prompt or a reply in its conversation's thread. It runs in a detached process.

Only the hooks' events are used. A host's transcript lags behind them, has no stable format, and
holds turns from before capture was switched on.
"""

from contextlib import ExitStack
from datetime import UTC, datetime

from wellkept import Memory, Thread, WellkeptError, limits
from wellkept.integrations.coding_agents import state
from wellkept.integrations.coding_agents.descriptions import HOSTS, Stage
from wellkept.integrations.coding_agents.events import HookEvent, HookOptions, read_event
from wellkept.projects.rules import CaptureRules

EMBEDDED_AT_ONCE = 20  # more than a turn adds, so that what an import left over shrinks too


def capture(arguments: list[str], written: bytes) -> None:
    """Capture an event. A failure is left for the start of the next conversation to show."""
    try:
        _capture(HookOptions.parse(arguments), written)
    except Exception as error:
        # Another error's message might quote the turn.
        cause = error if isinstance(error, WellkeptError | OSError) else type(error).__name__
        state.failure_file().write_text(str(cause), "utf-8")


def _capture(options: HookOptions, written: bytes) -> None:
    with ExitStack() as opened:
        with state.in_order(options.at):
            event = read_event(HOSTS[options.host], written)
            if event is None or event.from_subagent or options.capture is None:
                return
            rules = CaptureRules.read(options.capture)
            if not rules.allow(event.folder):
                return
            memory = opened.enter_context(Memory(options.db))
            scopes = options.scopes(memory, event.folder)
            project = scopes.project
            thread = project.thread(event.thread, ttl=rules.ttl)
            _store(thread, event, datetime.fromtimestamp(options.at / 1e9, UTC))
            # The turn is safe and found by keyword. What follows loads the embedding model.
            if event.stage is Stage.PROMPT:
                thread.promote(also=[*scopes.users, *scopes.other_folders])
        project.embed_pending(limit=EMBEDDED_AT_ONCE)
        if rules.ttl and not memory.api_key:  # a server does it by itself
            memory.sweep()


def _store(thread: Thread, event: HookEvent, at: datetime) -> None:
    """Add the prompt or the reply, unless the turn called `forget`.

    Such a turn nearly always repeats what was to be forgotten, in words of its own.
    """
    forgetting = state.forget_marker(event.thread)
    if event.stage is Stage.FORGET:
        if not forgetting.exists() and [message.role for message in thread.last(1)] == ["user"]:
            thread.pop()
        forgetting.touch()
        return
    if event.stage is Stage.PROMPT:
        forgetting.unlink(missing_ok=True)
    if event.text:
        role = "user" if event.stage is Stage.PROMPT else "assistant"
        text, keep = limits.cut(event.text, limits.TEXT_CHARS), not forgetting.exists()
        given = state.given(event.thread)
        shown = [id for ids in given.values() for id in ids]
        turn = {"role": role, "content": text, "at": at, "keep": keep, "shown": shown}
        # The prompt has them too, so that they outlast the erasure of either.
        if thread.merge([turn], defer=True) and event.stage is Stage.REPLY:
            for file in given:
                file.unlink(missing_ok=True)
