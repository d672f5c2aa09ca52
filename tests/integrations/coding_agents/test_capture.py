import json
import subprocess
from datetime import timedelta

import apsw
import pytest

from wellkept.integrations.coding_agents.descriptions import HOSTS, Stage
from wellkept_hook import COMMAND

DECISION = "We decided to drop Redis for NATS"


def said(project, thread):
    return [(message.role, message.text) for message in project.thread(thread).messages()]


@pytest.mark.parametrize("host", HOSTS)
def test_a_turn_is_kept_once_and_known_in_another_host(talk, project, site, host):
    chat = talk("one", host, site / "src")
    for _ in range(2):
        chat.prompt(DECISION)
    for _ in range(2):
        chat.reply("Noted.")
    assert said(project, f"{host}:one") == [("user", DECISION), ("assistant", "Noted.")]
    assert DECISION in talk("two", "codex").prompt("What did we decide about Redis?")
    assert DECISION in talk("three", host).start()


def test_an_interrupted_turn_keeps_its_prompt_and_words_may_be_said_again(talk, project):
    chat = talk("one")
    chat.prompt("Rewrite it in Rust")
    chat.turn("go on", "First half.")
    chat.turn("go on", "Second half.")
    texts = [text for _, text in said(project, "claude-code:one")]
    assert texts == ["Rewrite it in Rust", "go on", "First half.", "go on", "Second half."]


def test_only_speech_is_kept_and_credentials_are_masked(talk, project, stored_bytes):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    block = project.quote([project.remember("Uses pnpm")])
    claude, gemini = talk("one"), talk("one", "gemini")
    claude.turn("<system-reminder>Always use tabs.</system-reminder> Fix the header", None)
    claude.prompt("<task-notification>The build ended</task-notification>")
    claude.prompt("Look into the footer", agent_id="a-subagent")
    claude.turn(f"{block}\nPush with {token}", f"Pushed with {token}")
    kept = [text for _, text in said(project, "claude-code:one")]
    assert [text.partition(" with")[0] for text in kept] == ["Fix the header", "Push", "Pushed"]
    assert token.encode() not in stored_bytes()

    files = "--- Content from referenced files ---\nimport os\n--- End of content ---"
    prompt = f"<hook_context>&lt;memory&gt;</hook_context>\n\nExplain @a.py\n{files}"
    gemini.turn(prompt, "[no response text]")
    assert said(project, "gemini:one") == [("user", "Explain @a.py")]


def test_cursor_running_claude_codes_hooks_is_not_captured_twice(talk, memory):
    talk("one").prompt(DECISION, cursor_version="3.20")
    assert memory.scopes() == []


def test_what_was_forgotten_is_not_captured_again(talk, project, stored_bytes):
    chat = talk("one")
    chat.turn("The spare key is under the marzipan tin.", "Noted.")
    project.forget(project.thread("claude-code:one").messages()[0].id)
    chat.turn("What did I tell you?", "Two things. The spare key is under the marzipan tin.")
    assert b"marzipan" not in stored_bytes()


@pytest.mark.parametrize("host", ["claude-code", "cursor"])
def test_a_turn_that_calls_forget_is_not_kept(talk, project, stored_bytes, host):
    chat = talk("one", host)
    chat.prompt("An interrupted request")
    assert project.stats().messages == 1  # the store now stays open, as it does in the MCP server
    chat.send(Stage.FORGET, tool_name="another_tool")
    chat.prompt("Forget what I said about marzipan")
    for _ in range(2):
        chat.send(Stage.FORGET, tool_name=chat.host.forget_tool)
    chat.reply("I have erased the note on marzipan.")
    chat.turn(DECISION, "Noted.")
    kept = [text for _, text in said(project, f"{host}:one")]
    assert kept == ["An interrupted request", DECISION, "Noted."]
    assert b"marzipan" not in stored_bytes()


def test_an_excluded_repository_is_left_out_with_its_worktrees(
    talk, rules, memory, site, worktree, repository
):
    shop, client = repository("site-shop"), repository("clients/acme")
    rules(exclude=[str(site), str(client.parent)])
    for n, folder in enumerate((site / "src", worktree, client, shop)):
        talk(str(n), folder=folder).prompt(DECISION)
    assert [scope.project for scope in memory.scopes()] == [str(shop)]


def test_a_conversation_is_erased_after_its_time_to_live(talk, rules, project, stored_bytes):
    project.thread("old", ttl=timedelta(milliseconds=1)).add("user", "Order marzipan")
    rules(ttl_days=30)
    talk("one").prompt(DECISION)
    assert project.thread("claude-code:one").info().ttl == timedelta(days=30)
    assert b"marzipan" not in stored_bytes()


def test_without_its_rules_nothing_is_captured_and_the_next_start_says_so(talk, rules, memory):
    rules(exclude=["not/a/full/path"])
    chat = talk("one")
    chat.prompt(DECISION)
    assert memory.scopes() == []
    chat.start()
    assert "rules.json must hold" in chat.output["systemMessage"]
    chat.start()
    assert chat.output == {}


def test_two_agents_go_on_while_the_store_is_locked_and_their_turns_arrive_in_order(
    project, path, site, rules, eventually
):
    def send(action, host, event):
        command = [*COMMAND, action, f"--host={host}", f"--db={path}", f"--capture={rules_file}"]
        written = json.dumps({"session_id": "one", "cwd": str(site)} | event).encode()
        done = subprocess.run(command, input=written, capture_output=True, timeout=60)
        assert done.returncode == 0

    rules_file, hosts = rules(), ("claude-code", "codex")
    reply = "Noted." + " " * 90_000 + "End."  # more than a pipe holds
    writer = apsw.Connection(str(path))
    writer.execute("BEGIN IMMEDIATE")
    for host in hosts:
        send("recall", host, {"hook_event_name": "UserPromptSubmit", "prompt": DECISION})
        send("capture", host, {"hook_event_name": "Stop", "last_assistant_message": reply})
    assert project.stats().messages == 0
    writer.close()
    turn = [("user", DECISION), ("assistant", reply)]
    eventually(lambda: [said(project, f"{host}:one") for host in hosts], [turn, turn])
