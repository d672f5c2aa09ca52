import asyncio
import json
import os
import subprocess

import pytest
from mcp import Client, StdioServerParameters

from wellkept import InvalidInput
from wellkept.integrations.claude_code.settings import plan

THEIR_HOOK = {"type": "command", "command": "echo héllo"}
SETTINGS = {"model": "opus", "hooks": {"SessionStart": [{"matcher": "", "hooks": [THEIR_HOOK]}]}}
STATE = {"history": ["half an emoji \ud83d"], "mcpServers": {"other": {"command": "other"}}}


@pytest.fixture
def files(home):
    (home / ".claude").mkdir()
    files = home / ".claude/settings.json", home / ".claude.json"
    for file, settings in zip(files, (SETTINGS, STATE), strict=True):
        file.write_text(json.dumps(settings))
    return files


def read(files):
    return [json.loads(file.read_bytes()) for file in files]


def apply(options):
    for change in plan(options):
        change.save()


def test_dry_run_setup_and_undo(cli, files):
    assert "Would set the MCP server" in cli("setup", "claude-code", "--dry-run").stdout
    assert read(files) == [SETTINGS, STATE]
    cli("setup", "claude-code")
    settings, state = read(files)
    assert list(settings["hooks"]) == ["SessionStart", "UserPromptSubmit"]
    assert settings["hooks"]["SessionStart"][0]["hooks"] == [THEIR_HOOK]
    assert list(state["mcpServers"]) == ["other", "wellkept"]
    cli("setup", "claude-code", "--undo")
    assert read(files) == [SETTINGS, STATE]


def test_the_registered_server_and_hook_share_a_projects_memory(files, tmp_path):
    project = tmp_path / "a project"
    project.mkdir()
    (project / "numpy.py").write_text("raise SystemExit(2)")
    apply([f"--db={tmp_path}/it's $HERE.db", "--user=u 42"])
    settings, state = read(files)
    entry = state["mcpServers"]["wellkept"]
    server = StdioServerParameters(
        command=entry["command"], args=entry["args"], cwd=project, env=dict(os.environ)
    )

    async def remember():
        async with Client(server) as client:
            await client.call_tool("remember", {"text": "Uses pnpm", "scope": "project"})

    asyncio.run(remember())
    event = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(project)}
    command = settings["hooks"]["SessionStart"][-1]["hooks"][0]["command"] + " --timeout=50"
    reply = subprocess.check_output(
        command, shell=True, cwd=project, input=json.dumps(event), text=True
    )
    assert "Uses pnpm" in reply.partition("this project")[2]


def test_a_second_run_changes_only_what_differs(files):
    apply(["--user=first"])
    assert plan(["--user=first"]) == []
    state = read(files)[1]
    state["mcpServers"]["wellkept"]["env"] = {"WELLKEPT_TIMEZONE": "UTC"}
    files[1].write_text(json.dumps(state))
    apply(["--user=second"])
    written = json.dumps(read(files))
    assert (written.count("--user=first"), written.count("--user=second")) == (0, 3)
    assert "WELLKEPT_TIMEZONE" in written


def test_a_chosen_config_folder(home, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "work"))
    assert plan(None) == []
    apply([])
    assert {file.name for file in tmp_path.glob("work/*")} == {".claude.json", "settings.json"}
    assert not any(home.iterdir())


def test_a_linked_file_saved_on_windows_keeps_its_link_mode_and_settings(files, tmp_path):
    real = tmp_path / "dotfiles.json"
    real.write_text(json.dumps(SETTINGS, indent=4), "utf-8-sig", newline="\r\n")
    real.chmod(0o640)
    files[0].unlink()
    files[0].symlink_to(real)
    apply([])
    assert "UserPromptSubmit" in real.read_text()
    assert real.stat().st_mode & 0o777 == 0o640
    apply(None)
    assert read(files) == [SETTINGS, STATE]


@pytest.mark.parametrize(
    ("which", "written", "cause"),
    [
        (0, '{\n"model": "opus",\n}', "settings.json.*line [23]"),
        (0, "[]", "JSON object"),
        (0, '{"hooks": {"SessionStart": {}}}', "SessionStart.*JSON list"),
        (1, '{"mcpServers": {"wellkept": {"type": "http"}}}', "claude mcp remove"),
    ],
)
def test_a_file_that_is_not_understood_is_left_alone(files, which, written, cause):
    files[which].write_text(written)
    before = [file.read_bytes() for file in files]
    with pytest.raises(InvalidInput, match=cause):
        apply([])
    assert [file.read_bytes() for file in files] == before


def test_a_password_is_not_written_into_the_settings(cli, files):
    done = cli("setup", "claude-code", "--dry-run", "--db", "postgresql://u:swordfish@/db", code=2)
    assert "PGPASSWORD" in done.stderr
    assert "swordfish" not in done.stderr
