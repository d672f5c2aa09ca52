"""Getting to the right words in the browser: in shared scopes, long texts and long lists."""

import re

import pytest
from browsing import press
from playwright.sync_api import expect

pytestmark = pytest.mark.parametrize("target", ["sqlite"], indirect=True)


def search(page, query):
    page.get_by_label("Query").fill(query)
    press(page, "Search", page.get_by_role("search"))


@pytest.fixture
def rule(tab, url, memory):
    """A fact of the shared scope that the tab's key may read. There is another that it may not."""
    memory.shared("board").remember("Deploys need the board's consent")
    tab.goto(f"{url}/search?user=u-42")
    tab.get_by_label("API key").fill(memory.keys.create(read_shared=["team"])[1])
    fact = memory.shared("team").remember("Deploys are on Thursdays")
    press(tab, "Sign in")
    return fact


def test_search_and_prompt_include_the_shared_scopes_that_are_ticked(tab, memory, rule):
    search(tab, "deploys")
    expect(tab.get_by_text("Nothing found")).to_be_visible()
    expect(tab.get_by_role("group", name="With shared").locator("label")).to_have_text(["team"])
    tab.get_by_label("team").check()
    search(tab, "deploys")
    expect(tab.locator(".hits .summary")).to_contain_text(["shared: team"])
    press(tab, rule.text)
    expect(tab.locator("article .text")).to_have_text(rule.text)
    tab.go_back()
    press(tab, "See the prompt block")
    block = memory.user("u-42", shared=["team"]).preview("deploys").text
    assert tab.locator("pre").text_content() == block and rule.text in block


def test_a_recalled_shared_memory_opens_if_the_key_reads_it(tab, memory, rule):
    thread = memory.user("u-42", shared=["team", "board"]).thread("t")
    thread.add("user", "When are deploys?")
    thread.window(recall=500)
    for words, title in [("Thursdays", "Fact"), ("consent", "Not found")]:
        press(tab, "Threads")
        press(tab, "t")
        tab.get_by_text("Recalled 2 memories").click()
        press(tab, re.compile(words))
        expect(tab.get_by_role("heading", level=1)).to_have_text(title)
        tab.go_back()


def test_finding_a_shared_scope_offers_no_person_of_its_name(tab, url, rule):
    tab.goto(f"{url}/users?find=team")
    expect(tab.locator("main h2")).to_have_text("1 shared scope")
    expect(tab.get_by_text("Add a first fact")).to_have_count(0)


def test_the_prompt_says_when_the_window_caps_it(page, user):
    user.remember_many({"text": f"Box {n} holds {n * 7} old letters"} for n in range(120))
    press(page, "Prompt")
    page.get_by_label("For memories").fill("3000")
    for window, notes in [(4000, 1), (12000, 0)]:
        page.get_by_label("Window").fill(str(window))
        press(page, "Preview")
        expect(page.get_by_role("note")).to_have_count(notes)
        assert (
            page.locator("pre").text_content() == user.preview("", recall=3000, budget=window).text
        )


def test_what_is_cut_in_a_thread_can_be_shown_whole(page, user):
    thread = user.thread("t")
    thread.add("user", "And so on. " * 500 + "The end.")
    thread.add(
        "assistant", [{"type": "tool_use", "id": "1", "name": "run", "input": "x" * 5000 + "yz"}]
    )
    press(page, "Threads")
    press(page, "t")
    press(page, "Show all")
    expect(page.locator("article")).to_contain_text("The end.")
    page.go_back()
    page.get_by_text("Called run").click()
    press(page, "Show all", page.locator("details"))
    expect(page.get_by_text("xyz")).to_be_visible()


def test_a_long_item_shows_the_sentence_that_matches(page, url, user):
    chores = " ".join(f"Task {n} is to sweep room {n}." for n in range(90))
    fact, line = user.remember("Allergic to peanuts"), "Peanuts give me an allergic rash."
    user.documents.put("form", {"notes": f"{chores} {line} {chores}"})
    press(page, "Search")
    search(page, "which nuts make me ill?")
    expect(page.locator(".hits")).to_contain_text(line)
    press(page, "Show all")
    expect(page.locator("article > .text")).to_contain_text(f"{chores} {line}")
    page.goto(f"{url}/items/{fact.id}/forget?user=u-42")
    expect(page.locator(".offers")).to_contain_text(line)


def test_each_tool_result_names_its_call_and_says_if_it_failed(page, url, user):
    thread = user.thread("t")
    thread.add("user", "Weather?")
    calls = [
        {"type": "tool_use", "id": c, "name": "sky", "input": {"in": c}} for c in ("Oslo", "Rome")
    ]
    thread.add("assistant", calls)
    rome = {"type": "tool_result", "tool_use_id": "Rome", "content": "Timed out", "is_error": True}
    thread.add("user", [rome, {"type": "tool_result", "tool_use_id": "Oslo", "content": "Rain"}])
    page.goto(f"{url}/thread?user=u-42&name=t")
    expect(page.locator(".talk > li").last.locator("summary")).to_have_text(
        ['failed Result of sky { "in": "Rome" }', 'Result of sky { "in": "Oslo" }']
    )


def test_see_that_day_shows_the_entry_on_a_busy_day(page, url, user):
    entries = user.log_many({"text": f"e{n}", "at": "2026-07-01T09:00"} for n in range(70))
    for entry in entries[3], entries[-2]:
        page.goto(f"{url}/items/{entry.id}?user=u-42")
        press(page, "See that day")
        expect(page.locator("main [aria-current] .text")).to_have_text(entry.text)
        expect(page.locator("main [aria-current]")).to_be_in_viewport()


def test_show_more_goes_on_from_the_last_hit(page, user):
    user.remember_many({"text": f"Owns canoe {n}"} for n in range(30))
    press(page, "Search")
    search(page, "canoe")
    press(page, "Show more")
    expect(page.locator(".hits > li").nth(10)).to_be_in_viewport()


@pytest.mark.parametrize("width", [375, 800])
def test_the_api_reference_breaks_no_type_inside_a_word(tab, url, width):
    tab.set_viewport_size({"width": width, "height": 700})
    tab.goto(url.replace("/ui", "/docs"))
    lines = tab.locator("td a").evaluate_all("all => all.map(a => a.getClientRects().length)")
    assert max(lines) == 1
    assert tab.evaluate("document.documentElement.scrollWidth") == width
