"""An export or a backup that is killed leaves no copy of the store behind for good."""

import os
import signal
import subprocess
import sys

import pytest

from wellkept import StorageError, atomic

KILLED = """
import os, signal, sys
from wellkept import Memory
if sys.argv[4:]:
    del os.O_TMPFILE
os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
getattr(Memory(sys.argv[1]), sys.argv[2])(sys.argv[3])
"""


@pytest.fixture
def memory(open_memory, path):
    memory = open_memory(path)
    memory.user("a").remember("The codeword is marzipan")
    return memory


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "out").mkdir()
    return folder


def kill(*arguments):
    assert subprocess.run([sys.executable, "-c", KILLED, *arguments]).returncode == -signal.SIGKILL


@pytest.mark.skipif(not hasattr(os, "O_TMPFILE"), reason="this system has no nameless files")
def test_a_killed_export_leaves_nothing(memory, path, folder):
    memory.user("nobody").export(export := folder / "all.jsonl")
    before = export.read_text()
    kill(path, "export", export)
    assert list(folder.iterdir()) == [export]
    assert export.read_text() == before
    memory.export(export)
    assert "marzipan" in export.read_text()
    assert export.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("call", ["export", "backup"])
def test_the_next_copy_removes_what_a_killed_one_left(memory, path, folder, call):
    kill(path, call, folder / "first.copy", "with no nameless files")
    [left] = atomic.drafts(folder)
    assert b"marzipan" in left.read_bytes()
    getattr(memory, call)(folder / "second")
    assert [file.name for file in folder.iterdir()] == ["second"]


def test_a_copy_under_way_and_other_programs_files_are_left_alone(memory, folder):
    (theirs := folder / "film.12345678.partial").mkdir()
    (theirs / "reel").touch()
    (folder / "song.12345678.partial").touch()
    with atomic.replacing(folder / "slow") as slow:
        slow.write_text("Done")
        memory.export(folder / "quick")
    assert (folder / "slow").read_text() == "Done"
    assert len(list(folder.rglob("*"))) == 5


@pytest.mark.parametrize("call", ["export", "backup"])
def test_a_missing_folder_is_named_and_not_created(memory, folder, call):
    with pytest.raises(StorageError, match="mistyped"):
        getattr(memory, call)(folder / "mistyped" / "copy")
    assert list(folder.iterdir()) == []


def test_a_failed_write_leaves_only_the_old_file(folder):
    (file := folder / "notes").write_text("Before")
    with pytest.raises(ZeroDivisionError), atomic.replacing(file) as draft:
        draft.write_text(str(1 / 0))
    assert [each.read_text() for each in folder.iterdir()] == ["Before"]
