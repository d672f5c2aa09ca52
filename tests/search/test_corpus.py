import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from wellkept.search import cache, corpus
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


def test_the_cache_is_bounded(memory, monkeypatch):
    monkeypatch.setattr(cache, "BYTES_KEPT", 5_000)
    for word in WORDS:
        memory.user(word).log(word)
        assert memory.user(word).recall(word)[0].text == word
    assert len(memory._engine.index.cache._kept) in (2, 3)


def test_threads_each_see_their_own_write(user):
    def write_and_find(number):
        entry = user.log(f"{WORDS[number % 8]} {number}")
        return user.recall(entry.text)[0].id == entry.id

    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(write_and_find, range(48)))
