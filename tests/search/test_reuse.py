"""A turn is embedded once, although it is both stored and searched for."""

import pytest

QUESTION = "Which trains run from Porto to Lisbon on Sundays?"


class Listing:
    """The real embedder, with a list of the texts that it was given."""

    def __init__(self, embedder):
        self.name, self.embed, self._embedder = embedder.name, embedder.embed, embedder
        self.texts = []

    def embed_tokens(self, texts):
        self.texts += texts
        return self._embedder.embed_tokens(texts)


@pytest.fixture
def listing(embedder):
    return Listing(embedder)


@pytest.fixture
def memory(open_memory, path, listing):
    return open_memory(path, embedder=listing)


def test_a_window_does_not_embed_its_question_again(user, listing):
    user.thread("earlier").add("user", "I take the Sunday train from Porto to Lisbon.")
    thread = user.thread("now")
    thread.add("user", QUESTION)

    assert thread.window(8_000, recall=1_000).recalled
    assert listing.texts.count(QUESTION) == 1


def test_a_repeated_search_embeds_once_and_finds_nothing_that_was_forgotten(user, listing):
    fact = user.remember("Takes the Sunday train from Porto to Lisbon")
    assert user.recall(QUESTION) == user.recall(QUESTION) != []
    assert listing.texts.count(QUESTION) == 1

    user.forget(fact.id)
    assert user.recall(QUESTION) == []


def test_one_users_search_does_not_hasten_anothers(memory, listing):
    for name in ("u-1", "u-2"):
        memory.user(name).recall(QUESTION)

    assert listing.texts.count(QUESTION) == 2
