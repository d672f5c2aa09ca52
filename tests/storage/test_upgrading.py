"""A released store is migrated whole: plain, encrypted or on PostgreSQL, and also if killed."""

import gzip
import io
import random
import subprocess
import sys
from contextlib import closing

import apsw
import pytest
from storage.test_wiping import PLAIN_AND_ENCRYPTED, leftovers
from transfer.test_released import RELEASED, assert_whole

from wellkept import StorageError
from wellkept.storage import migrations, open_store, wiping
from wellkept.storage.sqlite_connection import SqliteTransaction, connect, copy_sqlite
from wellkept.storage.stored import digest

# Forks to open a copy of the store, and kills the child at ever later calls into the migration.
KILLED_MIDWAY = """
import itertools, os, shutil, signal, sys
from wellkept import Memory
from wellkept import StorageError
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


# An earlier release runs one of these at the start of each write.
EARLIER_STATEMENTS = [
    "SELECT id, revision FROM scopes WHERE user_id = 'u-42' AND project = 'default'",
    "INSERT INTO api_keys (id, hash, project, environment, read_only, created_at) "
    "VALUES ('k', 'h', 'default', 'default', 0, 0)",
]
EACH_FORMAT = pytest.mark.parametrize("format", [1, 2])


@pytest.fixture
def format():
    return 1


@pytest.fixture
def released(tmp_path, clock, format):
    """Makes a released store, with the old copies of rows that use leaves in its pages."""
    clock.advance(days=2)

    def make(key):
        plain, store = tmp_path / "plain.db", tmp_path / "memory.db"
        plain.write_bytes(gzip.decompress((RELEASED / f"{format}.db.gz").read_bytes()))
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


@EACH_FORMAT
@PLAIN_AND_ENCRYPTED
def test_kill_9_at_each_stage(released, open_memory, tmp_path, key, format):
    (runs := tmp_path / "runs").mkdir()
    subprocess.run(
        [sys.executable, "-c", KILLED_MIDWAY, released(key), runs, key or ""], check=True
    )
    assert len(list(runs.iterdir())) > 8
    for run in runs.iterdir():
        if key:
            assert not any(b"Porto" in file.read_bytes() for file in run.iterdir())
        with open_memory(run / "memory.db", encryption_key=key) as memory:
            assert format > 1 or not left_after_an_erasure(memory)
            assert all(check.ok for check in memory._engine.store.check())
            assert_whole(memory, RELEASED / f"{format}.jsonl")
        assert [file.name for file in run.iterdir()] == ["memory.db"]


@pytest.fixture
def earlier(released, target, format, monkeypatch):
    """Gives the place of a released store of either kind, and runs SQL there without migrating."""
    with closing(connect(path := released(None), None)) as connection:
        old = SqliteTransaction(connection)
        if not target.startswith("postgres"):
            yield path, old.run
            return
        with monkeypatch.context() as then:
            then.setattr(migrations, "FORMAT_VERSION", format)
            store = open_store(target, None)
        with store.write() as new:
            tables = "scopes items links passages word_signs threads confirmations"
            for table in tables.split() + ["forgotten", "taken", "tombstones", "mentions"] * (
                format == 2
            ):
                rows = old.rows(f"SELECT * FROM {table}")
                columns = ", ".join(rows[0]), ", :".join(rows[0])
                insert = "INSERT INTO {} ({}) OVERRIDING SYSTEM VALUE VALUES (:{})"
                new.run_many(insert.format(table, *columns), rows)
            new.set_setting("embedder", old.setting("embedder"))
            new.use_ids_up_to(old.last_id())

        def run(sql):
            with store.write() as tx:
                tx.run(sql)

        with closing(store):
            yield target, run


@EACH_FORMAT
def test_either_store_is_migrated_whole(earlier, open_memory, tmp_path, format):
    memory = open_memory(earlier[0])
    memory.backup(tmp_path / "backup.db")
    assert_whole(memory, RELEASED / f"{format}.jsonl")
    assert_whole(open_memory(tmp_path / "backup.db"), RELEASED / f"{format}.jsonl")


@EACH_FORMAT
def test_what_was_forgotten_stays_out(earlier, open_memory, folder, format):
    place, run = earlier
    run(f"INSERT INTO synced_wordings SELECT id, 0, 999, {digest('Keeps bees')} FROM scopes")
    user = open_memory(place).user("u-42")
    folder["MEMORY.md"] = "- Keeps bees\n"
    user.sync(folder)
    assert "bees" not in folder.text()
    if format == 2:  # the first to keep anything out of an import
        assert user.import_(io.StringIO('["A slip"]')).forgotten == 1


@EACH_FORMAT
@pytest.mark.parametrize("statement", EARLIER_STATEMENTS, ids=["a scope", "a key"])
def test_an_earlier_release_fails_once_its_store_is_migrated(earlier, open_memory, statement):
    place, run = earlier
    run(statement)
    open_memory(place)
    with pytest.raises((apsw.SQLError, StorageError), match="column"):
        run(statement)


def test_this_release_stops_once_a_later_one_has_migrated_its_store(memory, user):
    user.log("Before")
    with memory._engine.store.write() as tx:
        tx.set_setting("format", str(migrations.FORMAT_VERSION + 1))
    for writer in (user, memory.user("new")):
        with pytest.raises(StorageError, match="Upgrade wellkept"):
            writer.log("After")
