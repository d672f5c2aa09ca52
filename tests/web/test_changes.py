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
    page.reload()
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
    page.reload()
    with page.expect_navigation():
        page.get_by_role("searchbox").fill("canoe")
        page.keyboard.press("Enter")
    expect(page.locator("main .text")).to_have_text(["Owns a Canoe"])
    assert "canoe" not in page.url
