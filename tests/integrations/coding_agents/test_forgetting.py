"""Forgetting from a repository, by an agent's tool and by the command."""

import anyio
import pytest
from mcp import Client

from wellkept.integrations.coding_agents.scopes import FolderMemory
from wellkept.mcp import build_server

EPILEPSY = "I have epilepsy."


@pytest.fixture
def tool(memory):
    """Calls a tool as an agent in a folder does, and gives its answer."""

    def call(folder, name, **arguments):
        here = FolderMemory(memory, memory.user("default"), folder)
        server = build_server(
            lambda _: here.general, project_for=lambda _: here.project, reach=here.reach
        )

        async def ask():
            async with Client(server) as client:
                return (await client.call_tool(name, arguments)).content[0].text

        return anyio.run(ask)

    return call


def test_what_was_saved_to_the_general_memory_leaves_the_repository(talk, tool, memory, site):
    talk("one").turn("My salary is 91,000 euros. Tidy up the payroll page.", "It is tidy.")
    tool(site, "remember", text="The user's salary is 91,000 euros", scope="general")
    [fact] = memory.user("default").facts()
    assert tool(site, "forget", id=fact.id).startswith(f"Erased #{fact.id}")
    start = talk("two").start()
    assert "payroll" in start
    assert "91,000" not in start


@pytest.mark.parametrize("retired", [False, True])
def test_a_personal_fact_is_forgotten_from_any_repository(
    talk, tool, project, repository, stored_bytes, retired
):
    shop, blog = repository("shop"), repository("blog")
    talk("one").turn(EPILEPSY, "Noted.")
    talk("two", folder=blog).turn(EPILEPSY, "Noted.")
    [fact] = project.facts()
    chat = talk("three", folder=shop)
    assert "epilepsy" in chat.start()
    chat.turn("May the banner flash?", "No, since you have epilepsy. Use a fade.")
    if retired:
        project.retire(fact.id)
    assert tool(shop, "forget", id=fact.id).startswith(f"Erased #{fact.id}")
    assert b"epilepsy" not in stored_bytes()
    assert "Use a fade." in talk("four", folder=shop).start()


def test_a_projects_convention_stays_in_another_that_has_it_too(tool, memory, project, site):
    shop = memory.user("default", str(site.parent / "shop"))
    ours, theirs = (user.remember("Deploys run on Fridays") for user in (project, shop))
    assert tool(site, "forget", id=ours.id) == f"Erased #{ours.id}."
    assert shop.facts() == [theirs]


def test_an_answer_made_from_a_shared_fact_is_cleaned(talk, memory, project, stored_bytes):
    team = memory.shared("team")
    rule = team.remember("The release codeword is marzipan")
    other = team.remember("The staging host is called quillon")
    chat = talk("one")
    chat.options.append("--with-shared=team")
    assert "marzipan" in chat.start()
    chat.turn("What do I tell the release bot?", "The release codeword is marzipan.")
    chat.turn("And where do I try it out?", "The staging host is called quillon. Good luck.")
    assert [team.forget(fact.id).elsewhere for fact in (rule, other)] == [1, 1]
    assert project.thread("claude-code:one").last(1)[0].text == "Good luck."
    assert not any(word in stored_bytes() for word in (b"marzipan", b"quillon"))


def test_the_command_forgets_in_the_repository_too(cli, memory, project, site, monkeypatch):
    fact = memory.user("default").remember("Has temporal lobe epilepsy")
    own = project.log("Bought a canoe")
    project.thread("t").add("user", "Has temporal lobe epilepsy. Fix the build.")
    monkeypatch.chdir(site)
    assert "Fix the build." in cli("forget", fact.id, own.id, "--yes").stdout
    assert [message.text for message in project.thread("t").messages()] == ["Fix the build."]
    assert project.logs() == []
