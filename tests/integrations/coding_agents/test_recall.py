import json
import os
import subprocess
import sys

import apsw
import pytest

from wellkept.integrations.coding_agents.descriptions import CLAUDE_CODE, HOSTS, Stage
from wellkept.integrations.coding_agents.events import HookEvent, HookOptions
from wellkept.integrations.coding_agents.recall import at_first_edit
from wellkept.integrations.coding_agents.state import Shown

START = {"hook_event_name": "SessionStart", "source": "startup"}
QUESTION = "Why did the deploy fail?"
PROMPT = {"hook_event_name": "UserPromptSubmit", "prompt": QUESTION}
DECISION = "We decided to drop Redis for NATS"
ABOUT_IT = "What did we decide about Redis?"


@pytest.fixture
def run_hook(path, site):
    """Runs the recall hook, which must exit with 0. Gives its reply or its complaint."""

    def run(event, *arguments, env=None):
        command = [sys.executable, "-P", "-m", "wellkept_hook", "recall", "--host=claude-code"]
        done = subprocess.run(
            [*command, f"--db={path}", "--timeout=50", *arguments],
            input=json.dumps(event and {"session_id": "../s", "cwd": str(site)} | event),
            env=os.environ | (env or {}),
            capture_output=True,
            text=True,
            timeout=60,
        )
        assert done.returncode == 0
        assert "Traceback" not in done.stderr
        return json.loads(done.stdout) if done.stdout else done.stderr

    return run


def added(reply):
    return reply["hookSpecificOutput"]["additionalContext"]


def test_a_conversation_is_shown_each_memory_once_until_it_is_compacted(
    talk, memory, project, home
):
    general, chat = memory.user("default"), talk("../s")
    general.remember("Prefers short answers")
    project.remember("The deploy runs from the release branch")
    project.log("The deploy failed because a certificate had expired")
    general.log("Bought apricots")

    start = chat.start()
    assert "short answers" in start
    assert "release branch" in start
    recalled = chat.prompt(QUESTION)
    assert chat.output["hookSpecificOutput"]["hookEventName"] == "UserPromptSubmit"
    assert "certificate" in recalled
    assert "release branch" not in recalled
    assert "apricots" not in recalled
    assert chat.prompt(QUESTION) == chat.start("resume") == ""
    assert chat.start("compact") == start
    cached = b"".join(file.read_bytes() for file in home.rglob("*") if file.is_file())
    assert b"deploy" not in cached


def test_its_own_turns_are_recalled_only_once_compaction_has_taken_them(talk):
    chat = talk("one")
    chat.turn(DECISION, "Noted.")
    assert chat.prompt(ABOUT_IT) == ""
    chat.start("compact")
    chat.turn("Go on", "Redis stays in staging for a week.")
    recalled = chat.prompt(ABOUT_IT)
    assert DECISION in recalled
    assert "staging" not in recalled


def test_another_part_of_a_long_answer_can_be_recalled_later(talk):
    filler = " ".join(f"Step {n} renamed a variable." for n in range(200))
    answer = f"The invoices are rounded half to even. {filler} The avatars are cached in Redis."
    talk("one").turn("Tidy up the code", answer)
    chat = talk("two")
    assert "half to even" in chat.prompt("How are the invoices rounded?")
    assert "cached in Redis" in chat.prompt("Where are the avatars cached?")


@pytest.mark.parametrize(
    ("host", "line"),
    [
        ("claude-code", {"type": "user", "message": {"role": "user", "content": DECISION}}),
        ("codex", {"type": "session_meta", "payload": {"id": "fork", "forked_from_id": "one"}}),
    ],
)
def test_a_fork_is_not_told_what_it_took_over(talk, project, tmp_path, host, line):
    talk("one", host).turn(DECISION, "Noted.")
    talk("other", host).turn("Redis keeps running in staging until March", "Noted.")
    fork, transcript = talk("fork", host), tmp_path / "fork.jsonl"
    transcript.write_text(json.dumps(line) + "\n")
    assert "left off" not in fork.start("fork")
    recalled = fork.prompt(ABOUT_IT, transcript_path=str(transcript))
    assert "staging" in recalled
    assert DECISION not in recalled
    assert [message.text for message in project.thread(f"{host}:fork").messages()] == [ABOUT_IT]


def work(prompt, *steps, origin=None):
    """A turn as capture stores it. A step is an answer, or a kind of work and its text."""
    said = [("", each) if isinstance(each, str) else each for each in steps]
    return [
        {"role": "user", "content": prompt, "metadata": {"origin": origin} if origin else {}},
        *(
            {"role": "assistant", "content": text, "metadata": {"work": kind} if kind else {}}
            for kind, text in said
        ),
    ]


NEXT = "The export now streams.\nNext steps:\n- add a test for empty files\n- update the manual"


def test_a_new_conversation_is_handed_the_last_ones_each_by_itself(talk, project):
    for n in range(4):
        turn = work(
            f"Move queue number {n} to NATS",
            ("files", f"Changed `src/queue{n}.py`."),
            f"Moved queue {n}. " + " ".join(f"Renamed variable {v}." for v in range(300)),
        )
        project.thread(f"codex:{n}").extend([*turn, *work("thanks", "You are welcome.")])
    project.thread("codex:last").extend(
        [*work("Make the export stream", NEXT), *work("ok thanks, done for today", "Goodbye!")]
    )
    project.thread("aside", private=True).add("user", "A matter that stays in this thread")
    chat = talk("new")
    start = chat.start()
    assert [f"src/queue{n}.py" in start for n in range(4)] == [False, True, True, True]
    newest, before, *_ = start.split("A conversation:")[1:]
    assert all(each in newest for each in ("export stream", "empty files", "the manual"))
    assert all(each in before for each in ("Move queue number 3", "Moved queue 3", "queue3.py"))
    assert not any(word in start for word in ("welcome", "Goodbye", "thanks", "matter"))
    assert len(start) <= 4_000
    assert "empty files" in chat.prompt("continue where we left off")
    assert talk("new").start("resume") == ""


def test_compaction_hands_a_conversation_its_own_digest(talk):
    chat = talk("one")
    chat.turn("Make the export stream", NEXT)
    assert "update the manual" in chat.start("compact")


def test_scripts_and_schedules_do_not_push_the_persons_work_out(talk, project):
    project.thread("codex:mine").extend(work("Make the export stream", NEXT))
    for n in range(60):
        audit = work("Audit the licences", f"Found {n} bad licences.", origin="script")
        project.thread(f"codex:{n}").merge(audit, defer=True)
        poll = work(f"Poll build {n}", f"Build {n} is still red.", origin="schedule")
        project.thread("codex:mine").merge(poll, defer=True)
    chat = talk("new")
    for text in (chat.start(), chat.prompt("continue where we left off")):
        assert "empty files" in text
        assert not any(word in text for word in ("licences", "Build"))


def test_promoted_conventions_share_the_hand_off(talk, project):
    rules = [{"text": f"Table {n} is always named in the plural"} for n in range(200)]
    project.remember_many(rule | {"source": "promotion"} for rule in rules)
    project.thread("codex:1").extend(work("Make the export stream", NEXT))
    start = talk("new").start()
    assert "plural" in start
    assert "empty files" in start
    assert len(start) <= 4_100


@pytest.fixture
def past(project):
    dead_end = "stripe v19 is a dead end, because it drops the webhooks that we rely on."
    project.thread("codex:1").extend(work("Tidy the payments", ("finding", dead_end), "Tidied."))
    error = "Ran `make serve`, which failed: OSError: [Errno 98] Address already in use"
    turn = work("Start the site", ("command", error), ("command", "Ran `make serve PORT=81`."))
    turn[1]["metadata"]["passed"], turn[2]["metadata"]["passed"] = False, True
    project.thread("codex:2").extend(turn)


@pytest.mark.parametrize(
    ("prompt", "needed"),
    [("upgrade stripe", "dead end"), ("I get Errno 98, Address already in use", "PORT=81")],
)
def test_an_approach_or_an_error_brings_what_came_of_it(talk, past, prompt, needed):
    assert needed in talk("new").prompt(prompt)


@pytest.mark.parametrize("prompt", ["What is the capital of Peru?", "yes, do that", "thanks"])
def test_a_prompt_that_needs_nothing_gets_nothing(talk, past, prompt):
    assert talk("new").prompt(prompt) == ""


def test_a_follow_up_is_searched_with_the_turns_before_it(talk, project):
    chat = talk("new")
    chat.turn("We need a library for charts", "There are Plotly and Bokeh for charts.")
    project.log("Bokeh charts broke the build on the old servers")
    assert "old servers" in chat.prompt("OK, which one would you pick?")


def test_the_first_edit_of_a_file_brings_its_history_once(memory, project, site):
    cause = "The totals were wrong because the tax was rounded twice."
    changed = ("files", "Changed `src/tax.py`.")
    project.thread("codex:1").extend(work("Fix the totals", ("finding", cause), changed))
    project.thread("codex:2").extend(work("Rename it", ("files", "Changed `src/cart.py`.")))
    hidden = ("finding", "The crash was caused by a stale cache in tax.py.")
    project.thread("codex:3", private=True).extend(work("Fix the crash", hidden, changed))
    project.thread("codex:4").extend(work("Off the record: fix the crash", hidden, changed))
    event = HookEvent(CLAUDE_CODE, Stage.PROMPT, "claude-code:new", site, site / "src")
    scopes = HookOptions(user="default").scopes(memory, site)

    text, shown = at_first_edit(event, scopes, Shown(), str(site / "src/tax.py"))
    assert cause in text
    assert "crash" not in text
    assert at_first_edit(event, scopes, shown, "tax.py")[0] == ""
    assert at_first_edit(event, scopes, Shown(), "tax.py")[0] == text
    assert at_first_edit(event, scopes, Shown(), "cart.py")[0] == ""


def test_a_patch_edits_the_place_that_it_moves_a_file_to():
    patch = "*** Begin Patch\n*** Update File: tax.py\n*** Move to: src/tax.py\n*** End Patch"
    assert HOSTS["codex"].edited({"command": patch}) == ("tax.py", "src/tax.py")


def test_only_what_is_about_the_person_crosses_into_another_repository(talk, repository, memory):
    chat, shop = talk("one"), repository("shop")
    chat.turn("I'm allergic to peanuts.", "Noted.")
    chat.turn(f"Remember that the deploy runs on Fridays. {DECISION}.", "Noted.")
    memory.user("someone else", str(shop.parent / "blog")).remember("Is vegan", tags=["personal"])
    assert "Fridays" in talk("two").start().partition("left off")[0]

    elsewhere = talk("three", "codex", shop)
    seen = elsewhere.start() + elsewhere.prompt(f"{ABOUT_IT} When does the deploy run?")
    assert "peanuts" in seen
    assert not any(word in seen for word in ("Redis", "Fridays", "vegan"))

    elsewhere.turn("I'm no longer allergic to peanuts.", "Noted.")
    assert "peanuts" not in talk("four", folder=repository("docs")).start()


@pytest.mark.parametrize(
    ("host", "encoding", "width"), [("claude-code", "utf-16-le", 2), ("codex", "utf-8", 1)]
)
def test_the_scopes_share_the_room_that_the_host_gives(
    talk, memory, project, host, encoding, width
):
    facts = [{"text": f"Rule {n} " + "🙂" * 50} for n in range(100)]
    memory.user("default").remember_many(facts)
    assert 9_000 < len(talk("s", host).start().encode(encoding)) // width <= 10_000
    project.remember_many({"text": f"Rule {n} " + "🌍" * 50} for n in range(100, 200))
    text = talk("s", host).start()
    assert len(text.encode(encoding)) // width <= 10_000
    assert [part.count("Rule") > 15 for part in text.split("\n## ")[1:]] == [True, True]
    assert text.count("more left out") == 1


def test_a_huge_or_malformed_prompt_is_still_searched(talk, memory):
    memory.user("default").log("The deploy failed because a certificate had expired")
    assert "certificate" in talk("s").prompt("\0\ud83d" + " " * 300_000 + QUESTION)


def test_without_capture_the_hook_only_recalls(run_hook, memory, home):
    memory.user("u-7").log("The deploy failed because a certificate had expired")
    assert "certificate" in added(run_hook(PROMPT, env={"WELLKEPT_USER": "u-7"}))
    assert run_hook({"hook_event_name": "Stop", "last_assistant_message": "Done."}) == ""
    assert not list(home.rglob("queue/*"))
    assert memory.scopes() == [memory.user("u-7").scope]


def test_bad_arguments_and_bad_input_do_not_block(run_hook):
    assert "unrecognized" in run_hook(PROMPT, "--nonsense")
    assert "failed" in run_hook(None)


def test_a_store_that_cannot_be_read_does_not_block(run_hook, open_memory, path):
    open_memory(path, encryption_key="a key").close()
    assert "WELLKEPT_ENCRYPTION_KEY" in run_hook(START)["systemMessage"]
    path.write_bytes(b"not a database" * 1000)
    assert "corrupt" in run_hook(PROMPT)


def test_a_writer_does_not_delay_it_and_a_full_lock_does_not_block_it(run_hook, memory, path):
    memory.user("default").remember("The deploy needs a VPN")
    memory.close()
    other = apsw.Connection(str(path))
    other.execute("BEGIN IMMEDIATE")
    assert "VPN" in added(run_hook(PROMPT))
    other.execute("ROLLBACK; PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE").fetchall()
    assert "too long" in run_hook(PROMPT, "--timeout=0.3")
    other.close()


def test_without_the_model_facts_still_load_and_nothing_is_downloaded(run_hook, memory, tmp_path):
    memory.user("default").remember("Prefers short answers")
    empty = {"HF_HUB_CACHE": str(tmp_path / "empty")}
    assert "short answers" in added(run_hook(START, env=empty))
    assert "embedding model" in run_hook(PROMPT, env=empty)
    assert not list(tmp_path.rglob("*.onnx"))
