"""Answers a host at the start of a conversation and at each prompt, within a deadline."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import Any

from wellkept import Memory
from wellkept.integrations.coding_agents import state, workers
from wellkept.integrations.coding_agents.descriptions import HOSTS, Stage
from wellkept.integrations.coding_agents.events import HookEvent, HookOptions, read_event
from wellkept.integrations.coding_agents.headless import is_headless
from wellkept.integrations.coding_agents.recall import at_prompt, at_start, ids_in

LAST_TURN_SECONDS = 1.5  # how long a start waits for the conversation that has just ended


def answer(arguments: list[str], written: bytes, at: int) -> list[str] | None:
    """Print what the host should add. Return the worker's arguments if the event is to be kept."""
    options = HookOptions.parse(arguments)
    event = read_event(HOSTS[options.host], written)
    if event is None or event.stage not in event.host.recalls_at:
        return None
    options.headless = is_headless(event.host)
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
    if event.stage is not Stage.PROMPT or options.capture is None:
        return None
    return [*arguments, *["--headless"] * options.headless]


def _recall(options: HookOptions, event: HookEvent, at: int) -> str:
    shown = state.Shown.load(event.thread)
    with Memory(options.db, token_counter=event.host.size) as memory:
        if event.stage is Stage.START:
            state.remove_old_conversations()
            workers.wait_for_queue(at, LAST_TURN_SECONDS)
        scopes, put_off = options.scopes(memory, event.folder), state.start_marker(event.thread)
        opening = found = ""
        if event.stage is Stage.PROMPT:
            if put_off.exists():
                opening, shown = at_start(replace(event, source=put_off.read_text()), scopes, shown)
                put_off.unlink()
            found, shown = at_prompt(event, scopes, shown)
        elif options.headless and not event.host.headless_start_context:
            put_off.write_text(event.source or "")
        else:
            opening, shown = at_start(event, scopes, shown)
    text = "\n\n".join(filter(None, [opening, found]))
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
