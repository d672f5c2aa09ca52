"""A released store is migrated whole: plain, encrypted or on PostgreSQL, and also if killed."""

import gzip
import random
import subprocess
import sys
from contextlib import closing

import pytest
from storage.test_wiping import PLAIN_AND_ENCRYPTED, leftovers
from transfer.test_released import RELEASED, assert_whole

from wellkept.storage import migrations, open_store, wiping
from wellkept.storage.sqlite_connection import SqliteTransaction, connect, copy_sqlite

# Forks to open a copy of the store, and kills the child at ever later calls into the migration.
KILLED_MIDWAY = """
import itertools, os, shutil, signal, sys
from wellkept import Memory
from wellkept.storage import migrations, wiping
store, folder, key = sys.argv[1:]
step = 0
while True:
    os.mkdir(f"{folder}/{step}")
    copy = shutil.copy(store, f"{folder}/{step}")
    if child := os.fork():
        if os.waitpid(child, 0)[1] != signal.SIGKILL:
            break
        step += 1 if step < 8 else step
        continue
    calls = itertools.count()
    def trace(frame, *_):
        code = frame.f_code
        if code.co_filename == wiping.__file__ or code.co_name == "script":
            if next(calls) == step:
                os.kill(os.getpid(), signal.SIGKILL)
    sys.settrace(trace)
    Memory(copy, encryption_key=key or None)
    os._exit(0)
"""


@pytest.fixture
def released(tmp_path, clock):
    """Makes the store of format 1, with the old copies of rows that use leaves in its pages."""
    clock.advance(days=2)

    def make(key):
        plain, store = tmp_path / "plain.db", tmp_path / "memory.db"
        plain.write_bytes(gzip.decompress((RELEASED / "1.db.gz").read_bytes()))
        store.touch(mode=0o600)
        with closing(connect(plain, None)) as connection:
            copy_sqlite(connection, store, key)
        with closing(connect(store, key)) as connection:
            connection.pragma("journal_mode", "wal")
            with connection:
                tx, seeded = SqliteTransaction(connection), random.Random(1)
                for n in range(3000):
                    tx.set_setting(f"{seeded.randrange(20)} zq{n:06}qz" + "." * (n % 90), "")
                tx.run("DELETE FROM settings WHERE name LIKE '%zq%' AND rowid % 3 = 0")
        return store

    return make


def left_after_an_erasure(memory):
    with memory._engine.store.erasing():
        pass
    return leftovers(memory._engine.store)


@PLAIN_AND_ENCRYPTED
def test_the_first_opening_wipes_every_page(released, open_memory, key, monkeypatch):
    memory = open_memory(released(key), encryption_key=key)
    monkeypatch.setattr(wiping, "rewrite", None)
    assert not left_after_an_erasure(memory)
    assert all(check.ok for check in memory.doctor())
    assert_whole(memory, RELEASED / "1.jsonl")


def test_without_that_old_copies_would_remain(released, open_memory, monkeypatch):
    monkeypatch.setattr(wiping, "rewrite", lambda *_: None)
    assert left_after_an_erasure(open_memory(released(None)))


@PLAIN_AND_ENCRYPTED
def test_kill_9_at_each_stage(released, open_memory, tmp_path, key):
    (runs := tmp_path / "runs").mkdir()
    subprocess.run(
        [sys.executable, "-c", KILLED_MIDWAY, released(key), runs, key or ""], check=True
    )
    assert len(list(runs.iterdir())) > 10
    for run in runs.iterdir():
        if key:
            assert not any(b"Porto" in file.read_bytes() for file in run.iterdir())
        with open_memory(run / "memory.db", encryption_key=key) as memory:
            assert not left_after_an_erasure(memory)
            assert all(check.ok for check in memory._engine.store.check())
            assert_whole(memory, RELEASED / "1.jsonl")
        assert [file.name for file in run.iterdir()] == ["memory.db"]


def test_postgresql_is_migrated_whole(released, open_memory, postgres_url, monkeypatch, tmp_path):
    with monkeypatch.context() as then, closing(connect(released(None), None)) as connection:
        then.setattr(migrations, "FORMAT_VERSION", 1)
        old = SqliteTransaction(connection)
        with closing(open_store(postgres_url, None)) as store, store.write() as new:
            for table in "scopes items links passages word_signs threads confirmations".split():
                rows = old.rows(f"SELECT * FROM {table}")
                columns = ", ".join(rows[0]), ", :".join(rows[0])
                insert = "INSERT INTO {} ({}) OVERRIDING SYSTEM VALUE VALUES (:{})"
                new.run_many(insert.format(table, *columns), rows)
            new.set_setting("embedder", old.setting("embedder"))
            new.use_ids_up_to(old.last_id())
    memory = open_memory(postgres_url)
    memory.backup(tmp_path / "backup.db")
    assert_whole(memory, RELEASED / "1.jsonl")
    assert_whole(open_memory(tmp_path / "backup.db"), RELEASED / "1.jsonl")
