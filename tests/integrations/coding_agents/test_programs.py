"""The real Claude Code, Codex and Gemini CLI, each in its own network with a stand-in model."""

import json
import os
import re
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


# The scripted commands run in the test's own repository, where there is nobody to approve them.
ALLOW_TOOLS = {
    "claude-code": ["--allowedTools", "Bash", "Write"],
    "codex": ["--sandbox", "danger-full-access"],
    "gemini": ["--yolo"],
}


@pytest.mark.parametrize("host", COMMANDS)
def test_the_work_is_kept_as_an_import_gives_it(agent, memory, project, home, eventually, host):
    def record(user):
        return [(m.text, m.metadata) for thread in user.threads() for m in thread.messages()]

    script = [("run", "sh check.sh"), ("write", "a.txt"), ("run", "sh check.sh"), "It passes now."]
    check = "test -f a.txt || { echo 'error: a.txt is missing'; exit 1; }"
    Path(project.scope.project, "check.sh").write_text(check)
    sent = json.loads(agent(host, "Fix the check", *script, options=ALLOW_TOOLS[host]))
    kept = [
        ("Fix the check", {"origin": "script"}),
        (
            "Ran `sh check.sh`, which failed: error: a.txt is missing",
            {"work": "command", "passed": False},
        ),
        ("Ran `sh check.sh`, which passed.", {"work": "command", "passed": True}),
        ("Changed `a.txt`.", {"work": "files"}),
        ("It passes now.", {}),
    ]
    eventually(lambda: record(project), kept)
    history = home / f".{host.removesuffix('-code')}"
    assert memory.import_(history).added == 0
    memory.import_(history, user="other")
    assert record(memory.user("other", project.scope.project))[1:] == kept[1:]
    assert re.search("mcp_+wellkept", json.dumps(sent[0])), "the first request has the memory tools"


def test_gemini_keeps_a_scripts_prompt_on_resume(agent, project):
    project.remember("Uses pnpm")
    assert "Uses pnpm" in agent("gemini", "Count the herons", "Four.")
    resumed = json.loads(agent("gemini", "And now?", "Five.", options=["--resume", "latest"]))
    parts = [part for turn in resumed[-1]["contents"] for part in turn["parts"]]
    assert {"text": "Count the herons"} in parts


@pytest.mark.parametrize("host", COMMANDS)
def test_the_first_edit_of_a_file_brings_its_history(agent, project, host):
    finding = "The parser of a.txt breaks on tabs, so it must keep its spaces."
    turn = [("user", "Tidy up", {}), ("assistant", finding, {"work": "finding"})]
    keys = ("role", "content", "metadata")
    project.thread("old").merge([dict(zip(keys, each, strict=True)) for each in turn])
    project.thread("old").merge([{"role": "assistant", "content": "Done."}])
    for n in range(4):  # so that the start is not given the old conversation
        project.thread(f"new {n}").merge([{"role": "user", "content": f"Rename heron number {n}"}])
    sent = json.loads(agent(host, "Go", ("write", "a.txt"), "Done.", options=ALLOW_TOOLS[host]))
    assert finding not in json.dumps(sent[0])
    assert finding in json.dumps(sent[-1])
