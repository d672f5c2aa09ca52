"""All that differs between the hosts."""

import os
import re
import shlex
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Any, Literal

from wellkept.formats.chats import claude_code, codex, gemini

AgentName = Literal["claude-code", "codex", "gemini", "cursor"]
Entry = dict[str, Any]
HOOK_SECONDS = 15
SERVER_SECONDS = 60  # how long a host waits for the tools before its first request


class Stage(Enum):
    """The moments in a conversation at which a hook runs."""

    START = auto()
    PROMPT = auto()
    EDIT = auto()  # the agent changes a file
    FORGET = auto()  # the agent has called the `forget` tool
    REPLY = auto()


def shell_line(command: list[str]) -> str:
    """A command for a host that takes only a string, and gives it to the platform's shell."""
    if sys.platform != "win32":
        return shlex.join(command)
    if all(re.fullmatch(r"[\w:=./\\-]+", word) for word in command):
        return " ".join(command)  # the same in PowerShell and cmd
    return " ".join(["&", *("'" + word.replace("'", "''") + "'" for word in command)])


def hook_line(command: list[str]) -> str:
    """A hook's command that succeeds even if Python has moved, as a failure can block a prompt."""
    return shell_line(command) + ("; exit 0" if sys.platform == "win32" else " || true")


def _specific_output(event: str, text: str) -> Entry:
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


def _named_file(arguments: Entry) -> tuple[str, ...]:
    return tuple(arguments[key] for key in ("file_path", "notebook_path") if arguments.get(key))


@dataclass(frozen=True, kw_only=True)
class Host:
    name: str
    title: str

    # Its settings. Paths are relative to the folder.
    folder: Callable[[], Path]
    hooks_file: str
    hooks_file_needs: Entry = field(default_factory=dict)
    variables: Entry = field(default_factory=dict)  # for "env" in that file
    hook: Callable[[list[str]], Entry]
    groups_hooks: bool = True  # in groups that each have a matcher
    servers_file: Callable[[Path], Path]
    servers_file_needs: Entry = field(default_factory=dict)
    servers_key: str = "mcpServers"
    server_needs: Entry = field(default_factory=dict)
    server_options: tuple[str, ...] = ()
    history: tuple[str, ...] = ()  # patterns for the conversations and notes that `import` reads
    last_step: str

    # Its events.
    events: Mapping[Stage, str]
    forget_tool: str = "mcp__wellkept__forget"
    edit_tools: tuple[str, ...] = ()
    edited: Callable[[Entry], tuple[str, ...]] = _named_file  # from such a tool's arguments
    conversation_field: str = "session_id"
    reply_field: str = "last_assistant_message"
    folder_variable: str | None = None  # names the folder it was started in, as `cwd` may move
    no_reply: str | None = None  # what it sends in place of an empty reply
    headless_arguments: tuple[str, ...] = ()  # on its command line when a script runs it

    # What it takes back.
    output: Callable[[str, str], Entry] = _specific_output
    size: Callable[[str], int] = lambda text: len(text.encode("utf-16-le")) // 2  # as JavaScript
    resume_keeps_output: bool = True
    # Gemini CLI puts it before a script's prompt, and drops the two together on resume.
    headless_start_context: bool = True

    @property
    def recalls_at(self) -> list[Stage]:
        return [stage for stage in self.events if stage in (Stage.START, Stage.PROMPT, Stage.EDIT)]

    def tools(self, stage: Stage) -> tuple[str, ...]:
        """The tools whose calls make up a stage, if it is about tools."""
        return {Stage.FORGET: (self.forget_tool,), Stage.EDIT: self.edit_tools}.get(stage, ())

    def stage(self, event: str, tool: str) -> Stage | None:
        named = (stage for stage, name in self.events.items() if name == event)
        return next((each for each in named if tool in (self.tools(each) or [tool])), None)


def _chosen(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser()


_CLAUDE_EVENTS = {
    Stage.START: "SessionStart",
    Stage.PROMPT: "UserPromptSubmit",
    Stage.EDIT: "PreToolUse",
    Stage.FORGET: "PostToolUse",
    Stage.REPLY: "Stop",
}
# Codex withholds from a server the variables that its entry does not list. Gemini CLI withholds
# those that look secret, from a server always and from a hook if its redaction is on.
_SECRETS = ["WELLKEPT_ENCRYPTION_KEY", "WELLKEPT_API_KEY", "PGPASSWORD", "OPENAI_API_KEY"]
_OPTIONS = [f"WELLKEPT_{name}" for name in "DB USER PROJECT ENVIRONMENT WITH_SHARED".split()]
_SETTINGS = ["WELLKEPT_EMBEDDER", "WELLKEPT_TIMEZONE"]
_OURS = [*_OPTIONS, *_SETTINGS]
_OTHERS = """
    OPENAI_BASE_URL XDG_DATA_HOME XDG_CACHE_HOME HF_HOME HF_HUB_CACHE
    PGHOST PGPORT PGDATABASE PGUSER PGSERVICE PGOPTIONS
""".split()
STORE_VARIABLES = [*_SECRETS, *_SETTINGS, *_OTHERS, "HOME"]
"""Besides its options, these decide which store a process opens, and how."""
# Gemini CLI fills these in as it loads its settings. Only they may be empty where they are unset.
_GEMINI_VARIABLES = {name: f"${{{name}:-}}" for name in [*_SECRETS, *_OURS]}

CLAUDE_CODE = Host(
    name="claude-code",
    title="Claude Code",
    folder=lambda: _chosen("CLAUDE_CONFIG_DIR", Path.home() / ".claude"),
    hooks_file="settings.json",
    variables={"MCP_CONNECT_TIMEOUT_MS": str(SERVER_SECONDS * 1000)},  # or it waits only 5 s
    hook=lambda command: {
        "type": "command",
        "command": command[0],
        "args": command[1:],
        "timeout": HOOK_SECONDS,
    },
    servers_file=lambda _: _chosen("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json",
    server_needs={"type": "stdio", "alwaysLoad": True},
    history=("projects",),
    last_step="Restart Claude Code to use it.",
    events=_CLAUDE_EVENTS,
    edit_tools=claude_code.EDITORS,
    folder_variable="CLAUDE_PROJECT_DIR",
)

CODEX = Host(
    name="codex",
    title="Codex",
    folder=lambda: _chosen("CODEX_HOME", Path.home() / ".codex"),
    hooks_file="hooks.json",
    hook=lambda command: {
        "type": "command",
        "command": shell_line(command),
        "timeout": HOOK_SECONDS,
    },
    servers_file=lambda folder: folder / "config.toml",
    servers_key="mcp_servers",
    # Not `required`, with which Codex would refuse to start once Python has moved.
    servers_file_needs={"mcp_optional_startup_grace_ms": SERVER_SECONDS * 1000},
    server_needs={"env_vars": [*_SECRETS, *_OURS, *_OTHERS], "startup_timeout_sec": SERVER_SECONDS},
    history=("sessions", "archived_sessions"),
    last_step="Restart Codex, and trust the new hooks under /hooks: it skips them until you do.",
    events=_CLAUDE_EVENTS,
    edit_tools=("apply_patch",),
    edited=codex.patched_files,
    headless_arguments=("exec", "e"),
    size=lambda text: len(text.encode()),
)

GEMINI = Host(
    name="gemini",
    title="Gemini CLI",
    folder=lambda: _chosen("GEMINI_CLI_HOME", Path.home()) / ".gemini",
    hooks_file="settings.json",
    hook=lambda command: {
        "type": "command",
        "name": "wellkept",
        "command": hook_line(command),
        "env": _GEMINI_VARIABLES,
        "timeout": HOOK_SECONDS * 1000,
    },
    servers_file=lambda folder: folder / "settings.json",
    server_needs={"env": _GEMINI_VARIABLES},
    history=("tmp/*/chats", "GEMINI.md"),
    last_step="Restart Gemini CLI to use it.",
    events={
        Stage.START: "SessionStart",
        Stage.PROMPT: "BeforeAgent",
        Stage.EDIT: "AfterTool",  # BeforeTool takes no context
        Stage.FORGET: "AfterTool",
        Stage.REPLY: "AfterAgent",
    },
    forget_tool="mcp_wellkept_forget",
    edit_tools=gemini.EDITORS,
    reply_field="prompt_response",
    no_reply="[no response text]",
    headless_arguments=("-p", "--prompt"),
    headless_start_context=False,
    resume_keeps_output=False,
)

CURSOR = Host(
    name="cursor",
    title="Cursor",
    folder=lambda: Path.home() / ".cursor",
    hooks_file="hooks.json",
    hooks_file_needs={"version": 1},
    hook=lambda command: {"command": shell_line(command), "timeout": HOOK_SECONDS},
    groups_hooks=False,
    servers_file=lambda folder: folder / "mcp.json",
    server_options=("--folder=${workspaceFolder}",),
    last_step="Restart Cursor to use it.",
    events={
        Stage.START: "sessionStart",
        Stage.PROMPT: "beforeSubmitPrompt",
        Stage.FORGET: "afterMCPExecution",
        Stage.REPLY: "afterAgentResponse",
    },
    forget_tool="forget",
    conversation_field="conversation_id",
    reply_field="text",
    folder_variable="CURSOR_PROJECT_DIR",
    output=lambda _, text: {"continue": True, "additional_context": text},
)

HOSTS = {host.name: host for host in (CLAUDE_CODE, CODEX, GEMINI, CURSOR)}
