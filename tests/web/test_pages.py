import logging
import re

import pytest

from wellkept import StoreUnavailable, User

on_sqlite = pytest.mark.parametrize("target", ["sqlite"], indirect=True)


def walk(visitor, page, label, pattern):
    """All that matches on a page and on those after it."""
    found = []
    while page:
        found += re.findall(pattern, page.text)
        page = visitor.follow(page, label)
    return found


def test_paging_shows_everything_once(visitor, user):
    sections = ["b", None, "A", "c"]
    kept = user.remember_many({"text": f"f{n}", "section": sections[n % 4]} for n in range(112))
    user.log_many({"text": f"e{n}"} for n in range(60))
    user.thread("a/../b?").extend({"role": "user", "content": f"m{n}"} for n in range(60))

    by_section = [f"f{n}" for first in (2, 0, 3, 1) for n in range(first, 112, 4)]
    assert walk(visitor, visitor.read("/facts"), "Next", r">(f\d+)<") == by_section
    unsectioned = visitor.follow(visitor.read("/facts"), "No section")
    assert walk(visitor, unsectioned, "Next", r">(f\d+)<") == by_section[-28:]
    log = walk(visitor, visitor.read("/log"), "Older", r">(e\d+)<")
    assert log == [f"e{n}" for n in reversed(range(60))]
    talk = walk(visitor, visitor.read("/thread", name="a/../b?"), "Later", r">(m\d+)</p>")
    assert talk == [f"m{n}" for n in range(60)]
    user.prune(max_facts=0)
    retired = walk(visitor, visitor.read("/facts/retired"), "Next", r">(f\d+)<")
    assert retired == [fact.text for fact in kept]


@on_sqlite
def test_a_plan_and_the_reason_for_an_end_are_shown_as_such(visitor, user):
    porto = user.remember("Lives in Porto", key="home")
    oslo = user.remember("Lives in Oslo", key="home", at="2026-09-01", reason="A <b>job</b>")
    now, _, later = visitor.read("/facts").text.partition("Yet to begin")
    assert ("Porto" in now, "Oslo" in now, "Oslo" in later) == (True, False, True)
    for fact in porto, oslo:
        page = visitor.read(f"/items/{fact.id}").text
        assert re.findall(r">(current|upcoming|replaced|retired)<", page)[:3] == [
            "current" if fact is porto else "upcoming",
            "upcoming",
            "current",
        ]
        assert "A &lt;b&gt;job" in page and "Restore" not in page


@on_sqlite
def test_sections_past_the_first_row_fold_away(visitor, user):
    user.remember_many({"text": f"f{n}", "section": f"s{n:02}"} for n in range(14))
    page = visitor.follow(visitor.read("/facts"), "s13")
    assert "2 more sections" in page.text and "<details open>" in page.text
    assert re.findall(r">(f\d+)<", page.text) == ["f13"]


@on_sqlite
def test_users_and_threads_are_paged(visitor, memory, user):
    names = [f"n{n:02}" for n in range(55)]
    for name in names:
        memory.user(name).documents.put("note", "", text="")
        user.thread(name).add("system", "Hello")
    assert walk(visitor, visitor.get("/users"), "Next", r"<b>(n\d+)<") == names
    assert walk(visitor, visitor.get("/users?find=N5"), "Next", r"<b>(n\d+)<") == names[50:]
    assert walk(visitor, visitor.read("/threads"), "Older", r"<b>(n\d+)<") == names[::-1]


@on_sqlite
def test_days_are_the_stores(open_memory, target, visitor):
    in_tokyo = open_memory(target, timezone="Asia/Tokyo")
    in_tokyo.user("u-42").log("Ran the backup", at="2026-06-30T20:00Z")
    visitor = type(visitor)(in_tokyo)
    page = visitor.read("/log", day="2026-07-01").text
    assert "Wednesday <small>1 Jul 2026" in page and ">05:00<" in page
    assert "Nothing on or before that day" in visitor.read("/log", day="2026-06-30").text


@on_sqlite
def test_an_edit_leaves_alone_what_was_not_touched(visitor, user):
    fact = user.remember(" Two\r\nlines\n", tags=["a, b"], importance=1 / 3, metadata={"n": 1})
    path = f"/items/{fact.id}/edit"
    fields = visitor.fields(visitor.read(path))
    visitor.submit(path, **fields | {"text": " Two\r\nlines\r\n", "section": "New"})
    saved = user.get(fact.id)
    assert (saved.text, saved.tags, saved.importance) == (fact.text, fact.tags, 1 / 3)
    assert (saved.section, saved.metadata) == ("New", {"n": 1})


@on_sqlite
def test_a_new_version_drops_what_was_taken_off(visitor, user):
    old = user.remember("Lives in Lisbon", key="home", section="About", pinned=True)
    path = f"/items/{old.id}/edit"
    edits = {"text": "Lives in Porto", "section": "", "pinned": ""}
    visitor.submit(path, **visitor.fields(visitor.read(path)) | edits)
    was, now = user.history(old.id)
    assert (was.text, now.text) == (old.text, "Lives in Porto")
    assert (now.key, now.section, now.pinned) == ("home", None, False)


@on_sqlite
def test_an_edit_does_not_silently_undo_anothers(visitor, user):
    fact = user.remember("Owns a canoe")
    path = f"/items/{fact.id}/edit"
    opened, edit = visitor.read(path), {"text": "Owns two canoes", "how": "correct"}
    user.update(fact.id, "Owns a kayak")
    warning = visitor.submit(path, **visitor.fields(opened) | edit)
    assert warning.status_code == 409
    assert "Owns a kayak" in warning.text and "Owns two canoes" in warning.text
    visitor.submit(path, **visitor.fields(warning) | edit)
    assert user.get(fact.id).text == "Owns two canoes"


@on_sqlite
def test_forget_takes_only_what_was_previewed(visitor, user):
    old = user.remember("Lives in Lisbon", key="home")
    path = f"/items/{old.id}/forget"
    seen = visitor.field(visitor.read(path), "seen")
    user.remember("Lives in Porto", key="home")
    again = visitor.submit(path, seen=seen)
    assert again.status_code == 409 and "Lives in Porto" in again.text
    assert len(user.history(old.id)) == 2
    assert "Erased 2 items" in visitor.submit(path, seen=visitor.field(again, "seen")).text
    assert user.facts() == []


@on_sqlite
def test_the_preview_names_the_messages_that_lose_a_part(visitor, user):
    fact = user.remember("The codeword is marzipan")
    said = user.thread("talk").add("assistant", "Hello. The codeword is marzipan. Goodbye.")
    assert f'at={said.id}"' in visitor.read(f"/items/{fact.id}/forget").text


@on_sqlite
def test_a_secret_is_stored_only_when_confirmed(visitor, user):
    text = "The database is postgres://admin:Zq81xPl0vv@db.internal/shop"
    for path in ("/facts/new", "/log"):
        refused = visitor.submit(path, text=text)
        assert refused.status_code == 422 and 'name="allow_secrets"' in refused.text
        assert text in refused.text and "or tick the box below" in refused.text
        assert visitor.submit(path, text=text, allow_secrets="yes").status_code == 200
    assert [item.text for item in user.facts() + user.logs()] == [text, text]


@on_sqlite
def test_what_was_typed_outlives_an_outage_and_a_revoked_key(visitor, memory, monkeypatch):
    def unavailable(*arguments, **options):
        raise StoreUnavailable("db.internal is restarting.")

    for failing in [(User, "remember"), (type(memory.keys), "verify")]:
        with monkeypatch.context() as patch:
            patch.setattr(*failing, unavailable)
            answer = visitor.submit("/facts/new", text="A long thought")
        assert answer.status_code == 503 and "A long thought</textarea>" in answer.text
        assert "db.internal" not in answer.text
    memory.keys.revoke(memory.keys.list()[0].id)
    assert "A long thought</textarea>" in visitor.submit("/facts/new", text="A long thought").text


def test_bad_input_is_explained(visitor, user):
    fact, entry = user.remember("Owns a canoe"), user.log("Paddled")
    for answer, status, words in [
        (visitor.read("/items/x"), 422, "is not a whole number"),
        (visitor.read("/items/" + "9" * 5000), 422, "is not a whole number"),
        (visitor.read("/facts", page="-1"), 422, "“-1” is not a whole number"),
        (visitor.read("/facts", page="9" * 18), 200, "list ends before"),
        (visitor.read("/facts", user="a\0b"), 422, "NUL"),
        (visitor.read("/facts", done="retired", about="inf"), 200, "Owns a canoe"),
        (visitor.read("/log", day="soon"), 422, "The day is"),
        (visitor.read("/items/999"), 404, "It may have been forgotten"),
        (visitor.submit(f"/items/{entry.id}/retire"), 422, "That is a log"),
        (visitor.submit("/search", query="boat", as_of="then"), 422, "“As of” is"),
        (visitor.submit("/prompt", budget="9" * 18), 422, "A number of tokens must be"),
        (visitor.read("/review", days="9" * 18), 200, "Nothing to review"),
        (visitor.read("/nowhere"), 404, "no page at this address"),
        (visitor.read(f"/items/{entry.id}/edit"), 404, "only facts can be edited"),
        (visitor.submit("/search", query="boat", as_of="then"), 422, 'value="boat"'),
        (visitor.submit("/search", query="boat", kinds="dream"), 422, "kinds must be"),
        (visitor.submit("/prompt", query="boat", budget="lots"), 422, "boat</textarea>"),
        (visitor.submit("/prompt", budget="0"), 200, "Nothing fits"),
        (visitor.submit("/facts/new", text="Rows", importance="nan"), 422, "Rows</textarea>"),
        (visitor.submit("/facts/new", text="x" * 100_001), 422, "the limit is 100,000"),
        (visitor.submit("/facts/new", text="x" * 2_000_000), 413, "Too Large"),
        (visitor.submit(f"/review/{fact.id}", verdict="merge"), 422, "Choose to keep"),
    ]:
        assert (answer.status_code, words in answer.text) == (status, True), answer.url


@on_sqlite
def test_a_form_leads_back_only_to_our_pages(visitor, user):
    path = f"/items/{user.remember('Owns a canoe').id}/pin"
    visitor.follow_redirects = False
    assert visitor.submit(path, back="/ui/log").headers["location"] == "/ui/log?done=unpinned"
    for back in ("https://example.invalid/ui/", "//example.invalid", "/ui/\r\nX: y"):
        assert visitor.submit(path, back=back).headers["location"].startswith("/ui/items/")


@on_sqlite
def test_no_words_reach_an_address_or_a_log(visitor, user, caplog, monkeypatch):
    caplog.set_level(logging.INFO)  # at which the client logs each address too
    visitor.submit("/facts/new", text="Likes marzipan", section="Marzipan")
    user.remember("Owns a canoe")
    assert "Owns a canoe" not in visitor.follow(visitor.read("/facts"), "Marzipan").text
    for query in ("marzipan", "marzipan " * 500):
        for path in ("/search", "/prompt"):
            assert "Likes marzipan" in visitor.submit(path, query=query).text
    monkeypatch.setattr(User, "sections", lambda user: int(user.facts()[0].text))
    assert visitor.read("/facts").status_code == 500
    assert "ValueError" in caplog.text and "/ui/search" in caplog.text
    assert "marzipan" not in caplog.text.lower()


@on_sqlite
def test_the_cookie_is_kept_from_scripts_and_plain_http(visitor, memory):
    answer = visitor.post(
        "/sign-in",
        data={"key": f" {memory.keys.create()[1]}\n"},
        headers={"Origin": "https://testserver"},
        follow_redirects=False,
    )
    flags = set(answer.headers.get_list("set-cookie")[0].split("; ")[1:])
    assert flags == {"HttpOnly", "Path=/ui", "SameSite=lax", "Secure"}


def test_text_in_other_languages_is_pointed_out_once_to_whoever_sees_every_user(user, sign_in):
    for text in ("Vive en una granja", "Tiene alergia al sésamo", "Trabaja de noche en el puerto"):
        user.remember(text)
    command, operator = "wellkept reindex --embedder multilingual", sign_in()
    assert command not in sign_in(user="u-42").read("/profile").text
    assert [command in operator.read("/profile").text for _ in range(2)] == [True, False]
