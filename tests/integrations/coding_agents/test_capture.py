import json
import os
import signal
import subprocess
import sys
from contextlib import closing, suppress
from datetime import timedelta
from pathlib import Path

import apsw
import pytest
from integrations.coding_agents import transcripts
from integrations.coding_agents.transcripts import RECORD, TURN, WRITERS, record

from wellkept.integrations.coding_agents.descriptions import HOSTS, Stage
from wellkept_hook import COMMAND, folder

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
    for n, place in enumerate((site / "src", worktree, client, shop)):
        talk(str(n), folder=place).prompt(DECISION)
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


def work(chat, home, site, steps, earlier=(), written=None):
    """Sends a turn's events, with a transcript that holds `written` of its steps at the end."""
    path = transcripts.write(home, chat.host.name, earlier, site)
    chat.fields["transcript_path"] = str(path)
    chat.prompt(steps[0][1])
    transcripts.write(home, chat.host.name, [*earlier, *steps[:written]], site)
    said = [step[1] for step in steps if step[0] == "say"]
    chat.reply("\n".join(said) if chat.host.name == "gemini" else said[-1])
    return path


@pytest.mark.parametrize("host", WRITERS)
def test_capture_keeps_the_record_that_import_does(talk, memory, project, home, site, host):
    before_setup = [("prompt", "An old request"), ("edit", "old.js"), ("say", "Done.")]
    path = work(talk("one", host), home, site, TURN, before_setup)
    assert record(project.thread(f"{host}:one")) == RECORD
    assert memory.import_(path).added == len(before_setup)


def test_a_transcript_that_lags_loses_no_reply(talk, memory, project, home, site):
    work(talk("one"), home, site, TURN, written=-1)
    assert record(project.thread("claude-code:one")) == RECORD
    assert memory.import_(transcripts.write(home, "claude-code", TURN, site)).added == 0


def test_the_work_of_an_interrupted_turn_is_stored_at_the_next_prompt(talk, project, home, site):
    chat = talk("one")
    chat.prompt(TURN[0][1])
    work(chat, home, site, [("prompt", "Stop there"), ("say", "Stopped.")], TURN[:-1])
    after = [("user", "Stop there", {}), ("assistant", "Stopped.", {})]
    assert record(project.thread("claude-code:one")) == [*RECORD[:-1], *after]


def test_the_work_of_a_turn_that_calls_forget_is_not_kept(talk, memory, project, home, site):
    chat = talk("one")
    chat.prompt(TURN[0][1])
    chat.send(Stage.FORGET, tool_name=chat.host.forget_tool)
    path = transcripts.write(home, "claude-code", TURN, site)
    chat.send(Stage.REPLY, last_assistant_message=TURN[-1][1], transcript_path=str(path))
    memory.import_(path)
    assert project.stats().messages == 0


def test_an_agent_above_an_excluded_repository_is_captured_until_it_goes_in(
    talk, rules, memory, home, site, stored_bytes
):
    rules(exclude=[str(site)])
    chat, above = talk("one", folder=site.parent), memory.user("default", str(site.parent))
    inside = [("prompt", "Always use marzipan"), ("edit", "site/a.js"), ("say", "Marzipan it is.")]
    work(chat, home, site.parent, TURN)
    work(chat, home, site.parent, inside, TURN)
    talk("no transcript", folder=site.parent).turn("Always use marzipan", "Marzipan it is.")
    assert record(above.thread("claude-code:one")) == RECORD
    assert b"arzipan" not in stored_bytes()


def test_only_the_persons_words_make_facts(talk, project, home, site, monkeypatch):
    rule, claude = "From now on, always use tabs.", talk("one")
    editor = f"# Context from my IDE setup:\n{rule}\n## My request for Codex:\nTidy this"
    talk("one", "codex").prompt(editor)
    assert said(project, "codex:one") == [("user", "Tidy this")]
    assert claude.prompt("<task-notification>Tidy this</task-notification>") == ""

    claude.send(Stage.REPLY, last_assistant_message="Set.", session_crons=[{"prompt": rule}])
    claude.prompt(rule)
    own = [("prompt", rule, {"isMeta": True, "promptSource": "system"})]
    path = transcripts.write(home, "claude-code", own, site)
    talk("two").prompt(rule, transcript_path=str(path))
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
    talk("three").prompt(rule)
    prompts = [project.thread(f"claude-code:{id}").last(1)[0] for id in ("one", "two", "three")]
    assert [each.metadata["origin"] for each in prompts] == ["schedule", "schedule", "script"]
    assert project.facts() == []


def test_facts_are_made_only_on_the_chosen_topics(talk, rules, project):
    rules(topics=["name"])
    talk("one").turn("Call me Sam. I'm allergic to peanuts.", "Noted.")
    assert [fact.text for fact in project.facts()] == ["Call me Sam."]


def test_a_request_in_words_to_forget_is_carried_out(talk, project):
    talk("one").turn("I'm allergic to peanuts.", "Noted.")
    assert project.facts()
    talk("two").prompt("Forget what I said about my peanut allergy.")
    assert project.facts() == []


def test_a_subfolder_outside_git_has_its_parents_memory(talk, tmp_path):
    talk("one", folder=tmp_path / "thesis").turn(DECISION, "Noted.")
    assert DECISION in talk("two", folder=tmp_path / "thesis/figures").start()


@pytest.mark.skipif(sys.platform != "linux", reason="it finds the worker in /proc")
def test_a_killed_worker_is_reported_and_holds_nobody_up(talk, project, path, site, rules):
    def kill_worker():
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if f"--db={path}" in (process / "cmdline").read_text():
                    os.killpg(os.getpgid(int(process.name)), signal.SIGKILL)
                    return True

    event = {"hook_event_name": "Stop", "session_id": "one", "last_assistant_message": "Done."}
    command = [*COMMAND, "capture", "--host=codex", f"--db={path}", f"--capture={rules()}"]
    with closing(apsw.Connection(str(path))) as writer:
        writer.execute("BEGIN IMMEDIATE")
        subprocess.run(command, input=json.dumps(event | {"cwd": str(site)}), text=True, check=True)
        assert kill_worker() or kill_worker()  # the first look may fall between two processes
    chat = talk("two")
    chat.prompt(DECISION)
    assert said(project, "claude-code:two") == [("user", DECISION)]
    chat.start()
    assert "was stopped" in chat.output["systemMessage"]
    assert not list(Path(folder("queue")).iterdir())
