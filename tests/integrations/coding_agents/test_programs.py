"""The real Claude Code, Codex and Gemini CLI, each in its own network with a stand-in model."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
PROGRAMS = Path(os.environ.get("WELLKEPT_TEST_AGENTS") or HERE / "programs") / "node_modules/.bin"
ISOLATED = ["unshare", "--net", *(["--map-root-user"] if os.getuid() else [])]
PORT = "8137"  # always free: the namespace is new
URL = f"http://127.0.0.1:{PORT}"

# A person trusts the hooks and allows the tool when asked. Here there is nobody to ask.
COMMANDS = {
    "claude-code": "claude --allowedTools mcp__wellkept__forget -p",
    "codex": "codex exec --dangerously-bypass-hook-trust",
    "gemini": "gemini --skip-trust -m gemini-2.5-flash -p",
}
SETTINGS = {
    ".codex/config.toml": f"""\
model_provider = "standin"

[model_providers.standin]
name = "standin"
base_url = "{URL}/v1"
env_key = "OPENAI_API_KEY"
""",
    ".gemini/settings.json": json.dumps(
        {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
        }
    ),
}
DECISION = "We decided to drop Redis for NATS"


@pytest.fixture
def agent(home, cli, site):
    """Sets a host up if need be, and runs one prompt. Gives all that the model was sent."""
    if not PROGRAMS.exists():
        pytest.skip("no agents: run `npm install` in tests/integrations/coding_agents/programs")
    if not all(map(shutil.which, ("unshare", "ip"))) or subprocess.call([*ISOLATED, "true"]):
        pytest.skip("no network namespaces: the coding agents need `unshare --net` and `ip`")
    for name, text in SETTINGS.items():
        (home / name).parent.mkdir()
        (home / name).write_text(text)
    environment = {
        "HOME": str(home),
        "PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}",
        "HF_HUB_CACHE": os.environ["HF_HUB_CACHE"],
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        **dict.fromkeys(["ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"], URL),
        **dict.fromkeys(["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY"], "stand-in"),
    }
    ready = set()

    def run(host, prompt, *script, options=(), folder=site):
        if host not in ready:
            cli("setup", host)
            ready.add(host)
        standin = [sys.executable, HERE / "model_apis.py", PORT, json.dumps(script)]
        done = subprocess.run(
            [*ISOLATED, *standin, *COMMANDS[host].split(), prompt, *options],
            cwd=folder,
            env=environment,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def conversations(project):
    """What was said in each thread, oldest first."""
    threads = [thread.messages() for thread in reversed(project.threads())]
    return [[message.text for message in messages] for messages in threads if messages]


def test_a_decision_made_in_one_agent_is_known_in_the_next(agent, project, worktree, eventually):
    turns = [
        [DECISION, "I will move the queues first."],
        ["What did we decide about Redis?", "It goes, and Kafka was ruled out."],
        ["Did we consider Kafka?", "Yes, and Pulsar is next."],
        ["What about Pulsar?", "Not yet."],
    ]
    agent("claude-code", *turns[0])
    assert DECISION in agent("codex", *turns[1], folder=worktree)
    assert "Kafka was ruled out" in agent("gemini", *turns[2])
    assert "Pulsar is next" in agent("claude-code", *turns[3])
    eventually(lambda: conversations(project), turns)


def test_claude_code_through_compaction_a_fork_forgetting_and_an_import(
    agent, project, cli, home, stored_bytes, eventually
):
    fact = project.remember("The spare key is under the marzipan tin")
    agent("claude-code", DECISION, "Noted.")
    agent("claude-code", "/compact", "They talked about queues.", options=["--continue"])
    fork = ["--continue", "--fork-session"]
    assert DECISION in agent("claude-code", "Is Redis to stay?", "No.", options=fork)
    forget = ("forget", {"id": fact.id})
    agent("claude-code", "Forget about the marzipan tin", forget, "The marzipan note is gone.")
    agent("claude-code", "That is all for now", "Goodbye.")

    kept = [[DECISION, "Noted."], ["Is Redis to stay?", "No."], ["That is all for now", "Goodbye."]]
    eventually(lambda: conversations(project), kept)
    cli("import", home / ".claude/projects")
    assert sorted(conversations(project)) == sorted(kept)
    assert b"marzipan" not in stored_bytes()
