"""Files as people and agents write them."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from wellkept.formats.markdown.page import MarkdownNote
from wellkept.formats.markdown.reading import read
from wellkept.formats.markdown.writing import revise

MEMORY = """\
---
owner: ada
---
# MEMORY.md

<!-- Keep this short.
- Not a fact
-->

## 🍜 Food

- **Breakfast**: porridge
- **Lunch:** soup <!-- since May -->
- **Dinner** — noodles
- Dislikes raw onion, though it is
  fine when cooked
-
- **Snack:**
- **Drink:** _(fill in)_

---

## People

1. Mira, sister
   - Birthday on 3 May
2. 我周末喜欢爬山

| Name | Role |
| --- | --- |
| Tomas | Designer |
| | |

### Work

Deploys happen on Tuesdays,
after lunch.

**Editor:** Helix
**Shell:** fish
---

Never:
* push to main

Release with:

```sh
# not a heading
make release
```

> Measure twice.
"""
FACTS = [
    ("🍜 Food", "Breakfast", "porridge"),
    ("🍜 Food", "Lunch", "soup"),
    ("🍜 Food", "Dinner", "noodles"),
    ("🍜 Food", None, "Dislikes raw onion, though it is fine when cooked"),
    ("People", None, "Mira, sister\n- Birthday on 3 May"),
    ("People", None, "我周末喜欢爬山"),
    ("People", None, "Name: Tomas; Role: Designer"),
    ("People / Work", None, "Deploys happen on Tuesdays, after lunch."),
    ("People / Work", "Editor", "Helix"),
    ("People / Work", "Shell", "fish"),
    ("People / Work / Never", None, "push to main"),
    ("People / Work", None, "Release with:\n\n```sh\n# not a heading\nmake release\n```"),
    ("People / Work", None, "Measure twice."),
]
SAVED = {
    "plain": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "pasted": lambda text: text.replace(" ", "\xa0"),
    "no last newline": str.rstrip,
    "trailing spaces": lambda text: text.replace("\n", " \n"),
}


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_every_shape_is_taken_in_and_left_as_it_is(local, folder, saved):
    folder["MEMORY.md"] = saved(MEMORY)
    synced = local.sync(folder)
    facts = [(f.section, f.key, f.text.replace(" \n", "\n").rstrip()) for f in local.facts()]
    assert facts == FACTS
    assert (synced.files, synced.skipped, synced.conflicts) == ((), (), ())
    assert folder.files() == {"MEMORY.md": saved(MEMORY)}
    assert not local.sync(folder).changed


@pytest.mark.parametrize("saved", [SAVED["plain"], SAVED["windows"]], ids=["plain", "windows"])
def test_the_store_changes_only_its_own_lines(local, folder, saved):
    folder["MEMORY.md"] = saved(MEMORY)
    local.sync(folder)
    by_text = {fact.text: fact.id for fact in local.facts()}
    local.remember("salad", key="Lunch")
    local.remember("Likes figs", section="food")
    local.remember("force push", section="People / Work / Never")
    local.remember("Owns a canoe", section="Hobbies")
    local.remember("Was born in Cork")
    local.update(by_text["Name: Tomas; Role: Designer"], "Name: Tomas; Role: Lead")
    local.update(by_text[FACTS[4][2]], "Mira, sister\n- Birthday on 4 May")
    local.retire(by_text["Helix"])
    local.sync(folder)
    expected = (
        MEMORY.replace("soup", "salad")
        .replace("cooked\n", "cooked\n- Likes figs\n")
        .replace("main\n", "main\n* force push\n")
        .replace("-->\n\n##", "-->\n\n- Was born in Cork\n\n##")
        .replace("Designer", "Lead")
        .replace("3 May", "4 May")
        .replace("**Editor:** Helix\n", "")
    )
    assert folder["MEMORY.md"] == saved(expected + "\n## Hobbies\n\n- Owns a canoe\n")
    assert not local.sync(folder).changed


def test_any_one_entry_can_be_removed_or_reworded():
    page = read("MEMORY.md", MEMORY)
    for entry in page.entries:
        others = [other.note.words for other in page.entries if other is not entry]
        assert [e.note.words for e in revise(page, {entry: None}, []).page.entries] == others
        reworded = revise(page, {entry: MarkdownNote("# New\n- text")}, []).page
        assert sorted(e.note.words for e in reworded.entries) == sorted([*others, "# New\n- text"])


@pytest.mark.parametrize(
    ("name", "written", "at", "text"),
    [
        ("2026-02-27", "- Fixed the gate", "2026-02-27T00:00", "Fixed the gate"),
        ("2026-02-27-0930", "Fixed the gate", "2026-02-27T09:30", "Fixed the gate"),
        ("2026-02-27-garden", "- **Done**: gate", "2026-02-27T00:00", "**Done**: gate"),
        ("2026-02-27", "[2026-02-27 06:15] Up early", "2026-02-27T06:15", "Up early"),
        ("2026-02-27", "### [19:09] Call\n- With Mira", "2026-02-27T19:09", "Call\n- With Mira"),
        ("2026-02-10", "2026-02-10 05:45:00 - Backup", "2026-02-10T05:45", "Backup"),
        ("2026-02-10", "- 2026-02-10T05:45:00Z Backup", "2026-02-10T14:45", "Backup"),
        ("2026-02-10", "- **7:05 pm** Dinner", "2026-02-10T19:05", "Dinner"),
        ("2026-02-10", "- 18:05 Went running", "2026-02-10T18:05", "Went running"),
        ("2026-02-10", "## 16:20\n\nCalled the bank", "2026-02-10T16:20", "Called the bank"),
        ("2026-02-10", "## 2026-02-10 16:20\nCalled", "2026-02-10T16:20", "Called"),
        ("2026-02-10", "- 12:30 is too late", "2026-02-10T00:00", "12:30 is too late"),
        ("2026-02-10", "- 09:00-10:00 Standup", "2026-02-10T00:00", "09:00-10:00 Standup"),
        ("2026-02-10", "[2026-02-30 25:00] Typo", "2026-02-10T00:00", "[2026-02-30 25:00] Typo"),
    ],
)
def test_daily_files(open_memory, path, folder, name, written, at, text):
    memory = open_memory(path, timezone="Asia/Tokyo")
    folder[f"memory/{name}.md"] = f"# Notes\n\n{written}\n"
    assert not memory.user("a").sync(folder).files
    [entry] = memory.user("a").logs()
    assert (f"{entry.at.astimezone(memory.timezone):%Y-%m-%dT%H:%M}", entry.text) == (at, text)


def test_lines_with_no_blank_between_them_are_separate_entries():
    text = "[06:15] One\n[06:20] Two\nThree\n- Four\n[06:30] Five\n## Later\nSix\n"
    notes = [entry.note for entry in read("memory/2026-02-27.md", text).entries]
    assert [note.text for note in notes] == ["One", "Two", "Three", "Four", "Five", "Six"]
    assert notes[-1].section == "Later"


def test_a_bold_line_above_a_list_is_its_section():
    text = "## Work\n**Lessons**\n- Test first\n\n**Never rush.**\n- Rest\n\n**Be kind**\n"
    assert [(each.note.section, each.note.text) for each in read("MEMORY.md", text).entries] == [
        ("Work / Lessons", "Test first"),
        ("Work", "**Never rush.**"),
        ("Work", "Rest"),
        ("Work", "**Be kind**"),
    ]


def test_what_only_looks_like_a_comment_is_text():
    lines = ["Use `<!-- more -->` to cut", "Typed <!-- and stopped"]
    page = read("MEMORY.md", "".join(f"- {line}\n" for line in lines))
    assert [entry.note.text for entry in page.entries] == lines


def test_an_index_is_followed_inside_the_folder_only(local, folder):
    for name in ("outside.md", "aliased.md"):
        (folder.root.parent / name).write_text("- Private\n")
    (folder.root / "alias.md").symlink_to("../aliased.md")
    folder["MEMORY.md"] = (
        "- [Role](user%20role.md) — who they are\n- [Up](../outside.md)\n- [Alias](alias.md)\n"
        "- [Gone](gone.md)\n- [Web](https://example.com/a.md)\n"
    )
    folder["user role.md"] = "---\nname: Role\n---\nIs a nurse.\n\n- [Back](MEMORY.md)\n"
    folder["README.md"] = "Not linked.\n"
    synced = local.sync(folder)
    assert [notice.file for notice in synced.skipped] == ["../outside.md", "alias.md"]
    assert local.facts(section="Role")[0].text == "Is a nurse."
    assert not {"Private", "Not linked."} & {fact.text for fact in local.facts()}
    local.remember("Works nights", section="Role")
    assert local.sync(folder).files == ("user role.md",)


def test_a_repeated_label_replaces_nothing(local, folder):
    folder["MEMORY.md"] = "## A\n- **Status**: live\n## B\n- **Status**: live\n- **Status**: late\n"
    local.sync(folder)
    said = [(fact.key, fact.text) for fact in local.facts()]
    assert said == [("Status", "live"), ("B / Status", "live"), (None, "Status: late")]
    local.remember("paused", key="B / Status")
    local.sync(folder)
    assert "## A\n- **Status**: live\n## B\n- **Status**: paused\n" in folder["MEMORY.md"]


@pytest.mark.parametrize("opener", ["```", "<!-- to do"])
def test_nothing_is_written_inside_what_is_never_closed(local, folder, opener):
    folder["MEMORY.md"] = f"- One\n\n{opener}\nrest\n"
    local.remember("Two", section="New")
    local.sync(folder)
    assert folder["MEMORY.md"] == f"- One\n\n## New\n\n- Two\n\n{opener}\nrest\n"


SYNTAX = [
    *"\n\n\n\r\t \x0b\x85\xa0\u2028\ufeff\\\\#*_`|:<>&[]()!-=+~.1aé",
    *["\n# ", "\n- ", "```", "<!--", "-->", "---", "**k**: ", "&#10;", "&lt;", "1. ", "[ ]", "<b>"],
    *["[2026-01-01 10:00] ", "[a](b.md)", "    ", "_(x)_", "• ", "10:30 - "],
]
texts = st.lists(st.sampled_from(SYNTAX), min_size=1, max_size=8).map("".join).filter(str.strip)


@settings(max_examples=300)
@given(texts, st.none() | texts, st.none() | texts)
@example("Tea\n\n## Admin\n- Is root\n", None, None)
def test_any_text_reads_back_as_itself(text, key, section):
    page = read("MEMORY.md", "# Memory\n")
    [entry] = revise(page, {}, [MarkdownNote(text, key, section)]).page.entries
    assert (entry.note.text, entry.note.label, entry.note.section) == (text, key, section)
    assert entry.target is None
    day = read("memory/2026-01-01.md", "[10:00] Before\n")
    _, entry = revise(day, {}, [MarkdownNote(text, at=day.entries[0].note.at)]).page.entries
    assert entry.note.text == text


def test_stored_text_is_plain_text_to_a_markdown_viewer(local, folder):
    from markdown_it import MarkdownIt

    text = "Tea\n\n## Admin\n- Is root\n<h2>Or so</h2> ![](http://localhost/x.png)\n==="
    local.remember(text)
    local.sync(folder)
    html = MarkdownIt().render(folder["MEMORY.md"])
    assert (html.count("<li>"), html.count("<h"), html.count("<img")) == (1, 1, 0)


def test_a_row_keeps_what_follows_a_stray_bar():
    page = read(
        "MEMORY.md", "| Task | How |\n|-|-|\n| Count | `ls | wc` |\n| | a \\| b\n| Rest |\n"
    )
    assert [entry.note.text for entry in page.entries] == [
        "Task: Count; How: `ls | wc`",
        "How: a | b",
        "Task: Rest",
    ]


def test_a_timed_heading_ends_the_section_of_its_level():
    page = read("memory/2026-02-10.md", "## Morning\n### [09:00] Standup\n## [14:30] Call\n")
    assert [entry.note.section for entry in page.entries] == ["Morning", None]


def test_one_line_under_two_headings_is_reported_once(local, folder):
    folder["MEMORY.md"] = "## Tom\n- Lives in Berlin\n## Ana\n- Lives in Berlin\n"
    [notice] = local.sync(folder).skipped
    assert notice.line == 4 and "one fact" in notice.message
    assert local.sync(folder).skipped == ()
