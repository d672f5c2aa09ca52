import json
import os
import subprocess
import sys

import apsw
import pytest

from wellkept.integrations.claude_code.hooks import project_name, recall_for
from wellkept.integrations.claude_code.settings import HOOK_MODULE

pytestmark = pytest.mark.usefixtures("home")
START = {"hook_event_name": "SessionStart", "source": "startup"}
PROMPT = {"hook_event_name": "UserPromptSubmit", "prompt": "Why did the deploy fail?"}


@pytest.fixture
def site(tmp_path):
    (tmp_path / "a/site/.git").mkdir(parents=True)
    return tmp_path / "a/site"


@pytest.fixture
def memory(open_memory, path):
    return open_memory(path)


@pytest.fixture
def hook(path, site):
    """Runs the real hook, which must exit with 0. Gives its reply, or else its complaint."""

    def run(event, *arguments, env=None):
        done = subprocess.run(
            [sys.executable, "-m", HOOK_MODULE, f"--db={path}", "--timeout=50", *arguments],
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


def text_for(event, path, folder):
    return recall_for(event | {"cwd": str(folder)}, str(path), ("default",) * 3, [])[0]


def test_a_session_is_shown_each_memory_once_until_it_is_compacted(hook, memory, site, home):
    general, project = memory.user("default"), memory.user("default", str(site))
    general.remember("Prefers short answers")
    project.remember("The deploy runs from the release branch")
    project.log("The deploy failed because a certificate had expired")
    general.log("Bought apricots")

    start = added(hook(START))
    assert "short answers" in start
    assert "release branch" in start
    reply = hook(PROMPT)
    assert reply["hookSpecificOutput"]["hookEventName"] == "UserPromptSubmit"
    assert "certificate" in added(reply)
    assert "release branch" not in added(reply)
    assert "apricots" not in added(reply)
    assert hook(PROMPT) == hook(START | {"source": "resume"}) == ""
    assert added(hook(START | {"source": "compact"})) == start

    [kept] = home.rglob("wellkept/claude-code/*")
    assert kept.read_text() == "1 2"


def test_a_project_is_its_repositorys_full_path(memory, path, site, tmp_path, home, monkeypatch):
    memory.user("default", str(site)).remember("Uses pnpm")
    assert "pnpm" in text_for(START, path, site / "src/deep")
    assert text_for(START, path, tmp_path / "b/site") == ""
    (home / ".git").mkdir()
    assert project_name(home / "notes") == str(home / "notes")
    assert len(project_name("/folder" * 100)) == 64
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(site))
    assert "pnpm" in text_for(START, path, tmp_path)


def test_both_scopes_share_the_room_and_omissions_are_counted(memory, path, site):
    facts = [{"text": f"Rule {n} " + "🙂" * 100} for n in range(60)]
    memory.user("default").remember_many(facts)
    assert 9_000 < len(text_for(START, path, site).encode("utf-16-le")) // 2 <= 10_000
    memory.user("default", str(site)).remember_many(facts)
    text = text_for(START, path, site)
    assert len(text.encode("utf-16-le")) // 2 <= 10_000
    assert [block.count("Rule") > 15 for block in text.split("\n\n")] == [True, True]
    assert text.count("more left out") == 2


def test_a_huge_or_malformed_prompt_is_still_searched(memory, path, site):
    memory.user("default").log("The deploy failed because a certificate had expired")
    prompt = "\0\ud83d" + " " * 300_000 + PROMPT["prompt"]
    assert "certificate" in text_for(PROMPT | {"prompt": prompt}, path, site)


def test_the_scope_can_come_from_the_environment(hook, memory):
    memory.user("u-7").remember("Prefers short answers")
    assert "short answers" in added(hook(START, env={"WELLKEPT_USER": "u-7"}))


def test_bad_arguments_and_bad_input_do_not_block(hook):
    assert "unrecognized" in hook(PROMPT, "--nonsense")
    assert "failed" in hook(None)


def test_a_store_that_cannot_be_read_does_not_block(hook, open_memory, path):
    open_memory(path, encryption_key="a key").close()
    assert "WELLKEPT_ENCRYPTION_KEY" in hook(START)["systemMessage"]
    path.write_bytes(b"not a database" * 1000)
    assert "corrupt" in hook(PROMPT)


def test_a_writer_does_not_delay_it_and_a_full_lock_does_not_block_it(hook, memory, path):
    memory.user("default").remember("The deploy needs a VPN")
    memory.close()
    other = apsw.Connection(str(path))
    other.execute("BEGIN IMMEDIATE")
    assert "VPN" in added(hook(PROMPT))
    other.execute("ROLLBACK; PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE").fetchall()
    assert "too long" in hook(PROMPT, "--timeout=0.3")
    other.close()


def test_without_the_model_facts_still_load_and_nothing_is_downloaded(hook, memory, tmp_path):
    memory.user("default").remember("Prefers short answers")
    empty = {"HF_HUB_CACHE": str(tmp_path / "empty")}
    assert "short answers" in added(hook(START, env=empty))
    assert "embedding model" in hook(PROMPT, env=empty)
    assert not list(tmp_path.rglob("*.onnx"))
