from datetime import timedelta

import pytest

from wellkept import Conflict, InvalidInput, NotFound

pytestmark = pytest.mark.remote


def texts(items):
    return [item.text for item in items]


def test_a_fact_survives_reopening_with_every_field(open_memory, target, clock):
    with open_memory(target) as memory:
        fact = memory.user("a").remember(
            "Lives in Porto",
            key="home",
            section="About",
            tags=["place"],
            importance=0.9,
            pinned=True,
            source="onboarding",
            metadata={"floor": 3, "nested": {"ok": [True, None]}},
        )
    assert open_memory(target).user("a").get(fact.id) == fact
    assert (fact.at, fact.until, fact.tags, fact.pinned) == (clock.now, None, ("place",), True)


@pytest.mark.parametrize(
    "pair", [["Allergic to sesame", "Allergic to kiwi"], ["Locker 41 is mine", "Locker 47 is mine"]]
)
def test_similar_facts_are_never_merged(user, pair):
    for text in pair:
        user.remember(text)
    assert texts(user.facts()) == pair


def test_the_same_text_is_the_same_fact_and_gains_what_is_given(user):
    first = user.remember("Owns a café", tags=["a"], importance=0.9)
    again = user.remember(" Owns  a cafe\u0301", tags=["b"], pinned=True, key="work")
    assert (again.id, again.tags, again.pinned, again.key) == (first.id, ("a", "b"), True, "work")
    assert user.remember("Owns a café") == again
    assert again.importance == 0.9


def test_one_text_under_two_keys_is_two_facts(user):
    colour, mood = user.remember("blue", key="colour"), user.remember("blue", key="mood")
    user.forget(colour.id)
    assert user.facts() == [mood]


def test_a_key_replaces_and_the_replacement_inherits(user, clock):
    old = user.remember("Lives in Lisbon", key="home", section="About", pinned=True)
    clock.advance(days=30)
    new = user.remember("Lives in Porto", key="home")
    assert user.facts() == [new]
    assert (new.section, new.pinned) == ("About", True)
    assert [(v.id, v.until) for v in user.history(old.id)] == [(old.id, new.at), (new.id, None)]
    assert texts(user.recall("city")) == ["Lives in Porto"]
    assert texts(user.recall("city", as_of=old.at + timedelta(days=1))) == ["Lives in Lisbon"]
    assert user.recall("city", as_of=old.at - timedelta(days=1)) == []


def test_replacing_by_id_can_be_repeated_but_not_forked(user):
    old = user.remember("Enjoys jogging", key="sport")
    new = user.remember("Can't stand jogging", replaces=old.id)
    assert new.key == "sport"
    assert user.remember("Can't stand jogging", replaces=old.id) == new
    with pytest.raises(Conflict, match=str(new.id)):
        user.remember("Swims", replaces=old.id)
    assert texts(user.history(new.id)) == ["Enjoys jogging", "Can't stand jogging"]
    assert user.facts() == [new]


def test_replacing_with_a_fact_already_known_joins_their_histories(user):
    old, new = user.remember("Lives in Ghent"), user.remember("Moved to Turin")
    assert user.remember("Moved to Turin", replaces=old.id) == new
    assert texts(user.history(new.id)) == ["Lives in Ghent", "Moved to Turin"]
    assert user.facts() == [new]


def test_old_news_goes_into_history(user):
    user.remember("Lives in Oslo", key="home", at="2018-01-01")
    now = user.remember("Lives in Porto", key="home", at="2024-01-01")
    between = user.remember("Lives in Lisbon", key="home", at="2020-01-01")
    assert user.remember("Lives in Lisbon", key="home", at="2020-01-01") == between
    assert user.facts() == [now]
    for year, city in [(2019, "Oslo"), (2021, "Lisbon"), (2025, "Porto")]:
        assert texts(user.recall("home", as_of=f"{year}-06-01")) == [f"Lives in {city}"]


def test_an_unlinked_change_is_related_and_both_dates_reach_the_prompt(user):
    old = user.remember("Lives in Ghent", at="2023-02-01")
    user.remember("Prefers tabs to spaces")
    new = user.remember("Moved to Turin", at="2025-09-01")
    assert user.related(new.id) == [old]
    assert "Lives in Ghent (2023-02-01" in user.context().text
    assert "Moved to Turin (2025-09-01" in user.context().text


def test_update_corrects_in_place_and_in_the_index(user):
    fact = user.remember("Plays the obo", section="Music", tags=["x"])
    user.remember("Drives a van")
    fixed = user.update(fact.id, "Keeps bees", section=None, importance=1)
    assert user.history(fact.id) == [fixed]
    assert (fixed.section, fixed.tags, fixed.importance) == (None, ("x",), 1)
    assert user.recall("honey")[0].id == fact.id
    with pytest.raises(Conflict):
        user.update(fact.id, "Drives a van")


def test_retire_and_restore(user, clock):
    fact = user.remember("Vegetarian")
    clock.advance(days=1)
    assert user.retire(fact.id).until == clock.now
    assert user.facts() == user.recall("diet") == []
    assert texts(user.facts(retired=True)) == ["Vegetarian"]
    assert user.restore(fact.id) == fact
    assert texts(user.recall("diet")) == ["Vegetarian"]


def test_restoring_a_replaced_fact_undoes_the_replacement(user, clock):
    old = user.remember("Lives in Lisbon", key="home")
    clock.advance(days=1)
    user.remember("Lives in Porto", key="home")
    assert user.facts(retired=True) == []
    user.restore(old.id)
    assert user.facts() == [old]
    assert texts(user.recall("home", as_of=clock.now)) == ["Lives in Lisbon"]


def test_a_batch_is_all_or_nothing(user):
    with pytest.raises(InvalidInput, match=r"Fact 2: .*colour"):
        user.remember_many([{"text": "One"}, {"text": "Two", "colour": "red"}])
    with pytest.raises(NotFound):
        user.remember_many([{"text": "One"}, {"text": "Two", "replaces": 999}])
    assert user.facts() == []
    kept = user.remember_many([{"text": t, "key": "k"} for t in ("One", "Two", "Two")])
    assert kept[0].until is not None
    assert user.facts() == [kept[1]] == [kept[2]]


def test_paging_gives_each_row_once(user, clock):
    facts = user.remember_many({"text": f"Fact {n}", "at": clock.now} for n in range(45))
    entries = user.log_many({"text": "Same", "at": clock.now} for _ in range(45))
    for read, expected in [
        (user.facts, facts),
        (user.logs, entries),
        (lambda **page: user.logs(newest_first=True, **page), entries[::-1]),
    ]:
        seen = []
        while page := read(limit=10, after=seen[-1].id if seen else None):
            seen += page
        assert seen == expected


def test_ids_are_never_reused(user):
    first = user.remember("One")
    user.erase()
    assert user.log("Two").id > first.id
