"""Answers a host at the start of a conversation, at each prompt and at an edit."""

import json
import os
import sys
import time
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from wellkept import Memory
from wellkept.integrations.coding_agents import failures, state, workers
from wellkept.integrations.coding_agents.descriptions import HOSTS, Host, Stage
from wellkept.integrations.coding_agents.events import HookEvent, HookOptions, read_event
from wellkept.integrations.coding_agents.headless import is_headless
from wellkept.integrations.coding_agents.recall import at_first_edit, at_prompt, at_start, ids_in
from wellkept_hook import NO_MEMORIES, Reply

LAST_TURN_SECONDS = 1.5  # how long a start waits for the conversation that has just ended


@dataclass(frozen=True)
class HookCall:
    """One run of the hook's command, as it describes itself to the process that answers."""

    arguments: list[str]
    event: bytes
    at: int = field(default_factory=time.time_ns)
    deadline: float = float("inf")  # when it stops waiting, in seconds
    variables: Mapping[str, str] = field(default_factory=os.environ.copy)
    cwd: str = field(default_factory=os.getcwd)
    parent: int = field(default_factory=os.getppid)
    python: str = sys.executable

    @cached_property
    def options(self) -> HookOptions:
        return HookOptions.parse(self.arguments, self.variables)


def open_memory(db: str | None, host: Host) -> Memory:
    """Open a store whose budgets are in the host's own measure of text."""
    return Memory(db, token_counter=host.size)


def answer(call: HookCall, opened: Memory | None = None) -> Reply:
    """Return what the hook should print. `opened` is the call's store, if that is open already."""
    options = call.options
    event = read_event(HOSTS[options.host], call.event, call.variables)
    if event is None or event.stage not in event.host.recalls_at:
        return "", ""
    output: dict[str, Any] = {}
    cause = None
    try:
        state.note_headless(event.thread, is_headless(event.host, call.parent))
        with nullcontext(opened) if opened else open_memory(options.db, event.host) as memory:
            if text := _recall(memory, options, event, call):
                output = event.host.output(event.host.events[event.stage], text)
    except Exception as error:
        cause = failures.cause(error)
    warning = f"{NO_MEMORIES} {cause}" if cause else ""
    warnings = [warning, *failures.take_untold()] if event.stage is Stage.START else []
    if any(warnings):
        output["systemMessage"] = " ".join(warnings).strip()
    if cause:
        failures.RECALL.note(cause, told=event.stage is Stage.START)
    return json.dumps(output) if output else "", warning


def _recall(memory: Memory, options: HookOptions, event: HookEvent, call: HookCall) -> str:
    if event.stage is Stage.START:
        state.remove_old_conversations()
        workers.wait_for_queue(call.at, LAST_TURN_SECONDS)
    reader = event.thread + event.subagent  # a subagent has not seen what its parent has
    shown, put_off = state.Shown.load(reader), state.start_marker(event.thread)
    scopes, opening, found = options.scopes(memory, event.folder), "", ""
    if event.stage is Stage.PROMPT:
        if put_off.exists():
            opening, shown = at_start(replace(event, source=put_off.read_text()), scopes, shown)
        found, shown = at_prompt(event, scopes, shown)
    elif event.stage is Stage.EDIT:
        for path in event.files:
            if not found:  # a line or two, however many files a patch changes
                found, shown = at_first_edit(event, scopes, shown, path)
    elif state.is_headless(event.thread) and not event.host.headless_start_context:
        put_off.write_text(event.source or "")
    else:
        opening, shown = at_start(event, scopes, shown)
    if time.time() > call.deadline:
        return ""  # the hook has given up, so none of this was shown
    if event.stage is Stage.PROMPT:
        put_off.unlink(missing_ok=True)
    text = "\n\n".join(filter(None, [opening, found]))
    shown.save(reader)
    if text and options.capture is not None:
        state.note_given(event.thread, call.at, ids_in(text))
    return text
