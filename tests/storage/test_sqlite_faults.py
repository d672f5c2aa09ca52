import itertools
import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import apsw
import pytest

from wellkept import StorageError
from wellkept.storage.sqlite import SqliteStore

FULL_DISK = """
import resource, signal, sys
from wellkept import Memory, StorageError
user = Memory(sys.argv[1]).user("a")
user.log("First")
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, resource.RLIM_INFINITY))
try:
    for written in range(1, 1000):
        user.log("Filler", metadata={"padding": "x" * 50_000})
except StorageError as error:
    print(written, error)
"""

READ_ONLY = """
import os, sys
from wellkept import Memory, StorageError
with Memory(sys.argv[1]) as memory:
    embedder = memory._engine.index.embedder
    memory.user("a").remember("Owns a canoe")
os.chmod(sys.argv[1], 0o444)
if os.getuid() == 0:
    os.setuid(65534)  # root may write to anything
try:
    Memory(sys.argv[1], embedder=embedder).user("a").remember("More")
except StorageError as error:
    print(error)
"""

# Gives SQLite 8 MB for a store of 40, of which one user has half.
SHORT_OF_MEMORY = """
import sys, apsw
from wellkept import Memory
apsw.hard_heap_limit(8_000_000)
with Memory(sys.argv[1]) as memory:
    memory.user("a").thread("0").delete()
    memory.user("b").erase()
with Memory(sys.argv[1]) as memory:
    print(memory.user("a").stats().messages, memory.user("b").stats().messages)
"""


def run(script, path):
    return subprocess.check_output([sys.executable, "-c", script, path], text=True)


def sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(statement)


def test_files_are_private(open_memory, path):
    open_memory(path).user("a").remember("Private")
    assert {file.stat().st_mode & 0o777 for file in path.parent.iterdir()} == {0o600}
    assert path.parent.stat().st_mode & 0o777 == 0o700


def test_a_full_disk_is_named_and_loses_nothing(open_memory, path):
    written, message = run(FULL_DISK, path).split(" ", 1)
    assert "full" in message
    assert len(open_memory(path).user("a").logs()) == int(written)


def test_erasing_and_opening_take_little_memory(open_memory, path):
    with open_memory(path) as memory:
        for user, thread in itertools.product("ab", range(2)):
            bulky = {"role": "user", "content": "", "metadata": {"padding": "x" * 10_000}}
            memory.user(user).thread(str(thread)).extend([bulky] * 1000)
    sql(path, "VACUUM")  # so that the next opening has every page to wipe, as after an upgrade
    assert path.stat().st_size > 40e6
    assert run(SHORT_OF_MEMORY, path).split() == ["1000", "0"]
    assert all(check.ok for check in open_memory(path).doctor())


def test_running_out_of_memory_is_named(open_memory, path):
    user = open_memory(path).user("a")
    before = apsw.hard_heap_limit(1)
    try:
        with pytest.raises(StorageError, match="out of memory"):
            user.log("Too much", metadata={"padding": "x" * 50_000})
    finally:
        apsw.hard_heap_limit(before)
        apsw.soft_heap_limit(0)
    assert [user.log("Fine now")] == user.logs()


def test_a_read_only_file_is_named():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        assert "read-only" in run(READ_ONLY, f"{folder}/m.db")


def test_a_corrupt_file_is_named(open_memory, path):
    with open_memory(path) as memory:
        memory.user("a").remember("Owns a canoe")
    whole = path.read_bytes()
    for damaged in (whole[:4096] + b"\xff" * (len(whole) - 4096), os.urandom(8192)):
        path.write_bytes(damaged)
        with pytest.raises(StorageError, match="corrupt"):
            open_memory(path).user("a").facts()
        assert path.read_bytes() == damaged


def test_a_newer_format_is_refused_untouched(open_memory, path):
    open_memory(path).close()
    sql(path, "UPDATE settings SET value = '999' WHERE name = 'format'")
    before = path.read_bytes()
    with pytest.raises(StorageError, match="format 999"):
        open_memory(path)
    assert path.read_bytes() == before


def test_another_programs_database_is_refused_untouched(open_memory, tmp_path):
    path = tmp_path / "theirs.db"
    sql(path, "CREATE TABLE invoices (total)")
    before = path.read_bytes()
    with pytest.raises(StorageError, match="another program"):
        open_memory(path)
    assert path.read_bytes() == before


def test_an_erasure_cut_short_is_finished_at_the_next_opening(
    open_memory, path, stored_bytes, monkeypatch
):
    user = open_memory(path).user("a")
    fact = user.remember("The codeword is marzipan")
    with monkeypatch.context() as crash:
        crash.setattr(SqliteStore, "_scrub", lambda store: None)
        user.forget(fact.id)
    assert b"marzipan" in stored_bytes()
    open_memory(path)
    assert b"marzipan" not in stored_bytes()
