"""The hook's command: who answers it, and what happens when nobody does in time."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from wellkept_hook import COMMAND, folder

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it needs Unix sockets")

EVENT = "The deploy failed because a certificate had expired"
QUESTION = "Why did the deploy fail?"
PROMPT = {"hook_event_name": "UserPromptSubmit", "prompt": QUESTION}
START = {"hook_event_name": "SessionStart", "source": "startup"}


@pytest.fixture
def serve(path, site, eventually):
    def start():
        before = len(sockets())
        command = [sys.executable, "-m", "wellkept", "mcp", "--with-project", "--hooks=codex"]
        server = subprocess.Popen([*command, f"--db={path}"], cwd=site, stdin=subprocess.PIPE)
        running.enter_context(server)
        running.callback(server.kill)
        eventually(lambda: len(sockets()), before + 1)
        return server

    with ExitStack() as running:
        yield start


def sockets():
    return list(Path(folder("servers")).glob("[0-9]*"))


@pytest.fixture
def hook(path, site):
    """Runs the command. Gives what it printed, and whether a new process loaded the library."""
    sessions = iter(range(100))

    def run(event, *options, **variables):
        done = subprocess.run(
            [*COMMAND, "recall", "--host=codex", f"--db={path}", "--timeout=50", *options],
            input=json.dumps({"session_id": next(sessions), "cwd": str(site)} | event),
            env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"} | variables,
            capture_output=True,
            text=True,
            check=True,
        )
        return done.stdout, "wellkept.api" in done.stderr

    return run


def test_the_server_answers_only_for_its_own_store_and_user(serve, hook, project, tmp_path):
    project.log(EVENT)
    server = serve()
    output, alone = hook(PROMPT, WELLKEPT_ENCRYPTION_KEY="")
    assert EVENT in output
    assert not alone
    assert hook(PROMPT, "--user=other") == ("", True)
    assert hook(PROMPT, f"--db={tmp_path}/other.db") == ("", True)
    assert hook(PROMPT, WELLKEPT_ENCRYPTION_KEY="another key") == ("", True)
    project.forget(project.recall(QUESTION)[0].id)
    assert hook(PROMPT) == ("", False)
    server.stdin.close()
    assert server.wait(60) == 0
    assert sockets() == []


def test_a_suspended_or_killed_server_holds_nobody_up(serve, hook, project):
    project.log(EVENT)
    working, suspended = serve(), serve()
    suspended.send_signal(signal.SIGSTOP)
    output, alone = hook(PROMPT)
    assert (EVENT in output, alone) == (True, False)
    working.kill()
    working.wait()
    assert hook(PROMPT) == (output, True)


def test_nothing_is_sent_through_a_folder_that_others_can_open(hook, monkeypatch):
    monkeypatch.chdir(folder("servers"))
    Path().chmod(0o777)
    with socket.socket(socket.AF_UNIX) as other:
        other.bind("1")
        other.listen()
        other.setblocking(False)
        assert hook(START) == ("", True)
        with pytest.raises(BlockingIOError):
            other.accept()


def test_a_timeout_is_told_at_the_next_start_and_by_doctor(hook, cli):
    assert hook(PROMPT, "--timeout=0.01")[0] == ""
    assert "took too long" in cli("doctor", code=1).stdout
    assert "took too long" in json.loads(hook(START)[0])["systemMessage"]
    assert "took too long" in cli("doctor", code=1).stdout
    assert hook(START)[0] == ""
    cli("doctor")
    assert "took too long" in json.loads(hook(START, "--timeout", "0.01")[0])["systemMessage"]


def test_a_prompt_is_kept_when_its_hook_is_killed(project, path, site, rules, eventually):
    command = [*COMMAND, "recall", "--host=codex", f"--capture={rules()}", f"--db={path}"]
    event = json.dumps(PROMPT | {"session_id": "one", "cwd": str(site)}).encode()
    with closing(socket.socket(socket.AF_UNIX)) as stuck, pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder("servers"))
        stuck.bind("1")
        stuck.listen()
        with subprocess.Popen([*command, "--timeout=50"], stdin=subprocess.PIPE) as running:
            running.stdin.write(event)
            running.stdin.close()
            with stuck.accept()[0]:  # it now waits for recall
                running.kill()
    eventually(lambda: [m.text for m in project.thread("codex:one").messages()], [QUESTION])
