import asyncio
import json
import os
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters

from wellkept.projects import project_name


def test_a_project_is_its_repositorys_full_path(site, tmp_path, home):
    assert project_name(site / "src/deep") == str(site)
    assert project_name(tmp_path / "gone/site") == str(tmp_path / "gone/site")
    (home / ".git").mkdir()
    assert project_name(home / "notes") == str(home / "notes")
    assert len(project_name("/folder" * 100)) == 64


def test_a_worktree_is_in_its_repositorys_project(site, worktree):
    assert project_name(worktree / "src") == str(site)
    (worktree / ".git").write_text("gitdir: ../site/.git/worktrees/site-fix\r\n")
    assert project_name(worktree) == str(site)


def test_the_worktrees_of_a_bare_repository_share_a_project(site, tmp_path):
    bare = tmp_path / "site.git"
    subprocess.run(["git", "clone", "-q", "--bare", site, bare], check=True)
    for name in ("a", "b"):
        subprocess.run(["git", "-C", bare, "worktree", "add", "-q", tmp_path / name], check=True)
    assert project_name(tmp_path / "a") == project_name(tmp_path / "b") == str(bare)


def test_a_submodule_is_in_its_parents_project(site, worktree):
    for parent, modules in (site, ".git"), (worktree, ".git/worktrees/site-fix"):
        (parent / "theme/icons").mkdir(parents=True)
        (parent / "theme/.git").write_text(f"gitdir: {site}/{modules}/modules/theme\n")
        inner = f"gitdir: {site}/{modules}/modules/theme/modules/icons\n"
        (parent / "theme/icons/.git").write_text(inner)
        assert project_name(parent / "theme") == project_name(parent / "theme/icons") == str(site)


def test_outside_git_a_subfolder_is_in_the_project_above_it(tmp_path, home):
    (tmp_path / "tool").mkdir()
    (tmp_path / "tool/pyproject.toml").touch()
    assert project_name(tmp_path / "tool/src/deep") == str(tmp_path / "tool")
    known = {str(home), str(home / "thesis"), str(tmp_path / "tool/docs")}
    assert project_name(home / "thesis/figures", lambda: known) == str(home / "thesis")
    assert project_name(home / "taxes", lambda: known) == str(home / "taxes")
    assert project_name(tmp_path / "tool/docs", lambda: known) == str(tmp_path / "tool/docs")


@pytest.mark.parametrize("link", [b"gitdir: ../../elsewhere\n", b"", b"\0\xff"])
def test_another_repository_or_a_broken_link_is_a_project_of_its_own(site, link):
    (site / ".git/modules/theme").mkdir(parents=True)
    (site / "theme").mkdir()
    (site / "theme/.git").write_bytes(link)
    assert project_name(site / "theme") == str(site / "theme")


def test_what_was_stored_under_a_worktrees_path_can_join_its_repository(
    cli, talk, memory, project, site, worktree, tmp_path
):
    old = memory.user("default", str(worktree))
    old.remember("Uses pnpm")
    talk("one", folder=worktree).prompt("We decided to drop Redis for NATS")
    assert project.stats().messages == 1
    assert "pnpm" in cli("list", "--project", worktree).stdout
    cli("export", tmp_path / "old.jsonl", "--project", worktree)
    cli("import", tmp_path / "old.jsonl", "--project", site)
    old.erase()
    for folder in (site, worktree):
        start = talk("two", folder=folder).start()
        assert "pnpm" in start
        assert "NATS" in start


def test_the_tools_reach_the_projects_facts_and_a_personal_one(memory, path, site, home):
    memory.user("default", str(site)).remember("Uses pnpm")
    shop = memory.user("default", str(home / "shop"))
    private, personal = shop.remember("Uses yarn"), shop.remember("Is vegan", tags=["personal"])
    arguments = ["-m", "wellkept", "mcp", "--with-project", f"--db={path}"]
    server = StdioServerParameters(
        command=sys.executable, args=arguments, cwd=site, env=dict(os.environ)
    )

    async def use():
        async with Client(server) as client:
            await client.call_tool("forget", {"id": personal.id})
            return (await client.call_tool("recall", {"query": "pnpm or yarn?"})).content[0].text

    recalled = asyncio.run(use())
    assert "pnpm" in recalled
    assert "yarn" not in recalled
    assert [fact.id for fact in shop.facts()] == [private.id]


def test_the_command_line_shows_a_person_what_the_agent_sees(
    cli, memory, project, site, repository, monkeypatch
):
    shop = memory.user("default", str(repository("shop")))
    memory.user("default").remember("Prefers short answers")
    fact = project.remember("Uses pnpm")
    project.log("Upgraded pnpm")
    project.thread("codex:1").add("user", "We decided to drop Redis for NATS")
    shop.remember("Uses yarn")
    shop.remember("Call me Sam", tags=["personal"])
    monkeypatch.chdir(site)

    for command in ("list", "context"):
        shown = cli(command).stdout
        assert all(word in shown for word in ("short answers", "pnpm", "Sam"))
        assert "yarn" not in shown
    assert "NATS" in cli("recall", "Redis").stdout
    assert "Upgraded" in cli("log").stdout
    assert "pnpm" in cli("show", fact.id).stdout
    assert "codex:1" in cli("threads", "list").stdout
    assert "NATS" in cli("threads", "show", "codex:1").stdout

    assert [f["text"] for f in json.loads(cli("list", "--json").stdout)] == [
        "Prefers short answers"
    ]
    assert "pnpm" not in cli("list", "--project", "default").stdout
    cli("remember", "Likes figs")
    assert project.facts() == [project.get(fact.id)]
