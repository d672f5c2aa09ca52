import json
import os
import pty
import subprocess
import sys

import pytest

from wellkept import Scope

FACT = "Has type 2 diabetes"


@pytest.fixture
def told(open_memory, path):
    """A fact, two messages that repeat it, and one that restates it."""
    user = open_memory(path).user("default")
    texts = (f"{FACT}. Call Bo.", f"Hi. {FACT}.", "My diabetes is type 2. Buy stamps.")
    return user, user.remember(FACT), [user.thread("monday").add("user", text) for text in texts]


def at_a_terminal(path, typed, *arguments):
    ours, theirs = pty.openpty()
    with os.fdopen(ours, "wb", buffering=0) as keyboard, os.fdopen(theirs) as terminal:
        keyboard.write(typed.encode())
        command = [sys.executable, "-m", "wellkept", "--db", path, *map(str, arguments)]
        return subprocess.run(command, stdin=terminal, capture_output=True, text=True, timeout=120)


def texts(user):
    return [message.text for message in user.thread("monday").messages()]


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_it_shows_each_edit_before_it_asks_and_takes_changes(told, path):
    user, fact, (first, second, restated) = told
    declined = at_a_terminal(path, "\n", "forget", fact.id)
    assert declined.returncode == 1
    assert (
        f"message {first.id} in thread monday\n    before: {first.text}\n    after:  Call Bo.\n"
    ) in declined.stderr
    assert user.facts() == [fact]

    done = at_a_terminal(path, f"+{restated.id} -{second.id} +999\ny\n", "forget", fact.id)
    assert "+999 is not one of the choices" in done.stderr
    assert texts(user) == ["Call Bo.", second.text, "Buy stamps."]


def test_the_choices_are_options_too(cli, told):
    user, fact, (first, second, restated) = told
    done = cli("forget", fact.id, first.id, "--also", restated.id, "--keep", second.id, "--json")
    assert [edit["after"] for edit in json.loads(done.stdout)["edits"]] == ["Buy stamps."]
    assert texts(user) == [second.text, "Buy stamps."]


def test_a_user_with_data_in_other_projects_is_told_how_to_reach_it(cli, open_memory, path):
    memory = open_memory(path)
    for scope in [("default", "blog"), ("default", "shop", "test"), ("bo", "blog")]:
        memory.user(*scope).remember("Plays oboe")
    advice = cli("forget", "--all").stderr
    assert "project blog, environment default; project shop, environment test" in advice
    assert "--everywhere" in advice and "--everywhere" in cli("export").stderr

    assert cli("export", "--everywhere").stdout.count("Plays oboe") == 2
    assert "--yes" in cli("forget", "--all", "--everywhere", code=2).stderr
    assert "project shop" in cli("forget", "--all", "--everywhere", "--yes").stdout
    assert memory.scopes() == [Scope("bo", "blog")]


def test_a_shared_fact_is_forgotten_only_in_its_own_scope(cli, open_memory, path):
    memory = open_memory(path)
    rule = memory.shared("team").remember("Releases go out on Tuesdays")
    memory.user("default").thread("t").add("user", f"{memory.shared('team').quote([rule])}\nHello")
    assert "does nothing" in cli("forget", rule.id, "--with-shared", "team", code=2).stderr
    assert "other scopes: 1" in cli("forget", rule.id, "--yes", "--shared", "team").stdout
