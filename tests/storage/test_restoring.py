"""Going back to a backup, and what commands may replace."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from wellkept import InvalidInput, Memory, StorageError, StoreUnavailable, WellkeptError, WrongKey

WRITE_AND_DIE = """
import os, sys, wellkept
memory = wellkept.Memory(sys.argv[1])
memory.user("a").thread("t").merge(
    [{"role": "user", "content": "Sold the marzipan"}], defer=True
)
os._exit(0)
"""
DIE_AT_A_STEP = """
import os, sys, wellkept
from wellkept.storage import rekeying
step = getattr(rekeying, sys.argv[3])
setattr(rekeying, sys.argv[3], lambda *given: (step(*given), os._exit(9)))
wellkept.Memory.restore(sys.argv[1], sys.argv[2])
"""


@pytest.fixture
def backup(open_memory, path, tmp_path):
    """A backup with one fact, of a closed store that has gained a log entry since."""
    with open_memory(path) as memory:
        memory.user("a").remember("Owns a canoe")
        memory.backup(tmp_path / "friday.db")
        memory.user("a").log("Bought marzipan")
    return tmp_path / "friday.db"


@pytest.fixture
def held(open_memory, path):
    """Gives the numbers of facts, log entries and messages in the store, which must be sound."""

    def held(**options):
        with open_memory(path, **options) as memory:
            assert all(check.ok for check in memory.doctor() if check.name == "database")
            stats = memory.user("a").stats()
        return stats.facts, stats.log_entries, stats.messages

    return held


def leave_a_wal(path):
    subprocess.run([sys.executable, "-c", WRITE_AND_DIE, path], check=True)
    assert Path(f"{path}-wal").stat().st_size


@pytest.mark.parametrize("store", ["whole", "deleted", "cut short"])
def test_a_leftover_wal_is_not_replayed(backup, path, held, stored_bytes, store):
    leave_a_wal(path)
    if store == "deleted":
        path.unlink()
    elif store == "cut short":
        os.truncate(path, 5000)
    before = backup.read_bytes()
    assert Memory.restore(backup, path) == str(path)
    assert b"marzipan" not in stored_bytes()
    assert (held(), backup.read_bytes(), path.stat().st_mode & 0o777) == ((1, 0, 0), before, 0o600)


@pytest.mark.parametrize("step", ["_write_copy", "_mark", "_discard_logs"])
def test_a_killed_restore_leaves_the_store_or_the_backup(backup, path, held, step):
    leave_a_wal(path)
    assert subprocess.run([sys.executable, "-c", DIE_AT_A_STEP, backup, path, step]).returncode == 9
    assert held() in [(1, 1, 1), (1, 0, 0)]
    assert list(path.parent.iterdir()) == [path]


def test_a_store_that_is_open_is_not_replaced(backup, path, open_memory):
    user = open_memory(path).user("a")
    with pytest.raises(StoreUnavailable, match="Close it"):
        Memory.restore(backup, path)
    assert user.stats().log_entries == 1


def test_an_encrypted_store_stays_encrypted(backup, path, open_memory, held, stored_bytes):
    with open_memory(path) as memory:
        memory.encrypt("old")
        memory.backup(keyed := backup.with_name("keyed.db"))
        memory.rekey("new")
    with pytest.raises(InvalidInput, match="WELLKEPT_ENCRYPTION_KEY"):
        Memory.restore(backup, path)
    with pytest.raises(WrongKey, match="WELLKEPT_BACKUP_ENCRYPTION_KEY"):
        Memory.restore(keyed, path, encryption_key="new")
    Memory.restore(backup, path, encryption_key="new")
    assert held(encryption_key="new") == (1, 0, 0) and b"canoe" not in stored_bytes()
    Memory.restore(keyed, path, encryption_key="new", backup_key="old")
    assert held(encryption_key="new") == (1, 1, 0)


def test_a_wrong_or_damaged_backup_changes_nothing(backup, path, tmp_path):
    data, before = backup.read_bytes(), path.read_bytes()
    zeroed = data[:8192] + bytes(8192) + data[16384:]
    for name, content in {"empty": b"", "text": b"Hi", "cut": data[:-5000], "hole": zeroed}.items():
        (tmp_path / name).write_bytes(content)
    shutil.copy(backup, tmp_path / "newer")
    for name, sql in {
        "other": "CREATE TABLE orders (id)",
        "newer": "UPDATE settings SET value = '99' WHERE name = 'format'",
    }.items():
        with closing(sqlite3.connect(tmp_path / name, isolation_level=None)) as other:
            other.execute(sql)
    for names, cause in {
        "empty text other": "not a backup",
        "cut hole": "damaged",
        "newer": "format 99",
        "missing store": "no file",
        "store/memory.db": "the store itself",
    }.items():
        for name in names.split():
            with pytest.raises(WellkeptError, match=cause):
                Memory.restore(tmp_path / name, path)
    assert path.read_bytes() == before


def test_the_command_asks_first_and_says_what_to_do_on_postgres(backup, cli, held, tmp_path):
    assert "--yes" in cli("restore", backup, code=2).stderr
    assert held() == (1, 1, 0)
    cli("restore", backup, "--yes")
    assert held() == (1, 0, 0)
    cli("restore", backup, "--db", tmp_path / "new" / "memory.db")
    assert "pg_restore" in cli("restore", backup, "--db", "postgresql:///x", code=2).stderr


@pytest.mark.parametrize("content", [b"x", b"My notes\n" * 99, b'{"type": "order"}\n'])
def test_an_unrelated_file_is_never_replaced(backup, path, open_memory, tmp_path, content):
    (file := tmp_path / "notes").write_bytes(content)
    memory = open_memory(path)
    for write in memory.export, memory.user("a").export, memory.backup, open_memory:
        with pytest.raises((InvalidInput, StorageError), match="notes"):
            write(file)
    with pytest.raises((InvalidInput, StorageError), match="notes"):
        Memory.restore(backup, file)
    assert file.read_bytes() == content


@pytest.mark.remote
def test_an_export_replaces_an_export_and_no_store(user, open_memory, tmp_path):
    other = open_memory(store := tmp_path / "a.db").user("a")
    other.log("Bought marzipan")
    (link := tmp_path / "link.jsonl").symlink_to(store)
    for file in store, link, *(f"{store}{end}" for end in ("-wal", "-shm", "-journal")):
        with pytest.raises(InvalidInput):
            user.export(file)
    assert open_memory(store).user("a").stats().log_entries == 1

    (file := tmp_path / "out.jsonl").touch()
    assert user.export(file) == 0
    user.log("Sold the canoe")
    assert user.export(file) == 1


@pytest.mark.parametrize("writes", [0, 1, 2])
def test_a_cache_notices_pg_restore(open_memory, postgres_url, tmp_path, writes):
    def run(program, *arguments):
        folder = Path(os.environ["WELLKEPT_TEST_POSTGRES_BIN"])
        subprocess.run([folder / program, "-d", postgres_url, *arguments], check=True)

    user = open_memory(postgres_url).user("a")
    user.log("Tuned the oboe")
    run("pg_dump", "-Fc", "-f", tmp_path / "dump")
    user.log("Bought a canoe")
    assert user.recall("canoe")[0].text == "Bought a canoe"
    run("pg_restore", "--clean", tmp_path / "dump")
    other = open_memory(postgres_url).user("a")
    for text in ["Paid the dentist", "Painted the fence"][:writes]:
        other.log(text)
    for query in "canoe", "dentist":
        cached, fresh = ([(hit.text, hit.score) for hit in u.recall(query)] for u in (user, other))
        assert [text for text, _ in cached] == [text for text, _ in fresh]
        assert [score for _, score in cached] == pytest.approx([score for _, score in fresh])
