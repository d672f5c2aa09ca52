"""One run of a hook, in the same form for every host."""

import json
import os
from argparse import ArgumentParser
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wellkept import Memory
from wellkept.formats import harness
from wellkept.integrations.coding_agents.descriptions import CLAUDE_CODE, CURSOR, HOSTS, Host, Stage
from wellkept.integrations.coding_agents.scopes import FolderMemory, listed


@dataclass
class HookOptions:
    """The hook's command line, as `setup` wrote it."""

    host: str = ""
    db: str | None = None
    user: str | None = None
    project: str = "default"
    environment: str = "default"
    with_shared: str = ""
    capture: Path | None = None  # the file of capture rules; without it, nothing is captured
    timeout: float | None = field(default=None, compare=False)  # the command itself keeps to it
    at: int = 0  # for the worker: when the hook ran, in nanoseconds

    @classmethod
    def parse(
        cls, arguments: list[str], variables: Mapping[str, str] = os.environ
    ) -> "HookOptions":
        parser = ArgumentParser(prog="python -m wellkept_hook")
        parser.add_argument("--host", choices=HOSTS, required=True)
        parser.add_argument("--capture", type=Path)
        parser.add_argument("--at", type=int)
        parser.add_argument("--timeout", type=float)
        options = cls()
        for name in ("db", "user", "project", "environment", "with_shared"):
            parser.add_argument(f"--{name.replace('_', '-')}")
            if chosen := variables.get(f"WELLKEPT_{name.upper()}"):  # as for the MCP server
                setattr(options, name, chosen)
        return parser.parse_args(arguments, options)

    def scopes(self, memory: Memory, folder: Path) -> FolderMemory:
        shared = listed(self.with_shared)
        user = memory.default_user() if self.user is None else self.user
        general = memory.user(user, self.project, self.environment, shared=shared)
        return FolderMemory(memory, general, folder)


@dataclass(frozen=True)
class HookEvent:
    host: Host
    stage: Stage
    thread: str  # the id of the conversation's thread
    folder: Path  # where the agent was started
    current_folder: Path
    text: str = ""  # the prompt or the reply
    origin: str | None = None  # where a prompt comes from, if not from the person
    scheduled: tuple[str, ...] = ()  # the prompts that the agent has set for later
    source: str | None = None  # how a conversation started: startup, resume, clear, compact, fork
    transcript: str | None = None
    subagent: str = ""  # its id, if the event is not the main agent's
    files: tuple[str, ...] = ()  # the paths that an edit names


def read_event(
    host: Host, written: bytes, variables: Mapping[str, str] = os.environ
) -> HookEvent | None:
    """The event that a host sent, or None if it is of no use."""
    sent: dict[str, Any] = json.loads(written)
    stage = host.stage(sent["hook_event_name"], sent.get("tool_name") or "")
    # Cursor also runs Claude Code's hooks, which would deliver its turns twice.
    if stage is None or ("cursor_version" in sent and host is not CURSOR):
        return None
    started_in = variables.get(host.folder_variable) if host.folder_variable else None
    folder = started_in or sent.get("cwd") or next(iter(sent.get("workspace_roots", ())), None)
    origin = None
    text = sent.get("prompt" if stage is Stage.PROMPT else host.reply_field) or ""
    if stage is Stage.PROMPT:
        entrypoint = variables.get("CLAUDE_CODE_ENTRYPOINT") if host is CLAUDE_CODE else None
        origin = harness.claude_code_origin(sent.get("source"), entrypoint) or harness.origin(text)
        if not (text := harness.typed(text).strip()):
            return None  # a notice, which is neither kept nor worth a search
    return HookEvent(
        host=host,
        stage=stage,
        thread=f"{host.name}:{sent[host.conversation_field]}",
        folder=Path(folder) if folder else Path.home(),
        current_folder=Path(sent.get("cwd") or folder or Path.home()),
        text="" if text == host.no_reply else storable(text),
        origin=origin,
        scheduled=tuple(str(each.get("prompt")) for each in sent.get("session_crons") or ()),
        source=sent.get("source"),
        transcript=sent.get("transcript_path"),
        subagent=str(sent.get("agent_id") or ""),
        files=host.edited(sent.get("tool_input") or {}) if stage is Stage.EDIT else (),
    )


def storable(text: str) -> str:
    """JavaScript's strings can hold what the store refuses: a null, or half of an emoji."""
    return text.replace("\0", " ").encode(errors="replace").decode().strip()
