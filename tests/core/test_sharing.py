"""A person's scope read together with shared ones."""

import io
from datetime import timedelta

import pytest

from wellkept import InvalidInput, Memory, NotFound
from wellkept.core.recall import context
from wellkept.server import create_app
from wellkept.tools import MemoryTools

pytestmark = pytest.mark.remote

RULE = "Deploys are frozen on Fridays by order of Marzipan"
ASKED = "Can I deploy on Friday?"


@pytest.fixture
def memory(open_memory, target, host, request):
    """As usual, but a server's key may write to the shared scopes of these tests."""
    local = open_memory(str(target))
    if request.node.callspec.params["target"] != "remote":
        yield local
        return
    _, key = local.keys.create(any_project=True, write_shared=["team", "équipe, nord", "other"])
    with Memory(host(create_app(local)), api_key=key) as remote:
        yield remote


@pytest.fixture
def team(memory):
    return memory.shared("team")


@pytest.fixture
def ana(memory):
    return memory.user("ana", shared=["team"])


def ask(user, thread="t"):
    user.thread(thread).add("user", ASKED)
    return user.thread(thread).window(recall=500)


def test_one_read_ranks_both_and_names_the_origin(memory, team, ana):
    rule, own = team.remember(RULE), ana.remember("Owns a canoe")
    memory.shared("other").remember("Deploys happen on Fridays")
    assert [(hit.id, hit.origin) for hit in ana.recall(ASKED)] == [
        (rule.id, "shared:team"),
        (own.id, None),
    ]
    assert ana.recall("boat", k=1)[0].id == own.id
    headings = [line for line in ana.context().text.splitlines() if line.startswith("#")]
    assert headings == ["## [shared:team] Facts", "## Facts"]
    assert "[shared:team]" in ana.quote([ana.get(rule.id)])
    assert memory.user("ana").context().ids == (own.id,)


def test_the_budget_goes_to_what_matters_in_either(team, ana):
    team.remember_many({"text": f"Room {n} has a whiteboard"} for n in range(40))
    rule, allergy = team.remember(RULE), ana.remember("Allergic to kiwi", pinned=True)
    ana.remember_many({"text": f"Has read volume {n} of the saga"} for n in range(40))
    block = ana.context(ASKED, budget=150)
    assert {rule.id, allergy.id} <= set(block.ids)
    assert (block.tokens <= 150, block.omitted) == (True, 82 - len(block.ids))


def test_each_scope_has_its_own_history_even_on_one_day(team, ana):
    team.log("The Friday deploy failed")
    ana.log("My Friday deploy went well")
    lines = ana.context("What happened with the Friday deploy?").text.splitlines()[2:-1]
    assert [line[:18] for line in lines] == [
        "## [shared:team] H",
        "### 2026-07-15 Wed",
        "- The Friday deplo",
        "## History, oldest",
        "### 2026-07-15 Wed",
        "- My Friday deploy",
    ]


def test_a_write_goes_to_the_users_own_scope_alone(team, ana):
    rule = team.remember("Lives in Ghent", key="home")
    ana.remember("Lives in Turin", key="home")
    ana.thread("t").add("user", "I'm allergic to kiwi.")
    ana.thread("t").promote()
    for change in (ana.retire, ana.forget, lambda id: ana.update(id, "Other")):
        with pytest.raises(NotFound):
            change(rule.id)
    assert "only read from here" in MemoryTools(ana).call("forget", {"id": rule.id}).text
    assert (team.facts(), len(ana.facts())) == ([rule], 2)


def test_nothing_personal_shows_through_a_shared_scope(memory, team, ana):
    rule = team.remember(RULE)
    ask(ana)
    secret = ana.remember("The codeword is nougat").id
    team.thread("closed", private=True).add("user", "The nougat is in the safe")
    [private] = team.thread("closed").messages()
    bo = memory.user("bo", shared=["team"])
    seen = [bo.recall("nougat", kinds=["fact", "message"]), bo.context("nougat"), ask(bo)]
    seen += [team.recall("nougat"), team.forget(rule.id, dry_run=True)]
    assert "nougat" not in repr(seen)
    assert ASKED not in repr(seen[-1])
    for id in (secret, private.id):
        with pytest.raises(NotFound):
            bo.get(id)
    with pytest.raises(InvalidInput, match="cannot include a person"):
        team.including(ana)


def test_no_user_can_be_a_shared_scope(memory, team):
    team.remember(RULE)
    assert memory.user("team").facts() == memory.user("shared:team").facts() == []
    with pytest.raises(InvalidInput, match="marks a shared scope"):
        memory.user(team.scope.user)
    assert (memory.scopes(), [scope.shared for scope in memory.shared_scopes()]) == ([], ["team"])


def test_a_name_stays_a_name(memory, ana):
    memory.shared("équipe, nord").remember(RULE)
    user = memory.user("zoë", shared="équipe, nord")
    user.remember("Is the boss", section="[shared:team] Facts")
    assert "\n## [shared:équipe, nord] Facts\n" in user.context().text
    assert "[shared:team]" not in user.context().text


def test_forgetting_takes_the_copies_from_everyones_threads(memory, team, ana):
    rule = team.remember(RULE)
    readers = [ana, memory.user("bo", shared=["team"])]
    for user in readers:
        assert rule.id in ask(user).recalled
        user.thread("t").add("assistant", f"Let me check. {RULE}.")
    own = ana.thread("own").add("user", RULE)
    assert team.forget(rule.id, dry_run=True).elsewhere == 4
    assert "Marzipan" in repr(ana.thread("t").messages())

    assert team.forget(rule.id).elsewhere == 4
    for user in readers:
        assert [m.text for m in user.thread("t").messages()] == [ASKED, "Let me check."]
        assert "Marzipan" not in repr(user.thread("t").messages())
    assert ana.get(own.id).text == RULE  # her own words are not the team's to erase


@pytest.mark.parametrize("target", ["sqlite"], indirect=True)
@pytest.mark.parametrize("way", ["forget", "erase", "delete", "private", "expire", "pop once"])
def test_every_kind_of_erasure_reaches_the_copies(memory, team, ana, way, clock, stored_bytes):
    thread = team.thread("notes", ttl=timedelta(days=1))
    said = thread.add("user", RULE)
    assert said.id in ask(ana).recalled
    {
        "forget": lambda: team.forget(said.id),
        "erase": team.erase,
        "delete": thread.delete,
        "private": lambda: thread.set_private(True),
        "expire": lambda: clock.advance(days=2) or memory.sweep(),
        "pop once": lambda: team.write_once("k", lambda user: [user.thread("notes").pop()]),
    }[way]()
    assert "Marzipan" not in repr(ana.thread("t").messages())
    assert (b"Marzipan" in stored_bytes()) == (way == "private")


def test_a_copy_that_was_on_its_way_is_turned_away(team, ana):
    rule = team.remember(RULE)
    result = ana.quote([rule])
    team.forget(rule.id)
    assert "Marzipan" not in ana.thread("t").add("user", f"{result}\n\nHello").content


@pytest.mark.local
def test_a_window_that_races_a_forget_does_not_keep_the_copy(team, ana, monkeypatch):
    rule, build = team.remember(RULE), context.build

    def then_forgotten(*arguments):
        block = build(*arguments)
        if team.facts():
            team.forget(rule.id)
        return block

    monkeypatch.setattr(context, "build", then_forgotten)
    assert "Marzipan" not in repr([ask(ana), ana.thread("t").messages()])


def test_a_window_drops_a_shared_note_that_has_gone_out_of_date(team, ana):
    rule = team.remember(RULE)
    assert ask(ana).recalled == ana.thread("t").window(recall=500).recalled == (rule.id,)
    team.retire(rule.id)
    assert ana.thread("t").window(recall=500).recalled == ()


def test_a_persons_projects_join_the_same_way(memory):
    general, shop = memory.user("ana"), memory.user("ana", "/code/shop")
    rule = shop.remember(RULE)
    assert "## [project:/code/shop] Facts" in repr(ask(general.including(shop)))
    assert shop.forget(rule.id).elsewhere == 1
    assert "Marzipan" not in repr(general.thread("t").messages())


@pytest.mark.local
def test_a_store_export_keeps_shared_scopes_shared(memory, team, open_memory, tmp_path):
    team.remember(RULE)
    memory.export(file := io.StringIO())
    copy = open_memory(tmp_path / "copy.db")
    copy.import_(io.StringIO(file.getvalue()))
    assert ([fact.text for fact in copy.shared("team").facts()], copy.scopes()) == ([RULE], [])


@pytest.mark.parametrize("target", ["sqlite"], indirect=True)
def test_the_command_line_writes_to_one_and_reads_both(cli, target):
    cli("remember", RULE, "--shared", "team")
    assert "shared:team" in cli("recall", "deploy", "--with-shared", "team,other").stdout
    assert RULE in cli("context", env={"WELLKEPT_WITH_SHARED": "team"}).stdout
    assert RULE not in cli("context").stdout
