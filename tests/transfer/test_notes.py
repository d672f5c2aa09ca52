"""Markdown that is imported, and never written."""

import os
from datetime import UTC, datetime

import pytest

from wellkept import InvalidInput, Scope

BEES = """\
---
tags: [hobby]
---
Started in May. %% ask Mira %%

# Hives

## North

- The queen is marked blue
- Treated for mites

```sh
# not a heading
```

## South
<!-- empty -->
## North
Moved under the oak. The gate code is on the shed.
"""


@pytest.fixture
def vault(tmp_path):
    root = tmp_path.resolve() / "vault"
    (root / ".obsidian").mkdir(parents=True)
    (root / ".git").mkdir()
    (root / ".obsidian" / "help.md").write_text("Not a note")
    (root / "bees.md").write_text(BEES)
    (root / "people").mkdir()
    (root / "people" / "Mira.md").write_text("Plays the oboe.")
    return root


def notes(user):
    return sorted(document.value for document in user.documents.list())


def test_each_section_is_a_document_and_is_found_by_its_headings(memory, vault):
    os.utime(vault / "bees.md", (1741944600, 1741944600))
    imported = memory.import_(vault)
    assert (imported.format, imported.added, imported.scopes) == (
        "markdown",
        4,
        (Scope("default"),),
    )
    user = memory.user("default")
    assert [(d.key.removeprefix(f"{vault}/"), d.value) for d in user.documents.list()] == [
        ("bees.md", "Started in May."),
        (
            "bees.md#Hives / North",
            "- The queen is marked blue\n- Treated for mites\n\n```sh\n# not a heading\n```",
        ),
        ("bees.md#Hives / North (2)", "Moved under the oak. The gate code is on the shed."),
        ("people/Mira.md", "Plays the oboe."),
    ]
    assert user.documents.list()[0].at == datetime(2025, 3, 14, 9, 30, tzinfo=UTC)
    assert "oboe" in user.documents.search("Mira")[0].text
    assert (user.facts(), (vault / "bees.md").read_text()) == ([], BEES)


def test_again_takes_only_what_changed(user, vault):
    user.import_(vault)
    kept = user.documents.list()[0]
    (vault / "bees.md").write_text(BEES.replace("blue", "green"))
    (vault / "people" / "Mira.md").unlink()
    again = user.import_(vault)
    assert (again.added, again.present, again.removed) == (1, 2, 1)
    assert user.documents.list()[0] == kept
    assert [word in str(notes(user)) for word in ("green", "blue", "oboe")] == [True, False, False]
    (vault / "bees.md").write_text(BEES)
    assert user.import_(vault).added == 1
    assert user.import_(vault).present == 3


def test_what_was_forgotten_stays_out_of_a_changed_section(user, vault):
    user.import_(vault)
    user.forget(user.documents.get(f"{vault}/bees.md#Hives / North (2)").id)
    assert user.import_(vault).forgotten == 1
    (vault / "bees.md").write_text(BEES + "Swarmed in June.\n")
    user.import_(vault)
    assert "Swarmed in June." in notes(user)
    assert "gate" not in str(notes(user))


def test_an_agents_instructions_go_to_their_repository(memory, tmp_path):
    repository = tmp_path.resolve() / "shop"
    (repository / ".git").mkdir(parents=True)
    (repository / "CLAUDE.md").write_text("# Deploys\n\npassword: hunter2-x9Qv\n")
    assert memory.import_(repository / "CLAUDE.md").scopes == (Scope("default", str(repository)),)
    assert notes(memory.user("default", str(repository))) == ["password: [secret]"]


def test_every_file_left_out_is_named_and_keeps_its_sections(user, vault, tmp_path):
    user.import_(vault)
    (vault / "people" / "Mira.md").write_bytes("Zoë".encode("cp1252"))
    (vault / "bees (Ada's conflicted copy 2026-01-02).md").write_text("A copy")
    (vault / "photo.png").write_bytes(b"")
    (tmp_path / "outside.md").write_text("Private")
    (vault / "link.md").symlink_to(tmp_path / "outside.md")
    imported = user.import_(vault)
    assert [(each.position[:6], each.reason[:12]) for each in imported.skipped] == [
        ("bees (", "It is a copy"),
        ("link.m", "It is a link"),
        ("people", "It is not UT"),
        ("photo.", "Neither note"),
    ]
    assert (imported.added, len(notes(user))) == (0, 4)
    assert user.import_(vault) == imported


def test_a_folder_with_nothing_to_import_says_so(user, tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.raises(InvalidInput, match="no Markdown notes"):
        user.import_(tmp_path / "empty")
