import pytest

pytestmark = pytest.mark.remote


def texts(items):
    return [item.text for item in items]


def test_a_key_is_free_once_its_fact_lives_on_under_another(user):
    old = user.remember("Lives in Ghent", key="city")
    moved = user.remember("Lives in Turin", key="home", replaces=old.id)
    unrelated = user.remember("Loves Kyoto", key="city")
    assert user.forget(unrelated.id).ids == (unrelated.id,)
    assert user.facts() == [moved]


def test_a_backdated_fact_cuts_short_a_retired_one(user):
    user.retire(user.remember("Lives in Oslo", key="home", at="2018-01-01").id)
    user.remember("Lives in Porto", key="home", at="2020-01-01")
    assert texts(user.recall("home", as_of="2021-01-01")) == ["Lives in Porto"]


def test_an_undone_version_leaves_no_gap_after_old_news(user):
    oslo = user.remember("Lives in Oslo", key="home", at="2018-01-01")
    user.remember("Lives in Rome", key="home", at="2022-01-01")
    user.restore(oslo.id)
    user.remember("Lives in Porto", key="home", at="2025-01-01")
    user.remember("Lives in Lisbon", key="home", at="2020-01-01")
    assert texts(user.recall("home", as_of="2023-01-01")) == ["Lives in Lisbon"]


def test_a_batch_gives_what_the_same_calls_give_one_by_one(memory):
    batch = [
        {"text": "New"},
        {"text": "Known", "tags": ["again"]},
        {"text": "Second", "key": "known"},
        {"text": "First", "key": "fresh"},
        {"text": "Another"},
        {"text": "New", "key": "fresh"},
        {"text": "Earlier", "key": "known", "at": "2001-01-01"},
        {"text": "Last"},
    ]
    outcomes = []
    for name in ("together", "in turn"):
        user = memory.user(name)
        base = user.remember("Known", key="known").id
        facts = (
            user.remember_many(batch) if name == "together" else [user.remember(**f) for f in batch]
        )
        histories = [user.history(fact.id) for fact in facts]
        outcomes.append(
            [[(v.id - base, v.text, v.key, v.tags, v.until) for v in h] for h in histories]
        )
    assert outcomes[0] == outcomes[1]


def test_a_late_reference_does_not_bring_back_an_erased_user(
    open_memory, path, clock, stored_bytes
):
    reader, writer = open_memory(path), open_memory(path)
    writer.user("zanzibar").remember("Plays the oboe")
    clock.advance(days=1)
    with writer._engine.store.write():
        assert reader.user("zanzibar").recall("oboe")
    writer.user("zanzibar").erase()
    reader.close()
    assert b"zanzibar" not in stored_bytes()
