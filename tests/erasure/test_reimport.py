"""What was forgotten stays out of imports and syncs, and nothing else does."""

import io
import json
import unicodedata

import pytest
from transfer.test_export import edited, exported

from wellkept.storage.stored import digest


def file(value):
    return io.StringIO(json.dumps(value))


def forget_facts(user):
    user.forget(*(fact.id for fact in user.facts()))


@pytest.mark.parametrize(
    ("forgotten", "other"),
    [
        ({"smoker": True}, {"diabetic": True}),
        ({"home": "New York"}, {"office": "New York"}),
        (["Yes"], {"vegan": "yes"}),
        (["Blood type is A+"], ["Blood type is A-"]),
        (["Prefers C++"], ["Prefers C#"]),
        (["Owes $50"], ["Owes €50"]),
        (["Takes 1.5 mg"], ["Takes 1/5 mg"]),
    ],
)
def test_keys_and_symbols_keep_facts_apart(user, forgotten, other):
    user.import_(file(forgotten))
    forget_facts(user)
    assert user.import_(file(other)).added == 1
    assert user.import_(file(forgotten)).forgotten == 1


@pytest.mark.parametrize(
    ("forgotten", "same"),
    [
        (["Zoë was in São Paulo."], [unicodedata.normalize("NFD", "Zoë was in São Paulo.")]),
        (["Prefers C++"], ["- prefers  c++."]),
        ({"home": "Lives in Porto"}, ["Lives in Porto"]),
        (["Lives in Porto"], {"home": "Lives in Porto"}),
        ({"smoker": True}, ["Smoker: true"]),
        ({"past": "Was treated for depression"}, {"health": "Was treated for depression"}),
    ],
)
def test_another_spelling_is_left_out(user, forgotten, same):
    user.import_(file(forgotten))
    forget_facts(user)
    assert user.import_(file(same)).forgotten == 1


def test_a_json_document_is_known_by_its_keys(memory, user):
    other = memory.user("other")
    for each in (user, other):
        each.documents.put("health", {"smoker": True})
    other.documents.put("more", {"diabetic": True})
    user.forget(user.documents.get("health").id)
    imported = user.import_(exported(other))
    assert (imported.added, imported.forgotten) == (1, 1)
    assert user.documents.get("more")


def test_a_forgotten_word_stays_in_longer_messages(user):
    user.forget(user.thread("a").add("user", "Yes").id)
    user.import_(file([{"role": "user", "content": "Yes. I row."}]), thread="b")
    assert [message.text for message in user.thread("b").messages()] == ["Yes. I row."]


def test_a_folder_that_is_linked_later_loses_only_what_was_forgotten(user, tmp_path):
    user.remember("Blood type is A+")
    user.remember("yes", key="Smoker")
    forget_facts(user)
    (main := tmp_path / "MEMORY.md").write_text(
        "- Blood type is A+.\n- Blood type is A-\n- **Smoker**: yes\n- **Vegan**: yes\n"
    )
    user.sync(tmp_path)
    assert main.read_text() == "- Blood type is A-\n- **Vegan**: yes\n"


def test_a_mark_of_format_2_bars_each_composition(user):
    header, scope, end = user.records()
    mark = {"type": "tombstone", "digest": str(digest("zoë has type a")), "at": "2026-01-01"}
    user.import_(edited([header | {"version": 2}, scope, mark, end]))
    spellings = [unicodedata.normalize(form, "Zoë has type A+") for form in ("NFC", "NFD")]
    assert user.import_(file(spellings)).forgotten == 2


def test_an_export_restores_what_was_said_anew(memory):
    user = memory.user("ada", "shop")
    user.forget(user.remember("Lives in Porto").id)
    user.remember("Lives in Porto")
    saved = exported(user)
    user.erase()
    assert user.import_(saved).added == 1


def test_marks_move_with_a_scope_that_holds_nothing_else(memory, user, open_memory, tmp_path):
    user.forget(user.remember("Lives in Porto").id)
    (new := open_memory(tmp_path / "new.db")).import_(exported(memory))
    assert new.user("u-42").import_(file(["Lives in Porto"])).forgotten == 1


def test_a_forgotten_entry_leaves_a_folder_that_is_linked_later(user, folder):
    folder[day := "memory/2026-07-15.md"] = "[2026-07-15 12:00] Ping\n\n[2026-07-15 13:00] Ping\n"
    user.forget(user.log("Ping").id)
    user.sync(folder)
    assert folder[day].split() == ["[2026-07-15", "13:00]", "Ping"]


TURNS = [
    {"role": "user", "content": "I have epilepsy.", "id": "1"},
    {"role": "user", "content": "Fix the build.", "id": "2"},
    {"role": "assistant", "content": "I have erased that.", "id": "3", "keep": False},
]


def test_only_erasing_the_whole_person_drops_the_marks(memory):
    project = memory.user("ada", "shop")
    project.forget(project.thread("t").merge(TURNS)[0].id)
    transcript = [turn | {"keep": True} for turn in TURNS]
    erased = project.erase()
    assert (bool(erased.marks_kept), erased.marks_dropped, memory.scopes()) == (True, 0, [])
    assert [each.text for each in project.thread("t").merge(transcript)] == ["Fix the build."]
    assert memory.erase("ada").marks_dropped == erased.marks_kept
    assert "ada" not in exported(memory).read()
    assert len(project.thread("t").merge(transcript)) == 3


def test_a_general_memory_that_stands_alone_is_the_whole_person(memory, user):
    other = memory.user("u-42", "shop")
    user.forget(user.remember("Keeps bees").id)
    other.log("Hello")
    assert user.erase().marks_kept
    other.erase()
    assert user.erase().marks_dropped
    assert "u-42" not in exported(memory).read()


def test_the_command_says_what_becomes_of_the_marks(cli, open_memory, path):
    project = open_memory(path).user("default", "shop")
    project.forget(project.remember("Keeps bees").id)
    assert "no import brings it back" in cli("forget", "--all", "--project", "shop", "-y").stdout
    assert "can bring it back" in cli("forget", "--all", "--everywhere", "-y").stdout
