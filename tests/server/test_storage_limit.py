import gzip
import io
import random
from datetime import timedelta
from pathlib import Path

import pytest

from wellkept import InvalidInput, Memory, StorageLimit
from wellkept.storage import open_store, sizes

BULK = {"padding": "x" * 3_000}


@pytest.fixture
def memory(open_memory, target):
    return open_memory(target, max_user_bytes=5_000)


def test_no_kind_of_write_passes_the_limit(memory, user, open_memory, tmp_path):
    other, export = open_memory(tmp_path / "other.db").user("someone"), io.BytesIO()
    other.log("Moved house", metadata=BULK)
    other.export(export)
    user.log("Arrived", metadata=BULK)
    fact = user.remember("Owns a canoe")
    before = list(user.records())
    for write in [
        lambda: user.remember("Owns a kayak", metadata=BULK),
        lambda: user.log_many([{"text": f"Lap {n}"} for n in range(10)]),
        lambda: user.update(fact.id, metadata=BULK),
        lambda: user.thread("t").add("user", "Hello", metadata=BULK),
        lambda: user.documents.put("notes", BULK),
        lambda: user.import_(io.BytesIO(export.getvalue())),
        lambda: user.write_once("token", lambda held: [held.log("Left", metadata=BULK)]),
        lambda: memory.user("u-42", "another project").log("Left", metadata=BULK),
    ]:
        with pytest.raises(StorageLimit, match="of the 5,000 allowed"):
            write()
    assert list(user.records()) == before
    assert memory.user("neighbour").log("Arrived", metadata=BULK)


def test_whoever_is_over_the_limit_can_read_and_make_room(user, open_memory, target):
    unlimited = open_memory(target).user("u-42")
    facts = [unlimited.remember(f"Owns boat {n}", metadata=BULK) for n in range(3)]
    assert len(user.recall("boat")) == 3
    user.retire(facts[0].id)
    user.forget(facts[1].id)
    with pytest.raises(StorageLimit):
        user.log("Sold one")
    user.forget(facts[2].id)
    assert user.log("Sold two")


def test_the_refusal_through_a_server(memory, api, serve):
    entry = {"text": "Arrived", "metadata": BULK}
    first, second = (api.post("/v1/log", json=entry) for _ in range(2))
    assert (first.status_code, second.status_code) == (200, 413)
    assert second.json()["code"] == "storage_limit"
    remote = Memory(serve(memory), api_key=api.headers["X-API-Key"])
    with remote, pytest.raises(StorageLimit, match="is full"):
        remote.user("u-42").log(**entry)


def test_a_limit_is_a_positive_number(path):
    with pytest.raises(InvalidInput, match="max_user_bytes"):
        Memory(path, max_user_bytes=0)


def totals(target):
    """Each scope's running total, and what its items add up to."""
    store = open_store(str(target), None)
    with store.read() as tx:
        summed = f"SELECT coalesce(sum({sizes.SIZE}), 0) FROM items WHERE scope = scopes.id"
        rows = tx.tuples(f"SELECT bytes, ({summed}) FROM scopes")
    store.close()
    return zip(*rows, strict=True)


def test_the_running_total_follows_every_change(open_memory, target, clock):
    memory, dice = open_memory(target), random.Random(7)
    user = memory.user("zoë")
    steps = [
        lambda n: user.remember(f"Lives at Straße {n}", key="home", tags=["é" * n]),
        lambda n: [user.update(fact.id, text=f"Lives at {n}") for fact in user.facts()[:1]],
        lambda n: user.thread("t", ttl=timedelta(days=2)).add("user", f"Do I live at {n}?"),
        lambda n: user.thread("t").window(recall=300),
        lambda n: user.documents.put("notes", {"text": "x" * n}),
        lambda n: [user.forget(fact.id) for fact in user.facts()[:1]],
        lambda n: (clock.advance(days=1), memory.sweep()),
    ]
    for n in range(1, 60):
        dice.choice(steps)(n)
    kept, summed = totals(target)
    assert kept == summed > (0,)


def test_a_store_of_format_2_is_counted(tmp_path):
    released = Path(__file__).parents[1] / "transfer" / "released" / "2.db.gz"
    (path := tmp_path / "old.db").write_bytes(gzip.decompress(released.read_bytes()))
    kept, summed = totals(path)
    assert kept == summed > (0,)
