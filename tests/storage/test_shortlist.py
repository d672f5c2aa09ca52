"""A large scope on PostgreSQL is searched through the database's indexes, to the same effect."""

from datetime import timedelta

import pytest

from wellkept.storage import shortlist

ALL = ["fact", "log", "message", "document"]


@pytest.fixture
def user(open_memory, postgres_url, clock):
    memory = open_memory(postgres_url)
    memory.user("other").remember("Drinks coffee in a canoe")
    user = memory.user("u-42")
    user.remember_many({"text": f"Coffee order {n} was a latte"} for n in range(150))
    user.remember("Lives in Lisbon", key="home", at="2020-01-01")
    user.remember("Lives in Porto", key="home", at="2024-01-01")
    user.remember("Owns a tent", tags=["gear"], metadata={"size": 3}, at="2019-05-05")
    user.log("Saw ERR_4012 in a log", at="2026-03-03")
    user.documents.put("notes/kit", "Packing list: stove")
    turns = ["What instrument do you play?", "The oboe, badly.", "Good for you."]
    user.thread("music").extend({"role": "user", "content": turn} for turn in turns)
    user.thread("brief", ttl=timedelta(hours=1)).add("user", "Coffee with a stranger")
    clock.advance(hours=2)
    return user


def shorten_lists(monkeypatch):
    """Treat every scope as large, and give the list that collects what the database picks."""
    picked, find = [], shortlist.find
    monkeypatch.setattr(shortlist, "LARGE_SCOPE", 0)
    monkeypatch.setattr(shortlist, "LENGTH", 10)
    monkeypatch.setattr(shortlist, "find", lambda *a: picked.append(find(*a)) or picked[-1])
    return picked


def test_both_ways_agree(user, monkeypatch):
    [home] = user.facts(key="home")
    lisbon = user.history(home.id)[0]

    def answers():
        searches = [
            user.recall("which city is home?", k=1),
            user.recall("which city is home?", k=1, as_of="2021-01-01"),
            user.recall("coffee order 77", k=1),
            user.recall("coffee ERR_4012", k=1),
            user.recall("what happened on 3 March?", k=1),
            user.recall("coffee", tags=["gear"]),
            user.recall("coffee", where={"size": {"$gt": 2}}),
            user.recall("coffee", since="2019-01-01", until="2019-12-31"),
            user.recall("coffee", tags=["nothing has this"]),
            user.recall("which instrument do they play?", k=2, kinds=ALL),
            user.recall("coffee", kinds=["message"]),
            user.documents.search("coffee", prefix="notes/"),
        ]
        return [{hit.text for hit in hits} for hits in searches], user.related(lisbon.id, k=1)

    in_memory = answers()
    picked = shorten_lists(monkeypatch)
    assert answers() == in_memory
    assert in_memory[0][:2] == [{"Lives in Porto"}, {"Lives in Lisbon"}]
    assert in_memory[1] == [home]
    assert len(picked) == 13
    assert max(len(each.ids) for each in picked) < 60


def test_what_is_forgotten_leaves_the_indexes(user, monkeypatch):
    picked = shorten_lists(monkeypatch)
    [tent] = user.recall("camping shelter", k=1)
    assert tent.text == "Owns a tent"
    user.forget(tent.id)
    user.recall("tent")
    assert tent.id not in picked[-1].ids
    assert set(picked[-1].holders.values()) == {0}
