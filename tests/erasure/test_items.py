import io
import random

import pytest

from wellkept import Edit, InvalidInput, NotFound, Scope
from wellkept.core.erasure import applying, plan, resembling

pytestmark = pytest.mark.remote

DIABETES = "Has type 2 diabetes, diagnosed in March"
RESTATED = "I was diagnosed with type 2 diabetes in March."


class Broken:
    """The store's own embedder, out of order."""

    def __init__(self, name):
        self.name = name

    def embed(self, texts):
        raise RuntimeError("The embedder is down")


def test_forget_takes_every_version(user):
    old = user.remember("The codeword is marzipan", key="code")
    new = user.remember("The codeword is nougat", key="code")
    other = user.remember("Plays oboe")
    assert user.forget(new.id, dry_run=True).ids == (old.id, new.id)
    assert len(user.history(new.id)) == 2
    assert user.forget(new.id).ids == (old.id, new.id)
    assert [hit.id for hit in user.recall("codeword")] == [other.id]
    with pytest.raises(NotFound):
        user.get(old.id)


def test_forget_takes_a_retired_copy_of_the_same_words(user):
    first = user.retire(user.remember("Smokes").id)
    assert first.id in user.forget(user.remember("Smokes").id).ids


def test_forgotten_text_is_in_no_byte_while_the_store_is_open(open_memory, path, stored_bytes):
    user, bystander = open_memory(path).user("a"), open_memory(path).user("a")
    fact = user.remember("typo marzipam", key="marzikey", tags=["marzitag"], metadata={"marzi": 1})
    user.update(fact.id, "The codeword is marzipan. " * 500)
    assert bystander.recall("codeword")
    assert b"marzipan" in stored_bytes()
    user.forget(fact.id)
    assert b"marzi" not in stored_bytes()
    assert bystander.recall("codeword") == []


def test_erase_leaves_no_byte_after_rows_have_moved_between_pages(open_memory, path, stored_bytes):
    memory, rng = open_memory(path), random.Random(1)
    leaving, staying = memory.user("quince-user"), memory.user("b")
    leaving.thread("quince-thread").add("user", "quince message")
    facts = []
    for n in range(100):
        facts.append(leaving.remember(f"quince {n}"))
        staying.log(f"plum {n}")
        leaving.update(rng.choice(facts).id, metadata={"quince": "." * rng.randrange(1500)})
    assert len(leaving.erase().items) == 101
    assert b"quince" not in stored_bytes()
    assert len(staying.logs()) == 100


def test_a_copy_goes_and_a_restatement_is_offered(user):
    fact, entry = user.remember(DIABETES), user.log(f"{DIABETES.lower()}.")
    said = user.thread("t").add("user", f"{RESTATED} Call Bo.")
    user.thread("t").add("user", "The trains run late in March.")
    planned = user.forget(fact.id, dry_run=True)
    assert (planned.ids, planned.edited) == ((fact.id, entry.id), ())
    assert planned.resembling[0].id == said.id

    done = user.forget(fact.id, also=[said.id])
    assert Edit(said.id, "message", "t", said.text, "Call Bo.") in done.edits
    assert (user.logs(), user.get(said.id).text) == ([], "Call Bo.")
    assert said.id not in [hit.id for hit in done.resembling]


def test_what_is_picked_goes_whole_if_no_sentence_stands_out(user):
    fact, other = user.remember(DIABETES), user.remember("Takes metformin")
    said = user.thread("t").add("user", "Call Bo. Buy stamps.")
    assert user.forget(fact.id, also=[other.id, said.id]).ids == (fact.id, other.id, said.id)


def test_an_edit_can_be_left_out(user):
    fact, entry = user.remember(DIABETES), user.log(DIABETES)
    kept, cut = (user.thread(name).add("user", f"Hi. {DIABETES}.") for name in "ab")
    assert {edit.id for edit in user.forget(fact.id, dry_run=True).edits} == {
        entry.id,
        kept.id,
        cut.id,
    }
    done = user.forget(fact.id, keep=[kept.id, entry.id])
    assert done.edits == (Edit(cut.id, "message", "b", cut.text, "Hi."),)
    assert (user.get(kept.id), user.logs()) == (kept, [entry])
    assert {hit.id for hit in done.resembling} == {kept.id, entry.id}


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("A. b is here. Plays the oboe! Call Bo.", "A. b is here. Call Bo."),
        ("Notes:\n- PLAYS  the oboe\n- Call Bo", "Notes:\n- Call Bo"),
        ("1. Call Bo\r\n2. **Plays the oboe.**\r\n3. Rest", "1. Call Bo\r\n3. Rest"),
        ("Call Bo.\n\n“Plays the oboe.”", "Call Bo."),
        ("Bo plays the oboe.", "Bo plays the oboe."),
        ("Plays the oboe badly.", "Plays the oboe badly."),
    ],
)
def test_every_kind_of_item_loses_a_sentence_that_repeats_it(user, text, left):
    holders = [user.remember(text), user.log(text), user.thread("t").add("user", text)]
    holders.append(user.documents.put("notes.md", text))
    user.forget(user.remember("Plays the oboe").id)
    assert [user.get(each.id).text for each in holders] == [left] * 4
    assert user.documents.get("notes.md").value == left


def test_the_same_words_under_another_key_or_on_another_day_are_only_offered(user, clock):
    born, home = user.remember("Porto", key="born"), user.remember("Porto", key="home")
    assert [hit.id for hit in user.forget(home.id).resembling] == [born.id]
    monday = user.log("Took the pills")
    clock.advance(days=1)
    tuesday, again = user.log("Took the pills"), user.log("Took the pills.")
    report = user.forget(tuesday.id)
    assert (report.ids, report.resembling[0].id) == ((tuesday.id, again.id), monday.id)


def test_several_ids_are_all_or_none(user):
    first, second = user.remember("Plays oboe"), user.log("Bought a canoe")
    said = user.thread("t").add("user", "Plays oboe. Hi. Bought a canoe.")
    with pytest.raises(NotFound):
        user.forget(first.id, said.id + 1)
    report = user.forget(first.id, second.id, first.id)
    assert (report.ids, [edit.after for edit in report.edits]) == ((first.id, second.id), ["Hi."])


@pytest.mark.parametrize("wrong", [None, 0, "false"])
@pytest.mark.local
def test_a_dry_run_flag_that_is_no_boolean_erases_nothing(memory, user, wrong):
    fact = user.remember("Plays oboe")
    for erase, given in ((user.erase, ()), (user.forget, [fact.id]), (memory.erase, ["u-42"])):
        with pytest.raises(InvalidInput, match="dry_run"):
            erase(*given, dry_run=wrong)
    assert user.facts() == [fact]


def test_choices_that_make_no_sense_erase_nothing(user):
    fact = user.remember("Plays oboe")
    for choice in ({"keep": [fact.id]}, {"keep": 7}, {"also": "12"}, {"also": [None]}):
        with pytest.raises(InvalidInput):
            user.forget(fact.id, **choice)
    with pytest.raises(NotFound):
        user.forget(fact.id, keep=[fact.id + 1])
    assert user.facts() == [fact]


@pytest.mark.parametrize("same_name", [True, False])
def test_erasing_needs_no_embedder(open_memory, target, memory, user, embedder, same_name):
    fact, thread = user.remember(DIABETES), user.thread("t")
    said = thread.add("user", f"{DIABETES}. The plumber comes on Tuesday.")
    restated = thread.add("user", "My blood sugar disease was found this spring.")
    broken = open_memory(target, embedder=Broken(embedder.name if same_name else "another"))
    report = broken.user("u-42").forget(fact.id)
    assert [hit.id for hit in report.resembling] == [restated.id]
    [hit] = user.recall("plumber", kinds=["message"], k=1)
    assert (hit.id, hit.text, user.facts()) == (said.id, "The plumber comes on Tuesday.", [])
    assert memory.embed_pending() == 1


def test_a_restatement_is_offered_however_long_ago_it_was_said(user, monkeypatch):
    monkeypatch.setattr(resembling, "NEARBY", 0)
    said = user.thread("t").add("user", RESTATED)
    assert [hit.id for hit in user.forget(user.remember(DIABETES).id).resembling] == [said.id]


def test_a_copy_is_found_in_an_item_too_long_for_the_index(user):
    lines = "\n".join(f"Line {n}" for n in range(1_100))
    said = user.thread("t").add("system", f"{lines}\n{DIABETES}")
    user.forget(user.remember(DIABETES).id)
    assert user.get(said.id).content == lines


@pytest.mark.parametrize("times", [1, 100])
def test_what_is_written_while_it_plans_is_erased_too(user, monkeypatch, times):
    """The plan holds no lock, or these writes would wait for ever."""
    fact, original, written = user.remember(DIABETES), plan.make, []

    def make(tx, *arguments):
        made = original(tx, *arguments)
        if len(written) < min(times, applying.ATTEMPTS):
            written.append(user.thread(f"t{len(written)}").add("user", f"{DIABETES}. Hi."))
        return made

    monkeypatch.setattr(plan, "make", make)
    user.forget(fact.id)
    assert {user.get(each.id).text for each in written} == {"Hi."}


@pytest.mark.local
def test_one_call_exports_and_one_erases_a_user_everywhere(memory, open_memory, tmp_path):
    places = [Scope("ada", "blog", "test"), Scope("ada", "shop", "default")]
    for scope in [*places, Scope("bo", "shop")]:
        memory.user(scope.user, scope.project, scope.environment).remember("Plays oboe")
    assert memory.scopes(user="ada") == places
    file = io.BytesIO()
    assert memory.export(file, user="ada") == 2
    copy = open_memory(tmp_path / "copy.db")
    copy.import_(io.BytesIO(file.getvalue()))
    assert copy.scopes() == places

    assert list(memory.erase("ada", dry_run=True).scopes) == memory.scopes(user="ada") == places
    assert len(memory.erase("ada").items) == 2
    assert memory.scopes() == [Scope("bo", "shop")]


def test_a_copy_leaves_values_and_metadata_under_any_name(user):
    holder = {"id": DIABETES, "notes": [DIABETES, "Plays oboe"], "count": 2}
    entry, said = (
        user.log("Saw Bo", metadata=holder),
        user.thread("t").add("user", "Hi", metadata=holder),
    )
    user.documents.put("profile", holder)
    user.forget(user.remember(DIABETES).id)
    left = {"id": "[forgotten]", "notes": ["[forgotten]", "Plays oboe"], "count": 2}
    assert user.get(entry.id).metadata == user.get(said.id).metadata == left
    assert user.documents.get("profile").value == left
    assert "diabetes" not in user.documents.get("profile").text


def test_it_reads_no_thread_that_holds_only_a_part_of_the_statement(user, monkeypatch):
    for n in range(3):
        user.thread(f"t{n}").add("user", f"The nightly backup passed. Run {n}.")
    fact, read = user.remember("The nightly backup passed. Run 1."), []
    monkeypatch.setattr(
        plan, "_clean_thread", lambda tx, _, thread, start: read.append(thread.name)
    )
    user.forget(fact.id, dry_run=True)
    assert read == ["t1"]
