from concurrent.futures import ThreadPoolExecutor

import pytest

from wellkept import InvalidInput, StorageError, WrongKey


def test_a_backup_of_a_busy_store_is_one_moment(memory, user, open_memory, tmp_path):
    user.remember("Version 0", key="v")
    copies = [tmp_path / f"copy {n}?.db" for n in range(3)]
    with ThreadPoolExecutor(1) as pool:
        writes = [pool.submit(user.remember, f"Version {n}", key="v") for n in range(1, 40)]
        for copy in copies:
            memory.backup(copy)
    assert all(write.result() for write in writes)
    for copy in copies:
        assert copy.stat().st_mode & 0o777 == 0o600
        restored = open_memory(copy)
        [hit] = restored.user("u-42").recall("version")
        history = restored.user("u-42").history(hit.id)
        assert [fact.text for fact in history] == [f"Version {n}" for n in range(len(history))]
        assert restored.user("another").log("Restored").id > hit.id
        assert all(check.ok for check in restored.doctor())
        assert copy.with_name(f"{copy.name}-wal").exists()


def test_a_backup_of_an_encrypted_store_is_encrypted(open_memory, path, tmp_path):
    memory = open_memory(path, encryption_key="k & y")
    memory.user("a").remember("The codeword is marzipan")
    memory.backup(copy := tmp_path / "copy.db")
    assert b"marzipan" not in copy.read_bytes()
    with pytest.raises(WrongKey):
        open_memory(copy)
    assert open_memory(copy, encryption_key="k & y").user("a").facts() == memory.user("a").facts()


def test_a_backup_replaces_nothing_and_leaves_nothing_when_it_fails(open_memory, path, tmp_path):
    memory = open_memory(path)
    with pytest.raises(InvalidInput, match="already exists"):
        memory.backup(path)
    with pytest.raises(StorageError, match="No such file"):
        memory.backup(tmp_path / "missing" / "copy.db")
    assert list(tmp_path.iterdir()) == [path.parent]


def test_a_mistyped_store_is_not_backed_up_or_encrypted_in_silence(cli, tmp_path):
    assert "is empty" in cli("backup", tmp_path / "copy.db").stderr
    assert "is empty" in cli("encrypt", env={"WELLKEPT_ENCRYPTION_KEY": "k"}).stderr
