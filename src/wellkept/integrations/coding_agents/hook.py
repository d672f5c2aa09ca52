"""Answers a host at the start of a conversation and at each prompt, within a deadline."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from wellkept import Memory
from wellkept.integrations.coding_agents import state
from wellkept.integrations.coding_agents.descriptions import HOSTS, Stage
from wellkept.integrations.coding_agents.events import HookEvent, HookOptions, read_event
from wellkept.integrations.coding_agents.recall import at_prompt, at_start, ids_in

LAST_TURN_SECONDS = 1.5  # how long a start waits for the conversation that has just ended


def answer(arguments: list[str], written: bytes, at: int) -> bool:
    """Print what the host should add, and return whether the event is to be captured."""
    options = HookOptions.parse(arguments)
    event = read_event(HOSTS[options.host], written)
    if event is None or event.stage not in event.host.recalls_at:
        return False
    output: dict[str, Any] = {}
    warnings = []
    try:
        if text := ThreadPoolExecutor().submit(_recall, options, event, at).result(options.timeout):
            output = event.host.output(event.host.events[event.stage], text)
    except Exception as error:
        cause = "It took too long." if isinstance(error, TimeoutError) else error
        warnings.append(f"wellkept loaded no memories. {cause}")
        print(warnings[0], file=sys.stderr)
    if event.stage is Stage.START and (warnings := warnings + _capture_failures()):
        output["systemMessage"] = " ".join(warnings)  # once is enough to be told
    if output:
        print(json.dumps(output), flush=True)
    if captured := event.stage is Stage.PROMPT and options.capture is not None:
        state.join_queue(at)  # now, because the reply's worker may be the quicker to start
    return captured


def _recall(options: HookOptions, event: HookEvent, at: int) -> str:
    shown = state.Shown.load(event.thread)
    with Memory(options.db, token_counter=event.host.size) as memory:
        if event.stage is Stage.START:
            state.remove_old_conversations()
            state.wait_for_queue(at, LAST_TURN_SECONDS)
        recall = at_start if event.stage is Stage.START else at_prompt
        text, shown = recall(event, options.scopes(memory, event.folder), shown)
    shown.save(event.thread)
    if text and options.capture is not None:
        state.note_given(event.thread, at, ids_in(text))
    return text


def _capture_failures() -> list[str]:
    with suppress(OSError):
        cause = state.failure_file().read_text("utf-8")
        state.failure_file().unlink()
        return [f"wellkept could not finish capturing an earlier turn. {cause}"]
    return []
