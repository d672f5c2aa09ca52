import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import apsw
import pytest

from wellkept import InvalidInput, StorageError, StoreUnavailable, WrongKey
from wellkept.storage import rekeying, sqlite_pool

OLD, NEW = "the old key", "a new key: 'é' & 100%?#" + "long" * 30

# Forks once for each line that a change of key runs, and kills the child just before that line.
KILLED_AT_EVERY_STEP = """
import itertools, os, shutil, signal, sys
from wellkept import Memory, atomic
from wellkept.storage import rekeying
store, folder, old, new = sys.argv[1:]
watched = (rekeying.__file__, atomic.__file__)
for step in itertools.count():
    os.mkdir(f"{folder}/{step}")
    for suffix in ("", "-wal"):
        shutil.copy(store + suffix, f"{folder}/{step}/memory.db{suffix}")
    if child := os.fork():
        if os.waitpid(child, 0)[1] != signal.SIGKILL:
            break
        continue
    lines = itertools.count()
    def trace(frame, event, _):
        if frame.f_code.co_filename in watched:
            if event == "line" and next(lines) == step:
                os.kill(os.getpid(), signal.SIGKILL)
            return trace
    memory = Memory(f"{folder}/{step}/memory.db", encryption_key=old or None)
    sys.settrace(trace)
    memory.rekey(new) if old else memory.encrypt(new)
    os._exit(0)
"""

HOLDER = """
import sys
from wellkept import Memory
user = Memory(sys.argv[1]).user("a")
print(flush=True)
sys.stdin.readline()
print(len(user.facts()), flush=True)
"""


@pytest.fixture
def filled(open_memory, path):
    def fill(key):
        memory = open_memory(path, encryption_key=key)
        memory.user("a").remember("The codeword is marzipan", metadata={"more": "marzipan " * 7000})
        return memory

    return fill


@pytest.fixture
def crashed(filled, path, tmp_path):
    """A store as a crash leaves it, with its last writes still in the WAL."""

    def crash(key):
        filled(key)
        subprocess.run(["cp", "-r", path.parent, tmp_path / "crashed"], check=True)
        return tmp_path / "crashed" / "memory.db"

    return crash


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if "-shm" not in file.name}


def test_nothing_is_in_the_clear_and_search_works(filled, stored_bytes, path):
    user = filled(OLD).user("a")
    assert path.with_name("memory.db-wal").stat().st_size
    assert b"marzipan" not in stored_bytes()
    user.forget(user.log("More marzipan").id)
    assert b"marzipan" not in stored_bytes()
    assert b"CREATE TABLE" not in stored_bytes()
    assert user.recall("secret word")[0].text == "The codeword is marzipan"


@pytest.mark.parametrize(("right", "wrong"), [(OLD, "other"), (OLD, None), (None, OLD)])
def test_a_wrong_or_missing_key_changes_nothing(crashed, open_memory, right, wrong):
    store = crashed(right)
    before = contents(store.parent)
    with pytest.raises(WrongKey, match="encrypt"):
        open_memory(store, encryption_key=wrong)
    assert contents(store.parent) == before
    assert len(open_memory(store, encryption_key=right).user("a").facts()) == 1


def test_encrypt_then_rekey_while_in_use(filled, open_memory, path, stored_bytes):
    memory = filled(None)
    user = memory.user("a")
    with ThreadPoolExecutor(2) as pool:
        writes = [pool.submit(user.log, f"Marzipan batch {n}") for n in range(30)]
        memory.encrypt(OLD)
        memory.rekey(NEW)
    assert len(user.logs()) == len([write.result() for write in writes])
    assert memory.encrypted
    assert b"arzipan" not in stored_bytes()
    assert {file.stat().st_mode & 0o777 for file in path.parent.iterdir()} == {0o600}
    for stale in (None, OLD, NEW[:-1]):
        with pytest.raises(WrongKey):
            open_memory(path, encryption_key=stale)
    assert all(check.ok for check in open_memory(path, encryption_key=NEW).doctor())


@pytest.mark.parametrize("old", [None, OLD])
def test_kill_9_before_every_line(crashed, open_memory, tmp_path, old):
    (runs := tmp_path / "runs").mkdir()
    arguments = [crashed(old), runs, old or "", NEW]
    subprocess.run([sys.executable, "-c", KILLED_AT_EVERY_STEP, *arguments], check=True)
    outcomes = []
    for run in sorted(runs.iterdir(), key=lambda run: int(run.name)):
        try:
            memory = open_memory(run / "memory.db", encryption_key=old)
            outcomes.append("old")
        except WrongKey:
            memory = open_memory(run / "memory.db", encryption_key=NEW)
            outcomes.append("new")
        with memory:
            assert memory.user("a").facts()[0].metadata == {"more": "marzipan " * 7000}
            assert all(check.ok for check in memory._engine.store.check())
        [stored] = contents(run).values()
        assert (b"marzipan" in stored) == (not memory.encrypted)
    assert outcomes == sorted(outcomes, reverse=True)
    assert min(outcomes.count("old"), outcomes.count("new")) > 20


def test_a_store_cut_off_from_its_copy_says_what_is_missing(filled, open_memory, path):
    filled(None).close()
    path.write_bytes(rekeying.MARK + path.read_bytes()[len(rekeying.MARK) :])
    with pytest.raises(StorageError, match=r"memory\.db-rekey"):
        open_memory(path)


def test_a_store_open_elsewhere_is_refused_and_goes_on_working(filled, path, monkeypatch):
    monkeypatch.setattr(sqlite_pool, "REKEY_PATIENCE_SECONDS", 0.2)
    memory = filled(None)
    command = [sys.executable, "-c", HOLDER, path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(StoreUnavailable, match="Close it"):
            memory.encrypt(NEW)
        memory.user("a").remember("Owns a canoe")
        assert holder.communicate(b"\n")[0].strip() == b"2"
    memory.encrypt(NEW)
    assert len(memory.user("a").facts()) == 2


def test_one_who_opens_meanwhile_waits_and_needs_the_new_key(
    filled, open_memory, path, monkeypatch
):
    memory, copy, openers = filled(None), rekeying.copy_sqlite, []
    with ThreadPoolExecutor(2) as pool:

        def copy_with_company(*arguments):
            openers.extend(pool.submit(open_memory, path, encryption_key=k) for k in (None, NEW))
            copy(*arguments)

        monkeypatch.setattr(rekeying, "copy_sqlite", copy_with_company)
        memory.encrypt(NEW)
    assert isinstance(openers[0].exception(), WrongKey)
    openers[1].result().user("a").remember("Owns a canoe")
    assert len(memory.user("a").facts()) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_erasing_and_copying_make_no_temporary_file(open_memory, path, tmp_path, monkeypatch):
    def nameless_files():
        """SQLite's temporary files have no name, and show only among the open descriptors."""
        for descriptor in Path("/proc/self/fd").iterdir():
            with suppress(FileNotFoundError):
                if (name := str(descriptor.readlink())).endswith("(deleted)"):
                    yield name

    def watch(connection):
        connection.set_progress_handler(lambda: bool(seen.update(nameless_files())), 200)

    before, seen = set(nameless_files()), set()
    monkeypatch.setattr(apsw, "connection_hooks", [watch])
    memory = open_memory(path, encryption_key=OLD)
    # Several times SQLite's page cache, which is when it would spill to a file.
    memory.user("a").thread("t").extend([{"role": "tool", "content": "marzipan" * 2000}] * 500)

    memory.user("a").forget(memory.user("a").log("A slip").id)
    memory.backup(tmp_path / "backup.db")
    memory.rekey(NEW)
    assert seen <= before

    with memory._engine.store.connection() as connection:
        connection.execute("PRAGMA temp_store = FILE; VACUUM")
    assert seen - before, "the watch must be able to see such a file"


def test_mistakes_are_named(filled, open_memory, postgres_url):
    memory = filled(None)
    with pytest.raises(InvalidInput, match="no key yet"):
        memory.rekey(NEW)
    with pytest.raises(InvalidInput, match="empty"):
        memory.encrypt("")
    memory.encrypt(OLD)
    with pytest.raises(InvalidInput, match="already encrypted"):
        memory.encrypt(NEW)
    with pytest.raises(InvalidInput, match="SQLite only"):
        open_memory(postgres_url).encrypt(NEW)


def test_the_commands_can_be_run_again(filled, cli, open_memory, path):
    filled(None).close()
    keys = {"WELLKEPT_ENCRYPTION_KEY": OLD, "WELLKEPT_NEW_ENCRYPTION_KEY": NEW}
    assert "WELLKEPT_ENCRYPTION_KEY" in cli("encrypt", code=2).stderr
    assert "Encrypted" in cli("encrypt", env=keys).stdout
    assert "already" in cli("encrypt", env=keys).stdout
    assert "Changed" in cli("rekey", env=keys).stdout
    assert "already" in cli("rekey", env=keys).stdout
    assert len(open_memory(path, encryption_key=NEW).user("a").facts()) == 1
