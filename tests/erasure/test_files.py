import os
import subprocess
import sys

import pytest

from wellkept import Conflict
from wellkept.atomic import DRAFT
from wellkept.core import erasure

START = "# Memory\n\n<!-- mine -->\n- Owns a canoe\n- The codeword is marzipan\n"
CLEAN = "# Memory\n\n<!-- mine -->\n- Owns a canoe\n"
DAY = "memory/2026-07-15.md"


@pytest.fixture
def local(open_memory, path):
    """A user on SQLite alone, for what does not depend on the store."""
    return open_memory(path).user("u-42")


def link(user, folder):
    folder["MEMORY.md"] = START
    user.sync(folder)
    return user.facts()[1]


def assert_gone_after_a_sync(user, folder):
    user.sync(folder)
    assert folder["MEMORY.md"] == CLEAN
    assert [fact.text for fact in user.facts()] == ["Owns a canoe"]


def test_a_forgotten_fact_leaves_every_folder_at_once(user, folder, new_folder):
    fact, second = link(user, folder), new_folder("second")
    user.sync(second)
    folder[f".MEMORY.md.left-by-a-crash{DRAFT}"] = START
    named = (str(second.root / "MEMORY.md"), str(folder.root / "MEMORY.md"))
    assert user.forget(fact.id, dry_run=True).files == named
    assert folder["MEMORY.md"] == START
    assert user.forget(fact.id).files == named
    assert "marzipan" not in folder.text() + second.text()
    assert_gone_after_a_sync(user, folder)


def test_forgetting_syncs_nothing_else(user, folder):
    fact = link(user, folder)
    folder.edit("canoe", "kayak")
    user.remember("Plays oboe")
    user.forget(fact.id)
    assert folder["MEMORY.md"] == CLEAN.replace("canoe", "kayak")
    assert [change.action for change in user.sync(folder).changes] == ["replaced"]


def test_one_of_two_equal_log_entries(user, folder):
    first, second = user.log("Ping"), user.log("Ping")
    user.sync(folder)
    user.forget(first.id)
    assert not user.sync(folder).changed
    assert (folder[DAY].count("Ping"), user.logs()) == (1, [second])
    user.forget(second.id)
    assert folder[DAY] == "# 2026-07-15\n"


def test_lines_that_no_sync_has_seen_go_too(user, folder):
    fact = link(user, folder)
    folder.edit("is marzipan", "is marzipan, until May")
    other = user.remember("Keeps nougat in the desk")
    folder["MEMORY.md"] = folder["MEMORY.md"].replace(
        "- Owns", "- Keeps nougat in the desk\n- Owns"
    )
    user.forget(fact.id)
    user.forget(other.id)
    assert folder["MEMORY.md"] == CLEAN


def test_an_unrelated_line_in_its_place_stays(user, folder):
    fact = link(user, folder)
    folder.edit("The codeword is marzipan", "Plays oboe")
    user.forget(fact.id)
    assert [change.text for change in user.sync(folder).changes] == ["Plays oboe"]


def test_a_stale_copy_does_not_bring_it_back_but_remember_does(user, folder, new_folder):
    fact = link(user, folder)
    user.forget(fact.id)
    for stale in (folder, new_folder("backup")):
        stale["MEMORY.md"] = START
        assert_gone_after_a_sync(user, stale)
    user.remember(fact.text)
    user.sync(folder)
    assert "marzipan" in folder["MEMORY.md"]
    assert not user.sync(folder).changed


def test_a_folder_out_of_reach(local, folder, stored_bytes):
    fact, entry = link(local, folder), local.log("Ate marzipan")
    local.sync(folder)
    away = folder.root.rename(folder.root.with_name("away"))
    for id in (fact.id, entry.id):
        with pytest.warns(UserWarning, match="next sync"):
            report = local.forget(id)
        assert (report.files, report.uncleaned) == ((), (str(folder.root),))
    assert b"marzipan" not in stored_bytes()
    away.rename(folder.root)
    assert_gone_after_a_sync(local, folder)
    assert ("marzipan" not in folder[DAY], local.logs()) == (True, [])


def test_an_edit_made_out_of_reach_is_not_taken_in(user, folder):
    fact = link(user, folder)
    folder.edit("is marzipan", "is marzipan again")
    away = folder.root.rename(folder.root.with_name("away"))
    with pytest.warns(UserWarning, match="missing"):
        user.forget(fact.id)
    away.rename(folder.root)
    for _ in range(2):
        assert [notice.line for notice in user.sync(folder).skipped] == [5]
    assert len(user.facts()) == 1


def test_a_process_that_dies_before_it_reaches_the_file(local, folder, path):
    fact = link(local, folder)
    script = (
        "import os, sys, wellkept, wellkept.formats.markdown.folder as f\n"
        "f.Folder.write = lambda *_: os._exit(9)\n"
        f"wellkept.Memory(sys.argv[1]).user('u-42').forget({fact.id})"
    )
    assert subprocess.run([sys.executable, "-c", script, path], env=os.environ).returncode == 9
    assert folder["MEMORY.md"] == START
    assert_gone_after_a_sync(local, folder)


def test_erase_takes_its_lines_and_unlinks(local, folder, stored_bytes):
    link(local, folder)
    local.log("Shipped")
    local.sync(folder)
    folder["MEMORY.md"] += "- Never synced\n"
    before = folder.files()
    assert len(local.erase(dry_run=True).files) == 2
    assert folder.files() == before
    assert len(local.erase().files) == 2
    left = {"MEMORY.md": "# Memory\n\n<!-- mine -->\n- Never synced\n", DAY: "# 2026-07-15\n"}
    assert folder.files() == left
    assert b"workspace" not in stored_bytes()


def test_erase_goes_ahead_without_a_folder(user, folder):
    link(user, folder)
    folder.root.rename(folder.root.with_name("away"))
    with pytest.warns(UserWarning, match="Delete its lines yourself"):
        user.erase()
    assert user.facts() == []


def test_no_sync_refills_the_files_in_the_middle_of_an_erase(user, folder, monkeypatch):
    link(user, folder)
    original = erasure.erase_stored

    def sync_first(*arguments):
        with pytest.raises(Conflict, match="being erased"):
            user.sync(folder)
        return original(*arguments)

    monkeypatch.setattr(erasure, "erase_stored", sync_first)
    user.erase()
    assert not user.sync(folder).changed
    assert user.facts() == []


@pytest.mark.parametrize("in_reach", [True, False])
def test_a_line_that_repeats_it_in_one_sentence_keeps_the_rest(user, folder, in_reach):
    fact = link(user, folder)
    user.remember("Likes figs. The codeword is marzipan.")
    user.log("The codeword is marzipan. Sold the tent.")
    user.sync(folder)
    if in_reach:
        user.forget(fact.id)
        assert "marzipan" not in folder.text()
    else:
        moved = folder.root.rename(folder.root.with_name("away"))
        with pytest.warns(UserWarning, match="not cleaned"):
            user.forget(fact.id)
        moved.rename(folder.root)
    user.sync(folder)
    assert "marzipan" not in folder.text()
    assert "Likes figs." in folder["MEMORY.md"] and folder[DAY].count("Sold the tent.") == 1
    left = [each.text for each in user.facts()[1:] + user.logs()]
    assert left == ["Likes figs.", "Sold the tent."]
