"""Changes made from a page that is out of date, or that do more than was asked. In the browser."""

import pytest
from browsing import press
from playwright.sync_api import expect

on_sqlite = pytest.mark.parametrize("target", ["sqlite"], indirect=True)
PHONE = {"width": 375, "height": 667}


def texts(facts):
    return [fact.text for fact in facts]


def edit(page, url, fact, text):
    page.goto(f"{url}/items/{fact.id}/edit?user=u-42")
    page.locator("textarea").fill(text)


def test_an_edit_of_a_fact_that_was_replaced_changes_nothing(page, url, user):
    ghent = user.remember("Lives in Ghent")
    edit(page, url, ghent, "Lives in Oslo")
    user.remember("Lives in Turin", replaces=ghent.id)
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was done")
    for shown in ("Lives in Turin", "Lives in Oslo"):
        assert shown in page.content()
    assert texts(user.history(ghent.id)) == ["Lives in Ghent", "Lives in Turin"]


@on_sqlite
def test_retiring_from_an_old_list_changes_nothing(page, user):
    ghent = user.remember("Lives in Ghent")
    page.reload()
    turin = user.remember("Lives in Turin", replaces=ghent.id)
    press(page, "Retire")
    expect(page.locator("main")).to_contain_text("Lives in Turin")
    expect(page.get_by_role("button", name="Undo")).to_have_count(0)
    assert user.facts() == [turin]


@on_sqlite
def test_a_pair_that_was_rewritten_is_not_merged(page, user):
    _, second = (user.remember(text) for text in ("Speaks fluent German", "Is fluent in German"))
    press(page, "Review")
    user.update(second.id, "Has a severe nut allergy")
    press(page, "Merge into this")
    expect(page.locator("main")).to_contain_text("Has a severe nut allergy")
    assert texts(user.facts()) == ["Speaks fluent German", "Has a severe nut allergy"]


@on_sqlite
def test_saving_again_keeps_what_was_set_elsewhere(page, url, user):
    fact = user.remember("Owns a canoe")
    edit(page, url, fact, "Owns a red canoe")
    user.update(fact.id, pinned=True, section="Boats", tags=["water"])
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("nothing was saved")
    press(page, "Save")
    [now] = user.facts()
    assert (now.text, now.pinned, now.section) == ("Owns a red canoe", True, "Boats")
    assert now.tags == ("water",)


@on_sqlite
def test_a_key_in_use_asks_first_and_can_be_undone(page, user):
    ghent = user.remember("Lives in Ghent", key="home")
    press(page, "Add a fact")
    page.get_by_label("Text").fill("Lives in Turin")
    page.get_by_label("Key").fill("home")
    press(page, "Save")
    expect(page.get_by_role("heading", name="This fact would end")).to_be_visible()
    assert user.facts() == [ghent]
    press(page, "Go ahead")
    assert texts(user.history(ghent.id)) == ["Lives in Ghent", "Lives in Turin"]


@on_sqlite
@pytest.mark.parametrize("decision", ["Merge into this", "Only this is true", "Keep both"])
def test_each_decision_in_review_can_be_undone(page, user, decision):
    before = texts(map(user.remember, ("Speaks fluent German", "Is fluent in German")))
    press(page, "Review")
    press(page, decision)
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    press(page, "Undo")
    expect(page.locator(".pair .text")).to_have_text(before)
    assert texts(user.facts()) == before


@on_sqlite
def test_review_keeps_the_readers_place_and_counts_what_is_left(page, user, clock):
    things = "canoe oboe loom kiln yurt sled harp drone piano tent scooter easel anvil hive".split()
    user.remember_many({"text": thing.title()} for thing in things)
    clock.advance(days=40)
    page.set_viewport_size(PHONE)
    press(page, "Review")
    rows = page.locator("li[data-row]")
    count = int(page.get_by_text("left to look at").inner_text().split()[0])
    for n, label in enumerate(["Still true", "Skip", "Retire"], 1):
        rows.nth(8).evaluate("row => row.scrollIntoView({block: 'center'})")
        top = rows.nth(8).bounding_box()["y"]
        press(page, label, rows.nth(8))
        expect(rows.nth(8).locator(":focus")).to_have_text(label)
        assert rows.nth(8).bounding_box()["y"] == pytest.approx(top, abs=60)
        expect(page.get_by_text(f"{count - n} things left")).to_be_attached()


@on_sqlite
def test_a_phone_shows_the_choice_at_once_and_keeps_history_by_default(page, url, user):
    page.set_viewport_size(PHONE)
    edit(page, url, ghent := user.remember("Lives in Ghent"), "Lives in Turin")
    page.evaluate("scrollTo(0, 0)")
    for choice in ("Things have changed", "A correction"):
        expect(page.get_by_label(choice)).to_be_in_viewport()
    press(page, "Save")
    assert texts(user.history(ghent.id)) == ["Lives in Ghent", "Lives in Turin"]


@on_sqlite
def test_facts_are_filtered(page, user):
    user.remember_many({"text": text} for text in ("Owns a Canoe", "Plays oboe"))
    user.remember("Teaches canoe polo", at="2026-09-01")
    page.reload()
    with page.expect_navigation():
        page.get_by_role("searchbox").fill("canoe")
        page.keyboard.press("Enter")
    expect(page.locator("main .text")).to_have_text(["Owns a Canoe", "Teaches canoe polo"])
    assert "canoe" not in page.url


@pytest.mark.parametrize("keyed_later", [False, True])
def test_restoring_a_fact_asks_before_it_ends_another(page, url, user, clock, keyed_later):
    acme = user.remember("Works at Acme", key="employer")
    clock.advance(days=1)
    user.retire(acme.id)
    globex = user.remember("Works at Globex", key=None if keyed_later else "employer")
    globex = user.update(globex.id, key="employer")
    clock.advance(days=1)
    page.goto(f"{url}/items/{acme.id}?user=u-42")
    press(page, "Restore")
    expect(page.get_by_role("heading", name="This fact would end")).to_be_visible()
    expect(page.locator("main .text")).to_have_text(["Works at Globex"])
    assert user.facts() == [globex]
    press(page, "Go ahead")
    assert texts(user.facts()) == ["Works at Acme"]
    press(page, "Undo")
    assert user.facts() == [globex]


@on_sqlite
@pytest.mark.parametrize(
    ("first", "second", "plan", "warning"),
    [
        ({"key": "german"}, {"key": "tongue"}, False, "The key “tongue” would be dropped"),
        ({}, {"key": "tongue"}, True, "would end on 1 Sep 2026"),
        ({}, {"until": "2026-08-01T12:00"}, False, "1 Aug 2026, would be dropped"),
    ],
)
def test_a_merge_asks_before_it_changes_a_key_or_an_end(page, user, first, second, plan, warning):
    user.remember("Speaks fluent German", **first)
    user.remember("Is fluent in German", **second)
    if plan:
        user.remember("Takes a vow of silence", key="tongue", at="2026-09-01")
    before = user.facts()
    press(page, "Review")
    press(page, "Merge into this", page.locator(".pair > div", has_text="Speaks"))
    expect(page.locator("main")).to_contain_text(warning)
    assert user.facts() == before
    press(page, "Go ahead")
    assert texts(user.facts()) == ["Speaks fluent German"]
    press(page, "Undo")
    assert user.facts() == before


@on_sqlite
def test_an_edit_of_spacing_alone_is_saved_as_a_correction(page, url, user):
    edit(page, url, fact := user.remember("Owns  a   canoe"), "Owns a canoe")
    press(page, "Save")
    expect(page.get_by_role("status")).to_have_text("Saved.")
    assert texts(user.history(fact.id)) == ["Owns a canoe"]


@on_sqlite
def test_a_refusal_names_facts_by_their_words(page, url, user):
    user.remember("Plays oboe")
    edit(page, url, user.remember("Owns a canoe"), "Plays oboe")
    page.get_by_label("A correction").check()
    press(page, "Save")
    expect(page.get_by_role("alert")).to_have_text("“Plays oboe” already has that text or key.")


@on_sqlite
def test_the_last_row_listed_in_review_gives_its_place_to_the_next(page, user, clock):
    things = "canoe oboe loom kiln yurt sled harp drone piano tent scooter easel anvil hive".split()
    things += "passport cactus mortgage telescope apron ladder violin trampoline".split()
    user.remember_many({"text": thing.title()} for thing in things)
    clock.advance(days=40)
    page.set_viewport_size(PHONE)
    press(page, "Review")
    last = page.locator("li[data-row]").nth(19)
    last.evaluate("row => row.scrollIntoView({block: 'center'})")
    top, words = last.bounding_box()["y"], last.locator(".text").inner_text()
    press(page, "Retire", last)
    expect(last.locator(".text")).not_to_have_text(words)
    expect(last.locator(":focus")).to_have_text("Retire")
    assert last.bounding_box()["y"] == pytest.approx(top, abs=2)


@on_sqlite
def test_the_end_of_a_group_in_review_leaves_the_page_where_it_was(page, user, clock):
    user.remember_many({"text": thing} for thing in ("Canoe", "Oboe", "Loom", "Kiln", "Yurt"))
    clock.advance(days=40)
    for text in (
        "Speaks fluent German",
        "Is fluent in German",
        "Owns a red bike",
        "Has a red bike",
    ):
        user.remember(text)
    page.set_viewport_size(PHONE)
    press(page, "Review")
    pairs = page.locator(".pair")
    above = pairs.nth(pairs.count() - 2)
    pairs.last.locator("footer").evaluate("row => row.scrollIntoView({block: 'center'})")
    top, id = above.bounding_box()["y"], above.get_attribute("id")
    press(page, "Keep both", pairs.last)
    expect(page.locator("li[data-row]").first.locator(":focus")).to_have_text("Still true")
    assert page.locator(f"#{id}").bounding_box()["y"] == pytest.approx(top, abs=2)
