from datetime import timedelta

import pytest

from wellkept import Conflict, InvalidInput, NotFound

pytestmark = pytest.mark.remote

MONTH = timedelta(days=30)


def texts(items):
    return [item.text for item in items]


def test_feedback_moves_importance_within_bounds(user):
    fact = user.remember("Likes tea")
    assert user.feedback(fact.id, helpful=True).importance == 0.6
    for helpful, bound in [(True, 1), (False, 0)]:
        for _ in range(12):
            last = user.feedback(fact.id, helpful=helpful)
        assert last == user.get(fact.id)
        assert last.importance == bound


def test_feedback_moves_the_ranking(user):
    user.remember_many([{"text": "Locker 41 is mine"}, {"text": "Locker 47 is mine"}])
    first, second = user.recall("my locker")
    for _ in range(3):
        user.feedback(first.id, helpful=False)
        user.feedback(second.id, helpful=True)
    assert user.recall("my locker")[0].id == second.id


def test_merging_loses_nothing(user, clock):
    other = user.remember(
        "Has a canoe",
        key="boat",
        tags=["a"],
        pinned=True,
        importance=0.9,
        metadata={"x": 1, "y": 1},
    )
    clock.advance(days=1)
    kept = user.remember("Owns a canoe", section="Things", tags=["b"], metadata={"y": 2})
    merged = user.merge(kept.id, other.id)
    assert user.facts() == [merged]
    assert (merged.text, merged.key, merged.section) == ("Owns a canoe", "boat", "Things")
    assert (merged.tags, merged.pinned, merged.importance) == (("b", "a"), True, 0.9)
    assert merged.metadata == {"x": 1, "y": 2}
    assert texts(user.history(kept.id)) == ["Has a canoe", "Owns a canoe"]
    assert user.facts(retired=True) == []
    assert user.forget(kept.id).ids == (other.id, kept.id)


def test_replacing_hands_over_when_the_new_fact_began(user):
    old = user.remember("Lives in Ghent", key="home", pinned=True, at="2023-01-01")
    new = user.remember("Moved to Turin", at="2025-01-01")
    heir = user.replace(old.id, new.id)
    assert user.facts() == [heir]
    assert (heir.id, heir.key, heir.pinned) == (new.id, "home", True)
    assert texts(user.recall("city", as_of="2024-01-01")) == ["Lives in Ghent"]
    assert texts(user.recall("city", as_of="2025-06-01")) == ["Moved to Turin"]


def test_only_two_current_facts_of_ones_own_can_be_settled(memory, user):
    fact, retired = user.remember("One"), user.retire(user.remember("Two").id)
    foreign, entry = memory.user("other").remember("Three"), user.log("Four")
    for settle in (user.merge, user.replace, user.confirm):
        for id, error in [(retired.id, Conflict), (foreign.id, NotFound), (entry.id, InvalidInput)]:
            with pytest.raises(error):
                settle(fact.id, id)
    with pytest.raises(InvalidInput, match="different"):
        user.merge(fact.id, fact.id)
    assert user.facts() == [fact]


def test_pruning_by_age_spares_the_pinned_and_the_referenced(user, clock):
    unused, found = user.remember("Owns a canoe"), user.remember("Plays the oboe")
    pinned = user.remember("Allergic to kiwi", pinned=True)
    clock.advance(days=400)
    assert user.recall("oboe", k=1)[0].id == found.id
    assert user.prune(stale_after=MONTH, dry_run=True) == [unused]
    assert user.facts() == [unused, found, pinned]
    assert user.prune(stale_after=MONTH) == user.facts(retired=True)
    assert user.facts() == [found, pinned]
    assert user.restore(unused.id) == unused
    assert user.prune(stale_after=MONTH) == []


def test_pruning_to_a_size_takes_the_least_important_then_the_least_recent(user, clock):
    for text, importance in [("Vital", 0.9), ("Old", 0.5), ("Recent", 0.5), ("Trivial", 0.1)]:
        user.remember(text, importance=importance)
        clock.advance(days=1)
    pinned = user.remember("Pinned", importance=0, pinned=True)
    assert texts(user.prune(max_facts=3)) == ["Old", "Trivial"]
    assert texts(user.prune(max_facts=0)) == ["Vital", "Recent"]
    assert user.facts() == [pinned]


def test_pruning_needs_a_policy(user):
    for policy in ({}, {"stale_after": 30}, {"stale_after": -MONTH}, {"max_facts": -1}):
        with pytest.raises(InvalidInput):
            user.prune(**policy)
