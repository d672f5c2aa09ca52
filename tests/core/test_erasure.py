import random

import pytest

from wellkept import NotFound


def test_forget_takes_every_version(user):
    old = user.remember("The codeword is marzipan", key="code")
    new = user.remember("The codeword is nougat", key="code")
    other = user.remember("Plays oboe")
    assert user.forget(new.id, dry_run=True).ids == (old.id, new.id)
    assert len(user.history(new.id)) == 2
    assert user.forget(new.id).ids == (old.id, new.id)
    assert [hit.id for hit in user.recall("codeword")] == [other.id]
    with pytest.raises(NotFound):
        user.get(old.id)


def test_forget_takes_a_retired_copy_of_the_same_words(user):
    first = user.retire(user.remember("Smokes").id)
    assert first.id in user.forget(user.remember("Smokes").id).ids


def test_forgotten_text_is_in_no_byte_while_the_store_is_open(open_memory, path, stored_bytes):
    user, bystander = open_memory(path).user("a"), open_memory(path).user("a")
    fact = user.remember("typo marzipam", key="marzikey", tags=["marzitag"], metadata={"marzi": 1})
    user.update(fact.id, "The codeword is marzipan. " * 500)
    assert bystander.recall("codeword")
    assert b"marzipan" in stored_bytes()
    user.forget(fact.id)
    assert b"marzi" not in stored_bytes()
    assert bystander.recall("codeword") == []


def test_erase_leaves_no_byte_after_rows_have_moved_between_pages(open_memory, path, stored_bytes):
    memory, rng = open_memory(path), random.Random(1)
    leaving, staying = memory.user("quince-user"), memory.user("b")
    leaving.thread("quince-thread").add("user", "quince message")
    facts = []
    for n in range(100):
        facts.append(leaving.remember(f"quince {n}"))
        staying.log(f"plum {n}")
        leaving.update(rng.choice(facts).id, metadata={"quince": "." * rng.randrange(1500)})
    assert len(leaving.erase().items) == 101
    assert b"quince" not in stored_bytes()
    assert len(staying.logs()) == 100
