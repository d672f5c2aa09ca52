"""Vectors that follow later."""

import io
import json
import time

import pytest

from wellkept import ModelError
from wellkept.core import unembedded
from wellkept.search import index
from wellkept.storage import shortlist

TEXTS = ["I bought a canoe", "The plumber comes on Tuesday", "Our cat is called Marzipan"]
QUERIES = ["boat", "who fixes the pipes?", "Marzipan"]


def chat(texts=TEXTS, days=(2, 3, 1)):
    turns = [
        {"role": "user", "content": text, "at": f"2026-01-0{day}", "thread_id": text}
        for text, day in zip(texts, days, strict=True)
    ]
    return io.StringIO(json.dumps(turns))


def results(user):
    found = (user.recall(query, kinds=["message"]) for query in QUERIES)
    return [[(hit.text, round(hit.score, 4)) for hit in hits] for hits in found]


class Broken:
    def __init__(self, name):
        self.name = name

    def embed(self, texts):
        raise ModelError("No model today.")


@pytest.mark.parametrize("large", [False, True])
def test_found_by_keyword_meanwhile_and_as_usual_afterwards(memory, user, monkeypatch, large):
    if large:
        monkeypatch.setattr(shortlist, "LARGE_SCOPE", 1)
    assert user.import_(chat(), defer=True).pending == user.stats().pending == 3
    assert user.recall("plumber", kinds=["message"])[0].text == TEXTS[1]
    [waiting] = [check for check in memory.doctor() if check.name == "vectors"]
    assert waiting.ok and "3 items" in waiting.detail

    assert memory.embed_pending() == 3
    assert user.stats().pending == user.embed_pending() == 0
    memory.user("at once").import_(chat())
    assert results(user) == results(memory.user("at once"))


def test_a_keyword_beats_what_has_vectors_and_is_only_alike(user):
    user.thread("t").extend(
        {"role": "user", "content": f"The {trade} comes to fix the {thing} tomorrow"}
        for trade in ("electrician", "roofer", "builder")
        for thing in ("sink", "boiler", "tap")
    )
    user.import_(chat(), defer=True)
    question = "When is the plumber coming?"
    assert user.recall(question, kinds=["message"])[0].text == TEXTS[1]
    assert "plumber" in user.context(question, kinds=["message"], relevant_only=True).text


def test_newest_first_and_resumable(user, monkeypatch):
    monkeypatch.setattr(unembedded, "BATCH", 1)
    user.import_(chat(), defer=True)

    def interrupt(done, total):
        assert (done, total) == (1, 3)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        user.embed_pending(interrupt)
    assert user.stats().pending == 2
    assert user.recall("who fixes the pipes?", kinds=["message"])[0].text == TEXTS[1]
    assert user.embed_pending(limit=1) == 1
    assert user.recall("boat", kinds=["message"])[0].text == TEXTS[0]
    assert user.embed_pending() == 1


def test_no_model_is_needed_until_then(open_memory, target, embedder, memory):
    without = open_memory(target, embedder=Broken(embedder.name)).user("u-42")
    without.import_(chat(), defer=True)
    without.thread("t").merge([{"role": "user", "content": "Hello"}], defer=True)
    with pytest.raises(ModelError):
        without.embed_pending()
    assert memory.reindex() == 4


def test_what_is_forgotten_while_it_is_embedded_stays_gone(memory, user, monkeypatch):
    user.import_(io.StringIO('["Owns a canoe", "Keeps bees"]'), defer=True)
    canoe, bees = user.facts()
    analyse = index.analyse

    def meanwhile(*arguments):
        monkeypatch.undo()
        user.forget(canoe.id)
        return analyse(*arguments)

    monkeypatch.setattr(index, "analyse", meanwhile)
    assert user.embed_pending() == 1
    assert [hit.id for hit in user.recall("boat")] == [bees.id]


def test_a_very_long_message_is_embedded_by_its_ends_first(user):
    filler = "The invoice total was carried over to the next page. " * 400
    thread = user.thread("t")
    start = "I bought a canoe, and paddled it down the river. " * 12
    long = thread.add("user", f"{start} {filler} Our cat is Marzipan. {filler}")
    thread.add("user", "The plumber comes on Tuesday")
    assert user.stats().pending == 1
    assert {user.recall(q, kinds=["message"])[0].id for q in ("boat", "Marzipan")} == {long.id}
    assert user.embed_pending() == 1


def test_the_server_embeds_what_is_pending(open_memory, path):
    testclient = pytest.importorskip("fastapi.testclient")
    from wellkept.server import create_app

    memory = open_memory(path)
    memory.user("a").import_(chat(), defer=True)
    with testclient.TestClient(create_app(memory, sweep_every=0.01)):
        deadline = time.monotonic() + 60
        while memory.user("a").stats().pending and time.monotonic() < deadline:
            time.sleep(0.05)
    assert memory.user("a").stats().pending == 0
