"""Which files of a folder are read, and what in them is no fact."""

import pytest


def texts(found):
    return [each.text for each in found]


def test_a_daily_files_headings_are_searched_and_shown(user, folder):
    folder["memory/2026-07-14.md"] = (
        "## Alpha\n- Shipped\n## Beta\n- Blocked\n## Gamma\n- Blocked\n"
    )
    user.sync(folder)
    for heading, entry in [("Alpha", "Shipped"), ("Beta", "Blocked"), ("Gamma", "Blocked")]:
        [hit] = user.recall(f"how is {heading} going?", k=1)
        assert (hit.item.section, hit.text) == (heading, entry)
        assert f"{heading}: {entry}" in user.context(heading).text


def test_other_cases_and_subfolders_are_read_and_the_rest_is_named(local, folder):
    folder["memory.md"] = "# Memory\n\n- Rows\n"
    folder["SOUL.md"] = "Be kind"
    folder["memory/todo.txt"] = "Buy rope"
    folder["memory/people/ada.md"] = "- Plays oboe\n"
    folder["memory/2025/2025-12-01.md"] = "- Sailed\n"
    synced = local.sync(folder)
    assert [(f.section, f.text) for f in local.facts()] == [(None, "Rows"), ("ada", "Plays oboe")]
    assert [(e.at.month, e.text) for e in local.logs()] == [(12, "Sailed")]
    assert [notice.file for notice in synced.skipped] == ["SOUL.md", "memory/todo.txt"]
    local.remember("Keeps bees")
    assert local.sync(folder).files == ("memory.md",)


def test_a_moved_daily_file_is_followed(local, folder):
    entry = local.log("Booked the movers")
    local.sync(folder)
    (folder.root / "memory/archive").mkdir()
    (folder.root / "memory/2026-07-15.md").rename(folder.root / "memory/archive/2026-07-15.md")
    synced = local.sync(folder)
    assert (synced.changed, synced.conflicts, synced.skipped) == (False, (), ())
    local.log("Packed")
    assert local.sync(folder).files == ("memory/archive/2026-07-15.md",)
    local.forget(entry.id)
    assert "movers" not in folder.text()


@pytest.mark.parametrize(
    "name",
    [
        "memory/2026-01-02.sync-conflict-20260103-101010-ABCDEFG.md",
        "memory/2026-01-02 (Ada's conflicted copy 2026-01-03).md",
        "memory/2026-01-02 2.md",
        "MEMORY.sync-conflict-20260103-101010-ABCDEFG.md",
    ],
)
def test_a_sync_tools_copy_is_left_out_with_a_notice(local, folder, name):
    folder["memory/2026-01-02.md"], folder[name] = "- Sailed\n", "- Rowed\n"
    for synced in local.sync(folder), local.sync(folder):
        assert [(n.file, "conflict" in n.message) for n in synced.skipped] == [(name, True)]
    assert (local.facts(), texts(local.logs())) == ([], ["Sailed"])


ASIDES = """\
---
name: first
---
---
tags:
  - second
---
- Rows %% since May %%
[ref]: https://example.com/a "A title"
%% a comment %%

%%
- Not a fact

## Nor a heading
%%
- Is 100%% sure

[Status]: done
"""


def test_definitions_comments_and_more_front_matter_are_no_facts(local, folder):
    folder["MEMORY.md"] = ASIDES
    local.sync(folder)
    assert texts(local.facts()) == ["Rows", "Is 100%% sure", "[Status]: done"]
    local.remember("Sails %% not a comment %%", replaces=local.facts()[0].id)
    local.sync(folder)
    assert folder["MEMORY.md"] == ASIDES.replace("Rows", "Sails &#37;% not a comment &#37;%")


def test_a_sync_with_nothing_changed_says_the_same(user, folder):
    folder["MEMORY.md"] = "- Rows\n- password: hunter2-x9Qv\n- [More](more.md)\n"
    first = user.sync(folder)
    assert user.sync(folder).skipped == first.skipped != ()
    folder["more.md"] = "- Sails\n"
    assert texts(user.sync(folder).changes) == ["Sails"]
    folder.edit("Rows", "Rown")
    assert texts(user.sync(folder).changes) == ["Rown"]
    user.remember("Keeps bees")
    assert user.sync(folder).files == ("MEMORY.md",)
