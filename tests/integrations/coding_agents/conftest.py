import json
import subprocess
import time
from dataclasses import asdict
from functools import partial

import pytest

from wellkept import Memory
from wellkept.integrations.coding_agents import capture, hook
from wellkept.integrations.coding_agents.descriptions import HOSTS, Stage
from wellkept.projects.rules import CaptureRules


@pytest.fixture(autouse=True)
def no_real_settings(home, monkeypatch):
    for name in ("XDG_CONFIG_HOME", "CODEX_HOME", "GEMINI_CLI_HOME", "CURSOR_PROJECT_DIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.delenv("CLAUDE_CODE_ENTRYPOINT", raising=False)


@pytest.fixture
def memory(path, embedder):
    """The store that the hooks open, on the same real clock."""
    with Memory(path, embedder=embedder) as memory:
        yield memory


def git(folder, *arguments):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    subprocess.run(["git", "-C", folder, *identity, *arguments], check=True, capture_output=True)


@pytest.fixture
def repository(tmp_path):
    def create(name):
        git(tmp_path, "init", name)
        git(tmp_path / name, "commit", "--allow-empty", "-m", "Begin")
        return tmp_path / name

    return create


@pytest.fixture
def site(repository):
    return repository("site")


@pytest.fixture
def worktree(site, tmp_path):
    git(site, "worktree", "add", tmp_path / "site-fix")
    return tmp_path / "site-fix"


@pytest.fixture
def project(memory, site):
    return memory.user("default", str(site))


@pytest.fixture
def rules(tmp_path):
    """Writes the capture rules, and gives their file."""

    def write(**rules):
        (tmp_path / "rules.json").write_text(json.dumps(asdict(CaptureRules(**rules))))
        return tmp_path / "rules.json"

    return write


@pytest.fixture
def eventually():
    """Asserts that a function comes to give a value, as detached workers store their events."""

    def check(read, expected):
        deadline = time.monotonic() + 60
        while read() != expected and time.monotonic() < deadline:
            time.sleep(0.1)
        assert read() == expected

    return check


class Conversation:
    """Sends a host's events to the hooks in this process. Each gives the text that was added."""

    def __init__(self, host, id, folder, options):
        self.host, self.options = HOSTS[host], [f"--host={host}", *options]
        self.fields = {"session_id": id, "cwd": str(folder)}
        if host == "cursor":
            self.fields = {"conversation_id": id, "workspace_roots": [str(folder)]}
            self.fields["cursor_version"] = "3.20"

    def send(self, stage, **fields):
        event = {"hook_event_name": self.host.events[stage]} | self.fields | fields
        written, at = json.dumps(event).encode(), time.time_ns()
        output, warning = hook.answer(hook.HookCall(self.options, written, at))
        assert not warning
        capture.capture([*self.options, f"--at={at}"], written)
        self.output = json.loads(output or "{}")
        specific = self.output.get("hookSpecificOutput", {})
        return specific.get("additionalContext") or self.output.get("additional_context", "")

    def start(self, source="startup"):
        return self.send(Stage.START, source=source)

    def prompt(self, text, **fields):
        return self.send(Stage.PROMPT, prompt=text, **fields)

    def reply(self, text):
        self.send(Stage.REPLY, **{self.host.reply_field: text})

    def turn(self, prompt, reply):
        self.prompt(prompt)
        self.reply(reply)


@pytest.fixture
def talk(path, site, rules, embedder, monkeypatch):
    for module in (hook, capture):  # the real model, but not loaded anew for each event
        monkeypatch.setattr(module, "Memory", partial(Memory, embedder=embedder))
    options = [f"--db={path}", f"--capture={rules()}"]

    def talk(id, host="claude-code", folder=site):
        return Conversation(host, id, folder, options)

    return talk
