import gc
import random
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest

from wellkept import InvalidInput
from wellkept.search import candidates, corpus, index, scan
from wellkept.search.columns import Postings
from wellkept.storage import items

WORDS = "otter violin harbour saffron glacier ledger lantern orchard".split()
ALL = ("fact", "log", "message")


def results(user, query):
    return {hit.id: hit.score for hit in user.recall(query, k=60, kinds=ALL)}


def test_a_cache_that_catches_up_agrees_with_a_fresh_one(open_memory, target, monkeypatch):
    monkeypatch.setattr(Postings, "RECENT_KEYS", 40)
    monkeypatch.setattr(corpus, "PASSAGES_PER_READ", 7)
    chance = random.Random(1)
    reader, writer = (open_memory(target).user("u") for _ in range(2))
    turns = []
    for step in range(60):
        text = " ".join(chance.choices(WORDS, k=chance.choice([3, 3, 3, 120]))) + f" {step}?"
        action, facts = chance.random(), writer.facts()
        if action < 0.15 and facts:
            writer.update(chance.choice(facts).id, text=text)
        elif action < 0.3 and turns:
            writer.forget(turns.pop(chance.randrange(len(turns))).id)
        elif action < 0.5:
            writer.remember(text, key=chance.choice("abc"))
        else:
            turns.append(writer.thread(chance.choice("xy")).add("user", text))
        query = " ".join(chance.sample(WORDS, 2))
        cached = results(reader, query)
        if step % 6 == 5:
            assert cached == pytest.approx(results(open_memory(target).user("u"), query), abs=1e-3)


def test_a_cache_too_far_behind_starts_afresh(user, monkeypatch):
    monkeypatch.setattr(items, "CHANGES_KEPT", 2)
    gone = user.log("otter")
    assert gone.id in results(user, "otter")
    user.forget(gone.id)
    entries = user.log_many({"text": word} for word in WORDS)
    assert results(user, "otter").keys() == {entry.id for entry in entries}


def test_an_erased_scope_is_not_served(open_memory, target):
    reader, writer = (open_memory(target).user("u") for _ in range(2))
    writer.log("otter")
    assert results(reader, "otter")
    writer.erase()
    entry = writer.log("violin")
    assert results(reader, "otter").keys() == {entry.id}


@pytest.mark.parametrize(("count", "entries"), [(200, 0), (60, 3), (20, 24)])
def test_many_users_take_the_memory_of_the_cache_and_no_more(open_memory, path, count, entries):
    memory = open_memory(path, cache_mb=1)
    users = [memory.user(f"u{n}") for n in range(count)]
    for user in users:
        user.log_many({"text": f"{WORDS[n % 8]} {n}"} for n in range(entries))
    users[0].recall("otter")
    tracemalloc.start()
    try:
        assert {len(user.recall("otter", k=3)) for user in users} == {min(entries, 3)}
        gc.collect()
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert 0.4 * 2**20 < held < 2**20


def test_with_no_cache_the_scope_in_use_is_still_searched(open_memory, target):
    memory = open_memory(target, cache_mb=0)
    for word in WORDS[:3]:
        memory.user(word).log(word)
        assert memory.user(word).recall(word)[0].text == word


@pytest.mark.parametrize("size", [-1, 1.5, "64", None])
def test_a_bad_cache_size_is_refused(open_memory, path, size):
    with pytest.raises(InvalidInput, match="cache_mb must be a whole number"):
        open_memory(path, cache_mb=size)
    assert not path.exists()


def test_threads_each_see_their_own_write(user):
    def write_and_find(number):
        entry = user.log(f"{WORDS[number % 8]} {number}")
        return user.recall(entry.text)[0].id == entry.id

    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(write_and_find, range(48)))


def test_a_scan_by_signs_finds_what_the_exact_one_does(open_memory, path, monkeypatch):
    monkeypatch.setattr(candidates, "CANDIDATES", 5)
    monkeypatch.setattr(scan, "FEWEST_CHECKED", 15)
    user = open_memory(path).user("u")
    user.log_many({"text": f"{one} and {other}"} for one in WORDS for other in WORDS[:7])
    user.log_many({"text": text} for text in ("Bought a canoe", "Had a tooth pulled"))
    user.log("The ledger is in the harbour office. " * 400)  # its passages must not fill the pool
    queries = ("boat", "dentist", "harbour ledger")
    exact = [user.recall(query, k=5) for query in queries]
    monkeypatch.setattr(scan, "EXACT_UP_TO", 0)
    by_signs = [user.recall(query, k=5) for query in queries]
    assert [(hits[0].id, len(hits)) for hits in by_signs] == [(hits[0].id, 5) for hits in exact]


class Refusing:
    def __init__(self, name):
        self.name = name

    def embed(self, texts):
        raise AssertionError("Nothing may be embedded again.")


def test_an_earlier_formats_terms_are_made_anew_on_opening(
    open_memory, target, embedder, monkeypatch
):
    monkeypatch.setattr(index, "REFRESH_BATCH", 2)
    memory = open_memory(target)
    user = memory.user("u")
    user.log("The shipment arrived late")
    user.log("parseShipmentManifest drops the last row")
    user.thread("t").add("user", "I never ship on Fridays. " + "The crates wait outside. " * 40)
    query = "can you check the shipment manifest?"
    expected = results(user, query)
    with memory._engine.store.write(user.scope) as tx:
        tx.run("UPDATE passages SET terms = :none, traits = 0", none=b"")
        tx.run("INSERT INTO outdated_terms VALUES (:scope, 0)")
        items.announce(tx, expected)
    assert results(user, query) != pytest.approx(expected)
    open_memory(target, embedder=Refusing(embedder.name))
    assert results(user, query) == pytest.approx(expected)
