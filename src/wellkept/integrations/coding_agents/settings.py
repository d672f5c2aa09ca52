"""Adds wellkept to a host's settings files, or takes it out, and leaves the rest as it is."""

import json
import re
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import tomlkit

from wellkept import Conflict, InvalidInput, atomic
from wellkept.integrations.coding_agents.descriptions import Entry, Host, Stage, shell_line
from wellkept.projects.rules import CaptureRules, rules_file
from wellkept_hook import COMMAND

SERVER = "wellkept"
SERVER_ARGUMENTS = ["-P", "-m", "wellkept", "mcp", "--with-project"]
# Not the command line, which users may hook.
OUR_HOOK = re.compile(r"-m\W+wellkept(_hook\b|\.)|import wellkept_hook\b")

Settings = dict[str, Any]


@dataclass(frozen=True)
class SettingsChange:
    """The new contents of a file, and a line for each thing that is different in them."""

    path: Path
    settings: Settings
    summary: list[str]

    def save(self) -> None:
        """Replace the file in one step, keeping its permissions and any link to it."""
        path = self.path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic.replacing(path, keep_access=True) as draft:
            # JavaScript can leave half an emoji in a string, which this writes as its JSON escape.
            draft.write_bytes(_dump(self.path, self.settings).encode(errors="backslashreplace"))


def plan_setup(
    host: Host, options: Sequence[str], rules: CaptureRules, *, capture: bool
) -> list[SettingsChange]:
    """What it takes to register wellkept with these store and scope options."""
    file = rules_file()
    arguments = [f"--host={host.name}", *options, *([f"--capture={file}"] if capture else [])]
    hooks = {stage: [*COMMAND, "capture", *arguments] for stage in host.events if capture}
    hooks |= {stage: [*COMMAND, "recall", *arguments] for stage in host.recalls_at}
    server = [*SERVER_ARGUMENTS, f"--hooks={host.name}", *host.server_options, *options]
    changes = _plan(host, hooks, server)
    if not file.exists() or CaptureRules.read(file) != rules:
        changes.insert(0, SettingsChange(file, asdict(rules), ["capture rules"]))
    return changes


def plan_undo(host: Host) -> list[SettingsChange]:
    """What it takes to remove wellkept. The capture rules stay, as other hosts may use them."""
    return _plan(host, {}, None)


def _plan(
    host: Host, hooks: dict[Stage, list[str]], server: list[str] | None
) -> list[SettingsChange]:
    hooks_file, servers_file = host.folder() / host.hooks_file, host.servers_file(host.folder())
    changes = []
    for path in dict.fromkeys([hooks_file, servers_file]):
        try:
            settings = _read(path)
            summary = _set_hooks(host, settings, hooks) if path == hooks_file else []
            summary += _set_variables(host, settings, bool(hooks)) if path == hooks_file else []
            summary += _set_server(host, settings, server) if path == servers_file else []
        except InvalidInput as error:
            raise type(error)(f"{path}: {error} Nothing was changed.") from None
        if summary:
            changes.append(SettingsChange(path, settings, summary))
    return changes


def _read(path: Path) -> Settings:
    written = path.read_bytes() if path.exists() else b""
    try:
        if path.suffix == ".toml":
            return tomlkit.parse(written.decode("utf-8-sig"))
        settings: Settings = json.loads(written) if written.strip() else {}
    except (ValueError, RecursionError, tomlkit.exceptions.TOMLKitError) as error:
        if isinstance(error, json.JSONDecodeError) and error.doc.startswith("/", error.pos):
            raise InvalidInput(
                f"Line {error.lineno} has a comment, which rewriting the file would lose. "
                "Take the comments out, and run this again."
            ) from None
        raise InvalidInput(f"This is not valid {path.suffix[1:].upper()}: {error}.") from None
    _require(settings, dict, "The file")
    return settings


def _dump(path: Path, settings: Settings) -> str:
    if path.suffix == ".toml":
        return tomlkit.dumps(settings)
    return json.dumps(settings, indent=2, ensure_ascii=False) + "\n"


def _require(value: object, kind: type, what: str) -> None:
    if not isinstance(value, kind):
        raise InvalidInput(f"{what} must hold {'an object' if kind is dict else 'a list'}.")


def _set_hooks(host: Host, settings: Settings, commands: dict[Stage, list[str]]) -> list[str]:
    """Leave exactly these hooks of ours in the settings, and describe what that changed."""
    hooks = settings.get("hooks", {})
    _require(hooks, dict, '"hooks"')
    summary = []
    for event in dict.fromkeys(host.events.values()):
        entries = hooks.get(event, [])
        _require(entries, list, f'"{event}"')
        others, ours = _separate(entries)
        stages = [
            stage for stage in host.events if stage in commands and host.events[stage] == event
        ]
        wanted = [_entry(host, stage, commands[stage]) for stage in stages]
        if list(map(_command, ours)) == list(map(_command, _separate(wanted)[1])):
            continue
        hooks[event] = others + wanted
        _drop_if_empty(hooks, event)
        lines = [f"{event} hook: {shell_line(commands[stage])}" for stage in stages]
        summary += lines or [f"{event} hook: none" if commands else f"{event} hook"]
    if summary:
        settings.update(host.hooks_file_needs | settings | {"hooks": hooks})
        _drop_if_empty(settings, "hooks")
    return summary


def _set_variables(host: Host, settings: Settings, wanted: bool) -> list[str]:
    """Add or remove the host's variables, but leave a value that the person chose."""
    summary = []
    for name, value in host.variables.items():
        _require(variables := settings.get("env", {}), dict, '"env"')
        if wanted and name not in variables:
            settings["env"] = variables | {name: value}
            summary.append(f"variable {name}: {value}")
        elif not wanted and variables.get(name) == value:
            del variables[name]
            _drop_if_empty(settings, "env")
            summary.append(f"variable {name}")
    return summary


def _entry(host: Host, stage: Stage, command: list[str]) -> Entry:
    if not host.groups_hooks:
        return host.hook(command)
    matcher = {"matcher": "|".join(tools)} if (tools := host.tools(stage)) else {}
    return matcher | {"hooks": [host.hook(command)]}


def _separate(entries: list[Any]) -> tuple[list[Any], list[Entry]]:
    """An event's hooks, or groups of them, without ours; and ours."""
    others, ours = [], []
    for entry in entries:
        match entry:
            case {"hooks": list(grouped)}:
                rest, found = _separate(grouped)
                ours += found
                if rest or not found:
                    others.append(entry | {"hooks": rest})
            case {"command": _} if OUR_HOOK.search(_command(entry)):
                ours.append(entry)
            case _:
                others.append(entry)
    return others, ours


def _command(hook: Entry) -> str:
    return f"{hook['command']} {hook.get('args')}"


def _set_server(host: Host, settings: Settings, arguments: list[str] | None) -> list[str]:
    """Register the MCP server or, with None, remove it, and describe what that changed."""
    key = host.servers_key
    _require(settings.get(key, {}), dict, f'"{key}"')
    old = settings.get(key, {}).get(SERVER) or {}
    is_ours = isinstance(old, dict) and SERVER_ARGUMENTS[-1] in (old.get("args") or ())
    if arguments is None:
        if not is_ours:
            return []
        del settings[key][SERVER]
        _drop_if_empty(settings, key)
        for name, need in host.servers_file_needs.items():
            if settings.get(name) == need:
                del settings[name]
        return ["MCP server"]
    if old and not is_ours:
        raise Conflict(f'It has another server named "{SERVER}". Remove that, and run this again.')
    entry = {"command": sys.executable, "args": arguments}
    entry |= {name: _completed(old.get(name), need) for name, need in host.server_needs.items()}
    missing = {name: need for name, need in host.servers_file_needs.items() if name not in settings}
    if not missing and all(old.get(name) == value for name, value in entry.items()):
        return []
    settings.update(missing)
    if old:
        old.update(entry)
    elif key in settings:
        settings[key][SERVER] = entry
    else:
        settings[key] = {SERVER: entry}
    return [f"MCP server: {shell_line([sys.executable, *arguments])}"]


def _completed(chosen: Any, need: Any) -> Any:
    """A setting as the person has it, with what it lacks of what is needed."""
    if isinstance(chosen, list) and isinstance(need, list):
        return [*chosen, *(each for each in need if each not in chosen)]
    if isinstance(chosen, dict) and isinstance(need, dict):
        return need | chosen
    return need if chosen is None else chosen


def _drop_if_empty(parent: Settings, name: str) -> None:
    if name in parent and not parent[name]:
        del parent[name]
