"""Forgetting, deleting, exporting and erasing, in the browser and on every kind of store."""

import json
from functools import partial

import pytest
from browsing import press
from playwright.sync_api import expect


@pytest.fixture(params=["sqlite", "encrypted", "postgres"])
def target(request):
    return str(request.getfixturevalue("postgres_url" if request.param == "postgres" else "path"))


@pytest.fixture
def open_memory(open_memory, request):
    is_encrypted = request.node.callspec.params["target"] == "encrypted"
    return partial(open_memory, encryption_key="a long key") if is_encrypted else open_memory


class Summariser:
    def complete(self, system, prompt, schema):
        return "They have type 2 diabetes." if "diabetes" in prompt else "Small talk."


def tick(page, words):
    return page.get_by_role("listitem").filter(has_text=words).get_by_label("Erase")


def open_forget(page, url, item):
    page.goto(f"{url}/items/{item.id}?user=u-42")
    press(page, "Forget…")


def test_the_preview_marks_each_edit_and_takes_choices(page, url, user):
    fact, thread = user.remember("Has type 2 diabetes"), user.thread("t")
    kept = thread.add("user", "<b>Hi</b>. Has type 2 diabetes.")
    thread.add("user", "My diabetes is type 2. Buy stamps.")
    open_forget(page, url, fact)
    expect(page.get_by_role("heading", name="In the thread t")).to_be_visible()
    expect(page.locator("del")).to_have_text(["Has type 2 diabetes."])

    tick(page, "<b>Hi</b>").uncheck()
    tick(page, "Buy stamps").check()
    press(page, "Show the result")
    expect(page.locator("del")).to_have_text(["My diabetes is type 2."])
    assert user.facts() == [fact]
    press(page, "Erase for good")
    assert [message.text for message in thread.messages()] == [kept.text, "Buy stamps."]
    expect(page.locator("main .text")).to_have_text(["Buy stamps.", kept.text])  # left, and stayed


def test_a_tick_takes_a_line_of_a_long_text_or_warns_that_it_takes_all(page, url, user):
    fact, line = user.remember("Has type 2 diabetes"), "My diabetes is type 2."
    chores = "Buy stamps and call the plumber. " * 20
    notes = user.documents.put("notes.md", f"{chores}\n{line}\nWater the beans.")
    entry = user.log(f"Ran five miles. {line}")
    user.documents.put("form", {"condition": "diabetes, type 2", "town": "Ghent"})
    open_forget(page, url, fact)
    for words in ("notes.md", "Ran five miles"):
        row = page.get_by_role("listitem").filter(has_text=words)
        expect(row.locator("mark")).to_have_text([line])
        row.get_by_label("Erase").check()
    expect(page.get_by_role("listitem").filter(has_text="Ghent")).to_contain_text(
        "the whole document"
    )
    press(page, "Erase for good")
    assert user.get(notes.id).value == f"{chores}\nWater the beans."
    assert user.get(entry.id).text == "Ran five miles."
    expect(page.locator("h2:text('What went') + ul > li")).to_have_text(
        ["1 version of a fact", "A part of 2 other items"]
    )


def test_a_tick_that_takes_more_than_it_marked_asks_again(page, url, user):
    fact = user.remember("Has type 2 diabetes")
    notes = user.documents.put("notes.md", "My diabetes is type 2. Water the beans.")
    open_forget(page, url, fact)
    tick(page, "notes.md").check()
    user.documents.put("notes.md", f"{notes.text} Type 2 diabetes runs in the family.")
    press(page, "Erase for good")
    expect(page.get_by_role("alert")).to_contain_text("nothing was erased")
    assert user.facts() == [fact]


def test_a_promoted_fact_goes_from_its_source_a_summary_and_a_folder(
    page, url, user, open_memory, target, tmp_path
):
    thread = user.thread("t")
    thread.add("user", "Good morning. Please remember that I have type 2 diabetes.")
    [fact] = thread.promote().facts
    thread.extend({"role": r, "content": "More talk. " * 30} for r in ["assistant", "user"] * 9)
    summarising = open_memory(target, model=Summariser()).user("u-42").thread("t")
    assert "diabetes" in summarising.window(budget=600).summary
    (folder := tmp_path / "notes").mkdir()
    user.sync(folder)
    assert "diabetes" in (folder / "MEMORY.md").read_text()

    page.goto(f"{url}/items/{fact.id}?user=u-42")
    expect(page.locator("main a[href*='/thread?']").first).to_contain_text("Good morning")
    press(page, "Forget…")
    for named in ("summary", "MEMORY.md"):
        expect(page.locator("main")).to_contain_text(named)
    assert str(folder) not in page.content()
    press(page, "Erase for good")
    left = page.content() + json.dumps([*user.records()]) + (folder / "MEMORY.md").read_text()
    assert "diabetes" not in left
    assert thread.messages()[0].text == "Good morning."


def test_forgetting_a_threads_last_message_unlists_it(page, url, user):
    open_forget(page, url, user.thread("my divorce").add("user", "Hello"))
    with page.expect_navigation():
        page.locator("button.danger").click()
    press(page, "Done")
    expect(page.locator("main")).not_to_contain_text("my divorce")


def test_a_thread_is_deleted_only_as_it_was_shown(page, url, user):
    thread = user.thread("a/b")
    thread.add("user", "Hello")
    press(page, "Threads")
    press(page, "a/b")
    press(page, "Delete…")
    thread.add("user", "One more thing")
    press(page, "Delete 1 message")
    expect(page.get_by_role("alert")).to_contain_text("changed")
    assert len(thread.messages()) == 2
    press(page, "Delete 2 messages")
    assert user.threads() == []


def test_a_user_is_exported_and_erased(page, url, memory, user):
    user.remember("Owns a canoe")
    other = memory.user("other").remember("Plays oboe")
    page.goto(f"{url}/data?user=u-42")
    with page.expect_download() as download:
        page.get_by_text("Download the export").click()
    assert [*map(json.loads, download.value.path().read_text().splitlines())] == [*user.records()]

    press(page, "Erase everything…")
    user.log("Came in meanwhile")
    press(page, "Erase 1 item")
    expect(page.get_by_role("alert")).to_contain_text("nothing was erased")
    press(page, "Erase 2 items")
    assert [scope.user for scope in memory.scopes()] == ["other"]
    assert memory.user("other").facts() == [other]


@pytest.mark.parametrize("any_project", [True, False])
def test_the_persons_other_projects_lose_it_if_the_key_reaches_them(
    tab, url, user, memory, any_project
):
    fact, shop = user.remember("Has type 2 diabetes"), memory.user("u-42", "shop")
    theirs = memory.user("u-7", "shop").remember(fact.text)
    told = shop.thread("t").add("user", "Has type 2 diabetes. Buy stamps.")
    tab.goto(f"{url}/facts?user=u-42")
    tab.get_by_label("API key").fill(memory.keys.create(any_project=any_project)[1])
    press(tab, "Sign in")
    open_forget(tab, url, fact)
    expect(tab.locator("a[href*='project=shop']")).to_have_count(int(any_project))
    press(tab, "Erase for good" if any_project else "Erase 1 item")
    assert shop.get(told.id).text == ("Buy stamps." if any_project else told.text)
    assert memory.user("u-7", "shop").facts() == [theirs]
