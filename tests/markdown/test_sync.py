import errno
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from wellkept import Conflict, InvalidInput, NotFound, StorageError
from wellkept.formats.markdown import files
from wellkept.formats.markdown import folder as folders

START = "# Memory\n\n## Home\n\n- Lives in Ghent\n- Owns a canoe\n\n## Food\n\n- Likes figs\n"
DAY = "memory/2026-07-15.md"
KEY = "-----BEGIN RSA PRIVATE KEY-----MIIEowIBAAKCAQEAu1SU1LfVLPHCozMxH2Mo4lgOEePzNm0t"


def texts(items):
    return [item.text for item in items]


@pytest.fixture
def ghent(user, folder):
    folder["MEMORY.md"] = START
    user.sync(folder)
    return user.facts()[0]


def test_a_new_folder_is_written_from_the_store(user, tmp_path):
    user.remember("Porto", key="home", section="About")
    user.remember("Plays oboe")
    user.log("Shipped")
    assert user.sync(tmp_path / "new").files == ("MEMORY.md", DAY)
    written = "# Memory\n\n- Plays oboe\n\n## About\n\n- **home**: Porto\n"
    assert (tmp_path / "new/MEMORY.md").read_text() == written
    assert (tmp_path / "new" / DAY).read_text() == "# 2026-07-15\n\n[2026-07-15 12:00] Shipped\n"
    assert not user.sync(tmp_path / "new").changed


def test_an_edit_replaces_and_a_removal_retires(user, folder, ghent):
    user.update(ghent.id, pinned=True, tags=["place"])
    folder.edit("Lives in Ghent", "Moved to Turin")
    folder.edit("- Likes figs\n", "")
    replaced, retired = user.sync(folder).changes
    assert (replaced.action, retired.action) == ("replaced", "retired")
    old, new = user.history(ghent.id)
    assert (old.text, new.text, new.pinned, new.tags) == (
        ghent.text,
        replaced.text,
        True,
        ("place",),
    )
    user.restore(retired.id)
    user.sync(folder)
    assert "## Food\n\n- Likes figs\n" in folder["MEMORY.md"]


def test_an_edit_is_told_from_a_line_added_beside_it(user, folder, ghent):
    folder.edit("- Lives in Ghent\n", "- Has two cats\n- Lives in Ghent, by the river\n")
    user.sync(folder)
    assert texts(user.history(ghent.id)) == ["Lives in Ghent", "Lives in Ghent, by the river"]


def test_sections_follow_both_ways(user, folder, ghent):
    folder.edit("## Food", "## Diet")
    user.update(ghent.id, section="Places")
    assert [change.action for change in user.sync(folder).changes] == ["moved"]
    assert [fact.section for fact in user.facts()] == ["Places", "Home", "Diet"]
    assert folder["MEMORY.md"].endswith("## Places\n\n- Lives in Ghent\n")
    assert folder["MEMORY.md"].count("Ghent") == 1


@pytest.mark.parametrize("in_place", [True, False])
def test_when_both_sides_changed_both_survive(user, folder, ghent, in_place):
    folder.edit("Ghent", "Turin")
    if in_place:
        user.update(ghent.id, "Lives in Oslo")
    else:
        user.remember("Lives in Oslo", replaces=ghent.id)
    [conflict] = user.sync(folder).conflicts
    assert (conflict.file, conflict.line) == ("MEMORY.md", 5)
    for text in ("Lives in Turin", "Lives in Oslo"):
        assert text in texts(user.facts())
        assert text in folder["MEMORY.md"]
    again = user.sync(folder)
    assert not (again.changed or again.conflicts)


def test_a_removal_does_not_beat_a_change_in_the_store(user, folder, ghent):
    folder.edit("- Lives in Ghent\n", "")
    user.remember("Lives in Oslo", replaces=ghent.id)
    assert user.sync(folder).conflicts
    assert "Oslo" in folder["MEMORY.md"]


@pytest.mark.parametrize("left", [None, "", "\n", "# Memory\n"])
def test_a_missing_or_emptied_file_deletes_nothing(local, folder, left):
    folder["MEMORY.md"] = START
    local.log("Shipped")
    local.sync(folder)
    before = local.facts(), local.logs()
    (folder.root / DAY).unlink()
    (folder.root / "MEMORY.md").unlink()
    if left is not None:
        folder["MEMORY.md"] = left
    assert len(local.sync(folder).conflicts) == 2
    assert (local.facts(), local.logs()) == before
    assert all(text in folder.text() for text in ["Shipped", *texts(local.facts())])


def test_a_missing_folder_is_an_error_until_it_is_unlinked(user, folder, ghent):
    folder.root.rename(folder.root.with_name("elsewhere"))
    with pytest.raises(NotFound, match="is missing"):
        user.sync(folder)
    user.unlink(folder)
    assert user.forget(ghent.id).files == ()
    assert len(user.facts()) == 2


@pytest.mark.parametrize(("encoding", "cause"), [("utf-16", "UTF-8"), ("utf-16-le", "NUL")])
def test_a_file_that_cannot_be_read_is_left_out(local, folder, encoding, cause):
    folder["MEMORY.md"] = START
    local.sync(folder)
    (folder.root / "MEMORY.md").write_bytes(START.encode(encoding))
    local.remember("Plays oboe")
    synced = local.sync(folder)
    assert cause in synced.skipped[0].message
    assert not synced.changed
    folder["MEMORY.md"] = START
    assert local.sync(folder).changes == ()
    assert "oboe" in folder["MEMORY.md"]


def test_limits(local, folder, monkeypatch):
    folder["MEMORY.md"] = f"- {'x' * 100_001}\n- Short\n"
    assert "limit" in local.sync(folder).skipped[0].message
    assert texts(local.facts()) == ["Short"]
    monkeypatch.setattr(files, "FILE_BYTES", 1000)
    assert "larger than" in local.sync(folder).skipped[0].message
    with pytest.raises(InvalidInput, match="is a file"):
        local.sync(folder.root / "MEMORY.md")


def test_log_then_edit_by_hand_then_log(user, folder, clock):
    user.log("First")
    user.sync(folder)
    folder[DAY] += "By hand"
    clock.advance(hours=1)
    user.log("Second")
    user.sync(folder)
    assert sorted(texts(user.logs())) == ["By hand", "First", "Second"]
    assert folder[DAY].endswith("12:00] First\nBy hand\n\n[2026-07-15 13:00] Second\n")


def test_the_log_is_only_added_to(user, folder):
    user.log_many([{"text": "Ping"}, {"text": "Ping"}, {"text": "Shiped"}])
    user.sync(folder)
    folder.edit("Shiped", "Shipped", DAY)
    folder.edit("[2026-07-15 12:00] Ping\n", "", DAY)
    assert not user.sync(folder).files
    assert texts(user.logs()) == ["Ping", "Ping", "Shiped", "Shipped"]
    assert not user.sync(folder).changed


def test_an_entry_goes_in_the_file_of_its_local_day(open_memory, path, folder):
    user = open_memory(path, timezone="Asia/Tokyo").user("a")
    user.log("Late", at="2026-06-30T20:00Z")
    user.sync(folder)
    assert "[2026-07-01 05:00] Late" in folder["memory/2026-07-01.md"]
    assert not open_memory(path, timezone="UTC").user("a").sync(folder).changed


def test_a_fact_past_the_budget_is_searchable_and_counted(local, folder):
    lines = [f"- Shelf {n} holds spare parts\n" for n in range(249)]
    folder["MEMORY.md"] = "".join(lines) + "- The boat is called Heron\n"
    local.sync(folder)
    context = local.context(budget=200)
    assert context.omitted == 250 - len(context.ids) > 0
    assert local.recall("name of the boat")[0].text == "The boat is called Heron"


def test_a_dry_run_changes_nothing_and_foretells_the_sync(memory, user, folder):
    folder["MEMORY.md"] = START
    assert len(user.sync(folder, dry_run=True).changes) == 3
    assert memory.scopes() == []
    user.remember("Likes dates", section="Food")
    dry = user.sync(folder, dry_run=True)
    assert folder.files() == {"MEMORY.md": START}
    assert "+- Likes dates\n" in dry.diff
    real = user.sync(folder)
    assert (real.diff, texts(real.changes)) == (dry.diff, texts(dry.changes))


def test_secrets_are_skipped_and_left_alone(local, folder):
    folder["MEMORY.md"] = f"- Has a server\n- Logins\n  - {KEY}\n"
    folder[DAY] = f"- Rotated {KEY}\n"
    local.remember("Plays oboe")
    synced = local.sync(folder)
    assert [(n.file, n.line) for n in synced.skipped] == [("MEMORY.md", 3), (DAY, 1)]
    assert "MIIE" not in repr([synced, local.facts(), local.logs()])
    assert folder.text().count(KEY) == 2
    folder.edit("Has a server", f"Has a server with {KEY}")
    assert not local.sync(folder).changed
    assert "Has a server" in texts(local.facts())


def test_syncing_out_of_an_encrypted_store_warns(open_memory, path, folder, cli):
    user = open_memory(path, encryption_key="a long key").user("a")
    with pytest.warns(UserWarning, match="plain text") as caught:
        user.sync(folder)
    assert caught[0].filename == __file__
    warned = cli("sync", folder.root, env={"WELLKEPT_ENCRYPTION_KEY": "a long key"}).stderr
    assert warned.startswith("Warning: The store is encrypted")
    assert warned.count("\n") == 1


def test_a_file_keeps_its_mode_and_a_symlink_its_target(local, folder):
    folder["notes/real.md"] = START
    (folder.root / "notes/real.md").chmod(0o640)
    (folder.root / "MEMORY.md").symlink_to("notes/real.md")
    local.remember("Plays oboe")
    local.sync(folder)
    assert "oboe" in folder["notes/real.md"]
    assert (folder.root / "notes/real.md").stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(("owner", "step"), [(os, "fsync"), (Path, "replace")])
def test_a_hand_edit_during_a_sync_is_kept(user, folder, ghent, monkeypatch, owner, step):
    original = getattr(owner, step)

    def edit_first(*arguments):
        monkeypatch.undo()
        folder["MEMORY.md"] += "- Likes plums\n"
        return original(*arguments)

    user.remember("Plays oboe")
    monkeypatch.setattr(owner, step, edit_first)
    user.sync(folder)
    for text in ("Likes plums", "Plays oboe"):
        assert folder.text().count(text) == texts(user.facts()).count(text) == 1


def test_a_failed_write_loses_and_doubles_nothing(user, folder, ghent, monkeypatch):
    original = folders.Folder.write

    def fail_on_the_log(self, name, *arguments):
        if name == DAY:
            raise OSError(errno.ENOSPC, "No space left on device")
        original(self, name, *arguments)

    user.remember("Lives in Oslo", replaces=ghent.id)
    user.log("Shipped")
    folder["MEMORY.md"] += "- Likes plums\n"
    monkeypatch.setattr(folders.Folder, "write", fail_on_the_log)
    for call in (user.sync, lambda folder: next(user.watch(folder))):
        with pytest.raises(StorageError, match="No space") as failed:
            call(folder)
        assert isinstance(failed.value, OSError) and failed.value.errno == errno.ENOSPC
    monkeypatch.undo()
    assert not user.sync(folder).conflicts
    assert folder["MEMORY.md"] == START.replace("Ghent", "Oslo") + "- Likes plums\n"
    assert (len(user.facts()), len(user.logs())) == (4, 1)


def test_a_folder_that_cannot_be_made_is_our_error(user, tmp_path):
    (tmp_path / "file").touch()
    for folder in (tmp_path / "file" / "notes", tmp_path / ("long" * 100)):
        with pytest.raises(StorageError, match="Cannot use"):
            user.sync(folder)


def test_syncs_at_once(open_memory, target, folder):
    folder["MEMORY.md"], folder[DAY] = START, "- By hand\n"
    users = [open_memory(target).user("a") for _ in range(4)]

    def work(n):
        users[n].remember(f"Fact {n}")
        users[n].log(f"Entry {n}")
        users[n].sync(folder)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    stored = texts(users[0].facts() + users[0].logs())
    assert [folder.text().count(text) for text in stored] == [1] * 12
    assert not users[0].sync(folder).changed


def test_two_scopes_may_share_a_folder(memory, folder):
    first, second = memory.user("a"), memory.user("b")
    first.remember("Plays oboe")
    first.log("Shipped")
    for user in (first, second, first):
        user.sync(folder)
    assert texts(second.facts() + second.logs()) == ["Plays oboe", "Shipped"]
    assert folder.text().count("Shipped") == 1


def test_the_command(cli, local, folder):
    folder["MEMORY.md"] = f"- Owns a canoe\n- {KEY}\n"
    cli("remember", "Plays oboe")
    dry = cli("sync", folder.root, "--dry-run")
    assert "added: Owns a canoe" in dry.stdout
    assert "+- Plays oboe" in dry.stdout
    assert "Skipped: MEMORY.md:2:" in dry.stderr
    assert "MIIE" not in dry.stdout + dry.stderr
    assert json.loads(cli("sync", folder.root, "--json").stdout)["files"] == ["MEMORY.md"]


def test_watching(open_memory, path, folder):
    user = open_memory(path).user("default")
    command = [sys.executable, "-m", "wellkept", "sync", folder.root, "--watch", "--db", path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watcher:
        try:
            assert watcher.stdout.readline() == "Wrote MEMORY.md\n"
            user.remember("Plays oboe")
            assert watcher.stdout.readline() == "Wrote MEMORY.md\n"
            folder.edit("oboe", "cello")
            assert watcher.stdout.readline() == "In the store:\n"
        finally:
            watcher.terminate()
    assert texts(user.facts()) == ["Plays cello"]


def test_watching_outlasts_a_missing_folder(local, folder, monkeypatch):
    monkeypatch.setattr("wellkept.core.sync.workspace.POLL_SECONDS", 0.01)
    watching = local.watch(folder)
    next(watching)
    away = folder.root.rename(folder.root.with_name("away"))
    assert "is missing" in next(watching).skipped[0].message
    (away / "MEMORY.md").write_text("- Owns a canoe\n")
    away.rename(folder.root)
    assert texts(next(watching).changes) == ["Owns a canoe"]


@pytest.mark.parametrize("name", ["MEMORY.md", DAY])
@pytest.mark.parametrize(
    ("written", "line"),
    [
        ("- **Wifi password**: tr0ub4dor&3x", 1),
        ("**Password:** `tr0ub4dor&3x`", 1),
        ("- Router\n  - user: admin\n  - password: tr0ub4dor&3x", 3),
        ("| Site | Password |\n|--|--|\n| Bank | tr0ub4dor&3x |", 3),
        ("## Password\n\n- tr0ub4dor&3x", 3),
    ],
)
def test_a_password_is_known_by_what_stands_around_it(local, folder, name, written, line):
    folder[name] = written
    synced = local.sync(folder)
    assert [notice.line for notice in synced.skipped] == [line]
    assert not synced.changed
    assert "tr0ub" not in repr(synced)


def test_a_stored_credential_is_not_written(user, folder):
    secret = "The wifi password is hunter2-Xk29"
    fact = user.remember("Has wifi")
    user.sync(folder)
    user.update(fact.id, secret, allow_secrets=True)
    user.log(secret, allow_secrets=True)
    for _ in range(2):
        assert len(user.sync(folder).skipped) == 2
        assert "wifi" not in folder.text()
    assert [each.text for each in user.facts()] == [secret]


def test_another_machines_folder_at_the_same_path_ends_no_fact(
    open_memory, postgres_url, folder, monkeypatch
):
    user = open_memory(postgres_url).user("ada")
    folder["MEMORY.md"] = "- Owns a canoe\n"
    user.sync(folder)
    folder.root.rename(folder.root.with_name("first"))
    monkeypatch.setattr("platform.node", lambda: "another machine")
    folder["MEMORY.md"] = "- Plays the oboe\n"
    with pytest.raises(Conflict, match="another machine"):
        user.sync(folder)
    user.unlink(folder)
    user.sync(folder)
    assert {fact.text for fact in user.facts()} == {"Owns a canoe", "Plays the oboe"}
