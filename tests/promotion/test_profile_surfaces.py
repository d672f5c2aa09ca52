"""The profile through the tools and the command line, and what they must not give."""

import json
import subprocess

import pytest

from wellkept import InvalidInput, NotFound
from wellkept.tools import FOR_MCP, MemoryTools, run
from wellkept.tools.tool import Scopes


def test_the_tool_gives_the_profile_by_topic_and_by_page(user):
    user.remember("Allergic to shellfish", tags=["health"])
    user.remember_many({"text": f"Owns canoe number {n}", "tags": ["things"]} for n in range(55))
    tools = MemoryTools(user)

    first = tools.call("profile", {}).text
    assert "shellfish" in first and "offset=50" in first
    assert "number 54" in tools.call("profile", {"offset": 50}).text
    assert "canoe" not in tools.call("profile", {"topic": "health"}).text
    assert "health, things" in tools.call("profile", {"topic": "pets"}).text


@pytest.mark.remote
def test_what_is_off_the_record_is_read_like_a_private_thread(memory):
    user, elsewhere = memory.user("u"), memory.user("u", project="other")
    said = user.thread("t").add("user", "Off the record, I am looking for another job.")
    private = user.thread("p", private=True).add("user", "I am looking for another flat.")
    for message in (said, private):
        assert user.get(message.id) == message
        with pytest.raises(InvalidInput, match="off the record"):
            user.get(message.id, include_private=False)
        with pytest.raises(NotFound):
            elsewhere.including(user).get(message.id)
        result = run(FOR_MCP, Scopes([user], user), "read", {"id": message.id})
        assert result.is_error and "another" not in result.text


def test_an_import_builds_the_profile_when_asked(cli, tmp_path):
    file = tmp_path / "chat.json"
    file.write_text(json.dumps([{"role": "user", "content": "I'm allergic to peanuts."}]))

    assert "--profile" in cli("import", file).stdout
    assert "Changes to the profile: 1." in cli("import", file, "--profile").stdout
    assert "peanuts" in cli("profile").stdout


def test_the_command_shows_personal_facts_of_other_repositories(
    cli, open_memory, path, tmp_path, monkeypatch
):
    other = open_memory(path).user("default", project=str(tmp_path / "other"))
    other.remember("Is colour-blind", tags=["health", "personal"])
    other.remember("Indents with tabs", tags=["conventions"])
    subprocess.run(["git", "init", "-q", tmp_path / "here"], check=True)
    monkeypatch.chdir(tmp_path / "here")

    shown = cli("profile").stdout
    assert "Health" in shown and "colour-blind" in shown and "tabs" not in shown
