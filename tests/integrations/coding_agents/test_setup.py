import asyncio
import json
import os
import re
import subprocess
import sys
import tomllib

import pytest
from mcp import Client, StdioServerParameters

from wellkept import InvalidInput
from wellkept.integrations.coding_agents.descriptions import CLAUDE_CODE, CODEX, HOSTS, shell_line
from wellkept.integrations.coding_agents.settings import plan_setup, plan_undo
from wellkept.projects.rules import CaptureRules, rules_file

THEIR_HOOK = {"type": "command", "command": "echo héllo"}
GROUPS = {"hooks": {"SessionStart": [{"matcher": "", "hooks": [THEIR_HOOK]}]}}
SERVERS = {"mcpServers": {"other": {"command": "other"}}}
TOML = '# mine\nmodel = "o9"  # the best\n\n[mcp_servers.other]\ncommand = "other"\n'
THEIRS = {
    ".claude/settings.json": {"model": "opus"} | GROUPS,
    ".claude.json": {"history": ["half an emoji \ud83d"]} | SERVERS,
    ".codex/hooks.json": GROUPS,
    ".gemini/settings.json": GROUPS | SERVERS,
    ".cursor/hooks.json": {"version": 1, "hooks": {"sessionStart": [{"command": "echo"}]}},
    ".cursor/mcp.json": SERVERS,
}


@pytest.fixture
def read(home):
    """Writes a person's own settings for every host, and gives a function that reads them."""
    for name, settings in THEIRS.items():
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).write_text(json.dumps(settings))
    (home / ".codex/config.toml").write_text(TOML)

    def read():
        found = {name: json.loads((home / name).read_bytes()) for name in THEIRS}
        return found | {"toml": (home / ".codex/config.toml").read_text("utf-8-sig").strip()}

    return read


def plan(*options, host=CLAUDE_CODE, capture=True):
    return plan_setup(host, options, CaptureRules(), capture=capture)


def apply(changes):
    for change in changes:
        change.save()


@pytest.mark.parametrize("host", HOSTS.values(), ids=HOSTS)
def test_setup_adds_to_the_settings_and_undo_restores_them(read, host):
    before = read()
    apply(plan(host=host))
    written = str(read())
    assert written.count("wellkept_hook") == len(host.events)
    assert written.count("--with-project") == 1
    assert (written.count("echo"), written.count("other")) == (4, 8)
    assert plan(host=host) == []
    apply(plan_undo(host))
    assert read() == before
    assert plan_undo(host) == []


def test_the_command_says_what_is_kept_and_a_dry_run_changes_nothing(cli, read, path):
    before = read()
    said = cli("setup", "codex", "--dry-run").stdout
    assert "Would set the MCP server" in said
    assert "Kept: what you ask Codex and what it answers" in said
    assert read() == before
    assert not rules_file().exists()
    assert not path.exists()
    assert "trust the new hooks" in cli("setup", "codex").stdout
    assert "--with-project" in tomllib.loads(read()["toml"])["mcp_servers"]["wellkept"]["args"]
    assert "Would remove" in cli("setup", "codex", "--undo", "--dry-run").stdout
    cli("setup", "codex", "--undo")
    assert read() == before


def test_exclusions_and_the_time_to_live_last_until_they_are_changed(cli, site, worktree):
    cli("setup", "claude-code", "--exclude", worktree, "--ttl-days", 30)
    said = cli("setup", "gemini").stdout
    assert f"Left out: {site}." in said
    assert "for 30 days" in said
    assert "no folder" in cli("setup", "gemini", "--exclude", site / "typo", code=2).stderr
    cli("setup", "gemini", "--include", site, "--ttl-days", 0)
    assert CaptureRules.read(rules_file()) == CaptureRules()


def test_topics_last_until_they_are_changed(cli):
    rules_file().parent.mkdir(parents=True)
    rules_file().write_text('{"exclude": [], "ttl_days": 7}')  # as 0.2.0 wrote it
    assert "no topic 'helth'" in cli("setup", "codex", "--topics=name,helth", code=2).stderr
    cli("setup", "codex", "--topics", "decisions, rules")
    assert "(see --topics): rules, decisions." in cli("setup", "gemini", "--dry-run").stdout
    assert CaptureRules.saved() == CaptureRules((), 7, ("rules", "decisions"))
    assert "topics): name, pro" in cli("setup", "codex", "--topics=all", "--dry-run").stdout


@pytest.mark.parametrize("host", HOSTS.values(), ids=HOSTS)
def test_capture_can_be_switched_off(read, host):
    apply(plan(host=host))
    apply(plan(host=host, capture=False))
    written = str(read())
    assert written.count("wellkept_hook") == written.count("recall") == len(host.recalls_at)
    assert "--capture" not in written


@pytest.mark.parametrize("module", ["wellkept.integrations.claude_code", "wellkept_hook recall"])
def test_a_hook_that_runs_any_module_of_ours_is_replaced(read, home, module):
    command = f"'/a venv/python' -P -m {module} --user=ada"
    group = {"hooks": [THEIR_HOOK, {"type": "command", "command": command, "timeout": 15}]}
    (home / ".claude/settings.json").write_text(json.dumps({"hooks": {"SessionStart": [group]}}))
    apply(plan())
    theirs, ours = read()[".claude/settings.json"]["hooks"]["SessionStart"]
    assert theirs == {"hooks": [THEIR_HOOK]}
    assert ours["hooks"][0]["command"] == sys.executable


@pytest.mark.parametrize("host", ["claude-code", "cursor"])
def test_the_registered_server_and_hook_share_a_projects_memory(read, tmp_path, home, host):
    project = tmp_path / "a project"
    project.mkdir()
    for module in ("numpy", "wellkept_hook"):
        (project / f"{module}.py").write_text("raise SystemExit(2)")
    apply(plan(f"--db={tmp_path}/it's $HERE.db", "--user=u 42", host=HOSTS[host]))
    if host == "cursor":  # it starts a server anywhere, and a hook through a shell
        entry, folder = read()[".cursor/mcp.json"]["mcpServers"]["wellkept"], home
        command = read()[".cursor/hooks.json"]["hooks"]["sessionStart"][-1]["command"]
        command = ["sh", "-c", f"{command} --timeout=50"]
        event = {"hook_event_name": "sessionStart", "conversation_id": "s"}
    else:
        entry, folder = read()[".claude.json"]["mcpServers"]["wellkept"], project
        [hook] = read()[".claude/settings.json"]["hooks"]["SessionStart"][-1]["hooks"]
        command = [hook["command"], *hook["args"], "--timeout=50"]
        event = {"hook_event_name": "SessionStart", "session_id": "s"}
    arguments = [word.replace("${workspaceFolder}", str(project)) for word in entry["args"]]
    server = StdioServerParameters(
        command=entry["command"], args=arguments, cwd=folder, env=dict(os.environ)
    )

    async def remember():
        async with Client(server) as client:
            await client.call_tool("remember", {"text": "Uses pnpm", "scope": "project"})

    asyncio.run(remember())
    written = json.dumps(event | {"cwd": str(project)})
    reply = subprocess.check_output(command, cwd=project, input=written, text=True)
    assert "Uses pnpm" in reply.partition("[project:")[2]


def test_on_windows_a_command_is_written_for_its_shells(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert shell_line([r"C:\py\python.exe", "--user=ada"]) == r"C:\py\python.exe --user=ada"
    assert shell_line([r"C:\Ada's py\python.exe", "-P"]) == r"& 'C:\Ada''s py\python.exe' '-P'"


def test_a_second_run_changes_only_what_differs(read, home):
    apply(plan("--user=first"))
    state = read()[".claude.json"]
    state["mcpServers"]["wellkept"]["env"] = {"WELLKEPT_TIMEZONE": "UTC"}
    (home / ".claude.json").write_text(json.dumps(state))
    apply(plan("--user=second"))
    written = str(read())
    assert (written.count("--user=first"), written.count("--user=second")) == (0, 6)
    assert "WELLKEPT_TIMEZONE" in written


def test_a_chosen_config_folder(home, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "work"))
    apply(plan())
    assert {file.name for file in tmp_path.glob("work/*")} == {".claude.json", "settings.json"}
    assert not list(home.glob(".claude*"))


@pytest.mark.parametrize(
    ("name", "host"), [(".claude/settings.json", CLAUDE_CODE), (".codex/config.toml", CODEX)]
)
def test_a_linked_file_saved_on_windows_keeps_its_link_mode_and_settings(
    read, home, tmp_path, name, host
):
    before, real = read(), tmp_path / "dotfile"
    real.write_text((home / name).read_text(), "utf-8-sig", newline="\r\n")
    real.chmod(0o640)
    (home / name).unlink()
    (home / name).symlink_to(real)
    apply(plan(host=host))
    assert "wellkept" in real.read_text()
    assert real.stat().st_mode & 0o777 == 0o640
    apply(plan_undo(host))
    assert read() == before


@pytest.mark.parametrize(
    ("host", "name", "written", "cause"),
    [
        ("claude-code", ".claude/settings.json", '{\n"a": 1,\n}', "settings.json.*line [23]"),
        ("claude-code", ".claude/settings.json", "[]", "an object"),
        ("claude-code", ".claude/settings.json", '{"hooks": {"Stop": {}}}', "Stop.*a list"),
        ("claude-code", ".claude.json", '{"mcpServers": {"wellkept": {"a": 1}}}', "another server"),
        ("codex", ".codex/config.toml", "a = 1\nmodel = ", "not valid TOML.*line 2"),
        ("gemini", ".gemini/settings.json", '{\n// mine\n"a": 1}', "Line 2 has a comment"),
    ],
)
def test_a_file_that_is_not_understood_is_refused(read, home, host, name, written, cause):
    (home / name).write_text(written)
    with pytest.raises(InvalidInput, match=cause):
        plan(host=HOSTS[host])


def test_a_password_is_not_written_into_the_settings(cli):
    done = cli("setup", "claude-code", "--dry-run", "--db", "postgresql://u:swordfish@/db", code=2)
    assert "PGPASSWORD" in done.stderr
    assert "swordfish" not in done.stderr


def test_text_in_other_languages_is_pointed_out_once(cli, project, home):
    for text in ("Las pruebas necesitan Postgres", "Nunca subas las claves", "Usamos pnpm en todo"):
        project.remember(text)
    done = cli("setup", "claude-code")
    assert (done.stdout + done.stderr).count("wellkept reindex --embedder multilingual") == 1


def test_history_and_notes_are_imported_on_request(cli, memory, project, home, site, repository):
    secret = repository("secret")
    for folder in (site, secret):
        kept = home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(folder))
        (kept / "memory").mkdir(parents=True)
        (kept / "memory/MEMORY.md").write_text("# Builds\n\nThe linker needs 8 GB.\n")
        message = {"role": "user", "content": "We decided to drop Redis for NATS"}
        entry = {"type": "user", "uuid": folder.name, "sessionId": folder.name, "message": message}
        entry |= {"cwd": str(folder), "timestamp": "2026-03-01T09:30:00Z"}
        (kept / f"{folder.name}.jsonl").write_text(json.dumps(entry) + "\n")

    assert "--import" in cli("setup", "claude-code", "--exclude", secret).stdout
    assert memory.scopes() == []
    cli("setup", "claude-code", "--import")
    assert memory.scopes() == [project.scope]
    assert "NATS" in project.recall("message broker", kinds=["message"])[0].text
    assert "8 GB" in project.recall("linker", kinds=["document"])[0].text


def test_geminis_hook_lets_a_prompt_through_when_python_has_moved(read):
    apply(plan(host=HOSTS["gemini"]))
    [hook] = read()[".gemini/settings.json"]["hooks"]["BeforeAgent"][-1]["hooks"]
    moved = hook["command"].replace(sys.executable, "/moved/python")
    assert subprocess.run(["sh", "-c", moved], capture_output=True).returncode == 0
    assert hook["env"]["WELLKEPT_ENCRYPTION_KEY"] == "${WELLKEPT_ENCRYPTION_KEY:-}"


def test_a_server_of_the_last_release_gets_what_it_lacks(read, home):
    ours = '[mcp_servers.wellkept]\nargs = ["--with-project"]\nenv_vars = ["MINE", "HF_HOME"]\n'
    (home / ".codex/config.toml").write_text(f"{TOML}\n{ours}")
    apply(plan(host=CODEX))
    settings = tomllib.loads(read()["toml"])
    passed = settings["mcp_servers"]["wellkept"]["env_vars"]
    assert {"MINE", "OPENAI_BASE_URL", "OPENAI_API_KEY"} < set(passed)
    assert len(passed) == len(set(passed))
    assert settings["mcp_optional_startup_grace_ms"] == 60_000
