"""Recalled copies stay tied to their items, however the scopes are exported and imported."""

import pytest
from transfer.test_export import edited, exported

QUESTION = "What is the door code?"


@pytest.fixture
def apart(open_memory, tmp_path):
    """The exports of a team, and of a user who has recalled two of its facts."""
    old = open_memory(tmp_path / "old.db")
    team, ada = old.shared("team"), old.user("ada")
    ada.remember("Owns a canoe")
    code = team.remember("The door code is marzipan", pinned=True)
    team.remember("The gate code is toffee", pinned=True)
    thread = ada.including(team).thread("t")
    thread.add("user", QUESTION)
    thread.window(recall=500)
    thread.add("user", ada.including(team).context(QUESTION).text)
    team.update(code.id, "The door code is nougat")  # so that only its id finds the copies
    assert exported(ada).read().count("marzipan") >= 2
    return {"team": exported(team), "ada": exported(ada)}


def assert_tied(memory):
    team, ada = memory.shared("team"), memory.user("ada")
    for fact in memory.user("other").facts():
        assert not memory.user("other").forget(fact.id).elsewhere
    assert "marzipan" in exported(ada).read()
    team.forget(next(fact.id for fact in team.facts() if "door" in fact.text))
    left = exported(memory).read()
    assert "marzipan" not in left
    assert "toffee" in exported(ada).read()
    assert "canoe" in left


@pytest.mark.parametrize("used", [0, 3])
@pytest.mark.parametrize("order", [("team", "ada"), ("ada", "team")])
def test_a_team_and_a_user_move_apart(apart, memory, order, used):
    for n in range(used):
        memory.user("other").remember(f"Takes up the id {n}")
    for name in order:
        memory.import_(apart[name])
        memory.user("ada").log("Meanwhile")
    assert_tied(memory)


def test_a_user_moves_twice_before_the_team_does(apart, memory, open_memory, tmp_path):
    between = open_memory(tmp_path / "between.db")
    between.user("ada").import_(apart["ada"], keep_ids=False)
    memory.import_(exported(between))
    memory.shared("team").import_(apart["team"], keep_ids=False)
    assert_tied(memory)


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_reply_made_from_what_was_shown_is_found(memory, open_memory, tmp_path, order):
    old = open_memory(tmp_path / "old.db")
    owners = old.shared("team"), old.user("ada")
    code = owners[0].remember("The door code is marzipan")
    reply = {"role": "assistant", "content": "Your door code is marzipan.", "shown": [code.id]}
    owners[1].thread("t").merge([{"role": "user", "content": QUESTION}, reply])
    memory.user("other").log("Takes up an id")
    for n in order:
        memory.import_(exported(owners[n]))
    memory.shared("team").forget(memory.shared("team").facts()[0].id)
    assert "marzipan" not in exported(memory).read()


def test_a_large_id_does_not_keep_others_from_moving(memory, user, open_memory, tmp_path):
    user.log("Far out")
    header, scope, entry, end = user.records()
    source = open_memory(tmp_path / "source.db")
    source.import_(edited([header, scope, entry | {"id": 2**40}, end]))
    source.user("bo").remember("Owns a canoe")
    assert memory.import_(exported(source.user("bo"))).added == 1
    assert memory.user("cy").import_(edited([header, scope, entry | {"id": 2**62}, end])).added
    assert user.log("Next").id < 100
