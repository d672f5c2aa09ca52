"""A damaged index is refused where it can be, found by `doctor`, and repaired."""

import pytest
from storage.conftest import Hashed

from wellkept import EmbedderMismatch

LONG = " ".join(f"Sentence number {n} of a long entry." for n in range(100))


class Flaky(Hashed):
    """Cuts its vectors short while `short` is set."""

    short = False

    def embed(self, texts):
        return super().embed(texts)[:, : 10 if self.short else None]


@pytest.fixture
def flaky():
    return Flaky()


@pytest.fixture
def memory(open_memory, target, flaky):
    return open_memory(target, embedder=flaky)


def failures(memory):
    return {check.name: check.detail for check in memory.doctor() if not check.ok}


def test_a_new_users_vector_of_the_wrong_length_is_refused(memory, flaky):
    memory.user("a").remember("Owns a canoe")
    flaky.short = True
    with pytest.raises(EmbedderMismatch, match="64 numbers, and now gives 10"):
        memory.user("b").remember("Plays the oboe")
    assert list(failures(memory)) == ["embedder"]
    flaky.short = False
    fact = memory.user("b").remember("Plays the oboe")
    assert [hit.id for hit in memory.user("b").recall("oboe")] == [fact.id]
    assert not failures(memory)


def test_a_stores_very_first_vector_can_be_put_right(memory, flaky, user):
    flaky.short = True
    fact = user.remember("Owns a canoe")
    user.recall("canoe")  # so that a cache holds the short vector
    flaky.short = False
    with pytest.raises(EmbedderMismatch, match="wellkept reindex"):
        user.recall("boat")
    assert "wellkept reindex" in failures(memory)["embedder"]
    assert memory.reindex() == 1
    assert [hit.id for hit in user.recall("canoe")] == [fact.id]
    user.remember("Plays the oboe")
    assert not failures(memory)


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM passages WHERE item IN :ids",
        "DELETE FROM passages WHERE item = :short OR item = :long AND position = 3",
        "UPDATE passages SET vector = substr(vector, 1, 20) WHERE item IN :ids",
        "UPDATE passages SET vector = substr(vector, 1, 0) WHERE item IN :ids",
        "UPDATE passages SET embedder = 7 WHERE item IN :ids",
    ],
    ids=["missing", "one of several missing", "wrong length", "empty", "another embedder's"],
)
def test_doctor_finds_damage_and_reindex_repairs_it(memory, user, damage):
    memory.user("other").remember("Plays the oboe")
    user.remember("Keeps bees")
    short, long = user.remember("Owns a canoe").id, user.log(LONG).id
    with memory._engine.store.write(user.scope) as tx:
        if tx.dialect == "postgres":
            tx.run("DELETE FROM shortlist")
        tx.run(damage, ids=[short, long], short=short, long=long)
    assert ": 2. Run `wellkept reindex`" in failures(memory)["index"]
    assert memory.reindex() == 2
    assert not failures(memory)
    assert user.recall("canoe")[0].id == short
    assert user.recall("long entry")[0].id == long
    assert memory.reindex() == 0


def test_a_search_among_vectors_of_two_lengths_names_the_repair(memory, user):
    user.remember("Keeps bees")
    id = user.remember("Owns a canoe").id
    with memory._engine.store.write(user.scope) as tx:
        tx.run("UPDATE passages SET vector = substr(vector, 1, 20) WHERE item = :id", id=id)
    with pytest.raises(EmbedderMismatch, match="wellkept reindex"):
        user.recall("canoe")


def test_what_needs_no_vector_or_is_owed_one_is_no_damage(memory, user):
    thread = user.thread("t")
    thread.extend({"role": "user", "content": content} for content in ["", " \n", LONG])
    thread.merge([{"role": "assistant", "content": "Embedded later"}], defer=True)
    user.documents.put("numbers", {"n": 1})
    assert not failures(memory)
