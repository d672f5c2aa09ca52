"""What has been erased is in no byte of a SQLite store, and the file is not rewritten for it."""

import itertools
import random
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import pytest

from wellkept import StoreUnavailable
from wellkept.storage import scopes, sqlite, wiping
from wellkept.storage.sqlite import SqliteStore

WORD = re.compile(rb"zq\d{6}qz")
VECTOR = re.compile(rb"(?:\x00[\x10\xf0]){64}")  # as the hashed embedder's are stored
PLAIN_AND_ENCRYPTED = pytest.mark.parametrize("key", [None, "a key"], ids=["plain", "encrypted"])


def pages(store):
    """The file and its WAL, as someone with the key would read them."""
    with store.connection() as connection:
        size, found = connection.pragma("page_size"), []
        for file, first, step in (0, 0, size), (1, 32 + 24, 24 + size):
            for offset in itertools.count(first, step):
                whole, page = connection.read("main", file, offset, size)
                if not whole:
                    break
                found.append(page)
    return b"".join(found)


def values(store):
    """All that any table holds."""
    with store.read() as tx:
        tables = tx.column("SELECT name FROM sqlite_schema WHERE type = 'table'")
        rows = [row for table in tables for row in tx.tuples(f"SELECT * FROM {table}")]
    return b"|".join(v if isinstance(v, bytes) else str(v).encode() for row in rows for v in row)


def leftovers(store):
    stored, live = pages(store), values(store)
    words = set(WORD.findall(stored)) - set(WORD.findall(live))
    vectors = set(VECTOR.findall(stored)) - set(VECTOR.findall(live))
    return words | {vector for vector in vectors if vector[16:-16] not in live}


class Life:
    """Does all that a store is used for at random, with a word of its own in every field."""

    def __init__(self, memory, clock, folder):
        self.memory, self.clock, self.folder = memory, clock, folder
        self.random, self.numbers = random.Random(12), itertools.count()
        self.users = [memory.user(self.word(), self.word()) for _ in range(6)]
        self.gone = set()

    def word(self):
        return f"zq{next(self.numbers):06}qz"

    def text(self, most=10):
        return " ".join([self.word()] * self.random.choice([1, 2, 3, 5, most]))

    def labels(self):
        return {"tags": [self.word()], "metadata": {"note": self.text(500)}, "source": self.word()}

    def write(self, user):
        """Add 20 items, and overwrite some."""
        fields = [{"key": self.word(), "section": self.word()} | self.labels() for _ in range(6)]
        facts = user.remember_many({"text": self.text()} | each for each in fields)
        user.update(facts[0].id, text=self.text(), tags=[self.word()], metadata={"a": self.word()})
        user.log_many({"text": self.text()} | self.labels() for _ in range(6))
        thread = user.thread(self.word(), ttl=self.random.choice([None, None, timedelta(days=3)]))
        thread.extend(
            {"role": "user", "content": self.text(), "speaker": self.word()} for _ in range(6)
        )
        for _ in range(2):
            user.documents.put(self.word(), {"body": self.text()})

    def erase(self, user):
        pick = self.random.choice
        note = pick(user.facts(limit=30) + user.logs(limit=30))
        user.forget(note.id)
        self.note_gone(note)
        document = pick(user.documents.list())
        user.documents.put(document.key, self.text())
        user.documents.delete(document.key)
        self.note_gone(document)
        thread = pick(user.threads())
        if self.random.random() < 0.5:
            self.note_gone(thread.id, thread.messages())
            thread.delete()

    def leave(self, user):
        user.sync(self.folder / self.word())
        self.note_gone(user.scope, list(user.records()))
        self.memory.erase(user.scope.user)
        self.users[self.users.index(user)] = self.memory.user(self.word(), self.word())

    def note_gone(self, *records):
        self.gone.update(WORD.findall(repr(records).encode()))


def test_thousands_of_writes_and_erasures_leave_nothing_behind(
    open_memory, path, clock, hashed, tmp_path, stored_bytes, monkeypatch
):
    monkeypatch.setattr(wiping, "rewrite", None)
    memory = open_memory(path, embedder=hashed)
    life, store = Life(memory, clock, tmp_path), memory._engine.store
    for round in range(1, 201):
        life.write(user := life.random.choice(life.users))
        life.erase(user)
        if round % 40 == 0:
            clock.advance(days=2)
            memory.sweep()
            life.leave(user)
        if round % 20 == 0:
            assert not leftovers(store)
            assert life.gone.isdisjoint(WORD.findall(stored_bytes()))
    assert len(life.gone) > 5000
    assert len(set(VECTOR.findall(pages(store)))) > 1000, "the search must be able to see vectors"
    assert all(check.ok for check in memory.doctor())


def churn(store, rounds=8):
    """Add rows of many sizes under random keys, and delete half: this moves rows between pages."""
    seeded = random.Random(1)
    for round in range(rounds):
        with store.write() as tx:
            for n in range(500 * round, 500 * round + 500):
                word = f"zq{n:06}qz"
                tx.set_setting(f"{seeded.randrange(20)} {word}", word * seeded.choice([3, 30, 500]))
            tx.run("DELETE FROM settings WHERE name LIKE '%zq%' AND rowid % 7 = :n", n=round % 7)


def erase_half(store):
    with store.erasing() as tx:
        tx.run("DELETE FROM settings WHERE name LIKE '%zq%' AND rowid % 2")


@PLAIN_AND_ENCRYPTED
def test_wiping_is_what_removes_old_copies_and_a_rewrite_catches_up(path, key, monkeypatch):
    with closing(SqliteStore(path, key)) as store:
        with monkeypatch.context() as unwiped:
            unwiped.setattr(wiping, "HEADER_BYTES", {})
            churn(store)
            erase_half(store)
        assert leftovers(store)
        with store.write() as tx:
            tx.set_setting(wiping.WIPED, None)
        erase_half(store)
        assert not leftovers(store)
        monkeypatch.setattr(wiping, "rewrite", None)
        churn(store)
        erase_half(store)
        assert not leftovers(store)
        assert all(check.ok for check in store.check())


def test_an_encrypted_store_stays_encrypted(path, stored_bytes):
    with closing(SqliteStore(path, "a key")) as store:
        churn(store, rounds=3)
        assert not WORD.search(stored_bytes())
        erase_half(store)
        assert not WORD.search(stored_bytes())


@pytest.mark.parametrize(
    "statements",
    ["PRAGMA wal_checkpoint", "VACUUM", "PRAGMA auto_vacuum = INCREMENTAL; VACUUM"],
)
def test_what_another_program_did_to_the_file_is_made_good(path, statements, monkeypatch):
    script = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])"
    with closing(SqliteStore(path)) as store:
        with monkeypatch.context() as wal_only:
            wal_only.setattr(wiping, "checkpoint", lambda *_: False)
            churn(store)
        subprocess.run([sys.executable, "-c", script, path, statements], check=True)
        churn(store, rounds=1)
        erase_half(store)
        assert not leftovers(store)
        monkeypatch.setattr(wiping, "rewrite", None)  # once is enough
        churn(store)
        erase_half(store)
        assert not leftovers(store)
        assert all(check.ok for check in store.check())


def test_a_program_that_never_closes_its_store_leaves_one_wiped_file(path, monkeypatch):
    script = (
        "import sys, wellkept; wellkept.Memory(sys.argv[1]).user('a').thread('t').add('tool', 'x')"
    )
    kept = "import sys, wellkept; (m := wellkept.Memory(sys.argv[1])).user('a').log('Kept open')"
    for each in script, kept:
        subprocess.run([sys.executable, "-c", each, path], check=True)
        assert list(path.parent.iterdir()) == [path]
    monkeypatch.setattr(wiping, "rewrite", None)
    with closing(SqliteStore(path)) as store:
        erase_half(store)


def test_an_erasure_writes_a_few_pages_and_their_space_is_used_again(path, monkeypatch):
    with closing(SqliteStore(path)) as store:
        churn(store)
        erase_half(store)
        size, written, write = path.stat().st_size, [], wiping._StoreFile.xWrite
        monkeypatch.setattr(wiping._StoreFile, "xWrite", lambda *a: written.append(write(*a)))
        with store.erasing() as tx:
            tx.run("DELETE FROM settings WHERE rowid = (SELECT max(rowid) - 9 FROM settings)")
        assert 0 < len(written) < 20 < size / 4096 / 20
        with store.erasing() as tx:
            tx.run("DELETE FROM settings WHERE name LIKE '%zq%'")
        churn(store, rounds=6)
        erase_half(store)
        assert path.stat().st_size == size


def test_the_wal_stays_small_under_steady_writers(path):
    def write(writer):
        for n in range(150):
            with store.write() as tx:
                tx.set_setting(f"{writer} {n % 5}", f"{n}" * 50_000)

    with closing(SqliteStore(path)) as store, ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
        assert path.with_name("memory.db-wal").stat().st_size < 25e6  # 60 MB went through it


def test_others_write_while_an_erasure_waits_for_a_reader(open_memory, path, hashed, stored_bytes):
    memory = open_memory(path, embedder=hashed)
    fact = memory.user("a").remember("The codeword is marzipan")
    store = memory._engine.store
    with ThreadPoolExecutor(1) as pool:
        with store.read(memory.user("a").scope):
            forgetting = pool.submit(memory.user("a").forget, fact.id)
            while memory.user("a").facts() or len(memory.user("b").logs()) < 20:
                memory.user("b").log("Still writing")
            assert not forgetting.done()
        forgetting.result()
    assert b"marzipan" not in stored_bytes()


def test_a_reader_that_never_ends_is_reported(open_memory, path, hashed, stored_bytes, monkeypatch):
    monkeypatch.setattr(sqlite, "PATIENCE_SECONDS", 0.1)
    memory = open_memory(path, embedder=hashed)
    fact = memory.user("a").remember("The codeword is marzipan")
    with memory._engine.store.read(memory.user("a").scope):
        with pytest.raises(StoreUnavailable, match="Deleted, but not yet cleared"):
            memory.user("a").forget(fact.id)
        assert [check.name for check in memory.doctor() if not check.ok] == ["erasure"]
    assert all(check.ok for check in open_memory(path, embedder=hashed).doctor())
    assert b"marzipan" not in stored_bytes()


def test_a_large_user_goes_at_once_and_is_cleared_between_others_writes(
    open_memory, path, hashed, stored_bytes, monkeypatch
):
    memory, between = open_memory(path, embedder=hashed), []
    memory.user("leaver").log_many({"text": f"Marzipan batch {n}"} for n in range(3 * scopes.BATCH))

    def use_the_store(_seconds):
        between.append((memory.user("leaver").logs(), [scope.user for scope in memory.scopes()]))
        memory.user("stayer").log("Still here")

    memory.user("stayer").log("Here")
    monkeypatch.setattr(sqlite, "sleep", use_the_store)
    memory.user("leaver").erase()
    assert len(between) >= 3
    assert all(seen == ([], ["stayer"]) for seen in between)
    assert not re.search(rb"Marzipan|leaver", stored_bytes())
    assert len(memory.user("stayer").logs()) == len(between) + 1
