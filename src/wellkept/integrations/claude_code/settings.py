"""Adds wellkept to Claude Code's two settings files, or takes it out, and leaves the rest as is."""

import json
import os
import shlex
import shutil
import sys
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from wellkept import Conflict, InvalidInput
from wellkept.integrations.claude_code.hooks import PROMPT, START

SERVER = "wellkept"
SERVER_ARGUMENTS = ["-m", "wellkept", "mcp", "--with-project"]
HOOK_MODULE = "wellkept.integrations.claude_code"
HOOK_TIMEOUT_SECONDS = 15
# Claude Code starts both in the project's folder, and -P keeps its modules from shadowing ours.
SAFE_PATH = "-P"

Settings = dict[str, Any]


@dataclass(frozen=True)
class Change:
    """The new contents of a file, and what is different in them."""

    path: Path
    settings: Settings
    summary: str

    def save(self) -> None:
        """Replace the file in one step, keeping its permissions and any link to it."""
        path = self.path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        text = json.dumps(self.settings, indent=2, ensure_ascii=False) + "\n"
        with TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, path.name)
            draft.touch(0o600)
            # JavaScript can leave half an emoji in a string, which this writes as its JSON escape.
            draft.write_text(text, "utf-8", "backslashreplace")
            if path.exists():
                shutil.copymode(path, draft)
            draft.replace(path)


def plan(options: Sequence[str] | None) -> list[Change]:
    """What it takes to register wellkept with these store and scope options, or None to undo."""
    chosen = os.environ.get("CLAUDE_CONFIG_DIR")
    folder = Path(chosen).expanduser() if chosen else Path.home() / ".claude"
    files = {
        folder / "settings.json": _set_hooks,
        (folder if chosen else Path.home()) / ".claude.json": _set_server,
    }
    changes = []
    for path, edit in files.items():
        try:
            before = _read(path)
            summary = edit(after := deepcopy(before), options)
        except InvalidInput as error:
            raise type(error)(f"{path}: {error} Nothing was changed.") from None
        if after != before:
            changes.append(Change(path, after, summary))
    return changes


def _read(path: Path) -> Settings:
    written = path.read_bytes() if path.exists() else b""
    try:
        settings: Settings = json.loads(written) if written.strip() else {}
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"This is not valid JSON: {error}.") from None
    _require(settings, dict, "The file")
    return settings


def _require(value: object, kind: type, what: str) -> None:
    if not isinstance(value, kind):
        raise InvalidInput(f"{what} must hold a JSON {'object' if kind is dict else 'list'}.")


def _set_hooks(settings: Settings, options: Sequence[str] | None) -> str:
    hooks = settings.get("hooks", {})
    _require(hooks, dict, '"hooks"')
    command = shlex.join([sys.executable, SAFE_PATH, "-m", HOOK_MODULE, *(options or ())])
    ours = {"type": "command", "command": command, "timeout": HOOK_TIMEOUT_SECONDS}
    for event in (START, PROMPT):
        groups = hooks.get(event, [])
        _require(groups, list, f'"{event}"')
        found = [(group, hook) for group in groups for hook in _our_hooks(group)]
        if options is not None and [hook["command"] for _, hook in found] == [command]:
            continue
        for group, hook in found:
            group["hooks"].remove(hook)
            if not group["hooks"]:
                groups.remove(group)
        if options is not None:
            groups.append({"hooks": [ours]})
        if found or options is not None:
            _put(hooks, event, groups)
            _put(settings, "hooks", hooks)
    return f"{START} and {PROMPT} hooks" + ("" if options is None else f": {command}")


def _our_hooks(group: Any) -> list[Settings]:
    match group:
        case {"hooks": list(hooks)}:
            commands = (hook for hook in hooks if isinstance(hook, dict))
            return [hook for hook in commands if HOOK_MODULE in str(hook.get("command")).split()]
    return []


def _set_server(settings: Settings, options: Sequence[str] | None) -> str:
    servers = settings.get("mcpServers", {})
    _require(servers, dict, '"mcpServers"')
    old = servers.get(SERVER, {})
    is_ours = isinstance(old, dict) and SERVER_ARGUMENTS[-1] in (old.get("args") or ())
    if options is None:
        if is_ours:
            del servers[SERVER]
            _put(settings, "mcpServers", servers)
        return "MCP server"
    if old and not is_ours:
        raise Conflict(
            f'It has another server named "{SERVER}". '
            f"Remove that with `claude mcp remove --scope user {SERVER}`, and run this again."
        )
    arguments = [SAFE_PATH, *SERVER_ARGUMENTS, *options]
    entry = {"type": "stdio", "command": sys.executable, "args": arguments}
    settings["mcpServers"] = servers | {SERVER: (old or {}) | entry}
    return f"MCP server: {shlex.join([sys.executable, *arguments])}"


def _put(parent: Settings, name: str, value: Any) -> None:
    """Set a section, or drop one that has been emptied."""
    if value:
        parent[name] = value
    else:
        parent.pop(name, None)
