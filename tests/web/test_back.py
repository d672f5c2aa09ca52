"""Back and Reload, in the browser: no form is sent again, and nothing typed is lost."""

import pytest
from browsing import press
from playwright.sync_api import expect

pytestmark = pytest.mark.parametrize("target", ["sqlite"], indirect=True)


def test_back_from_the_result_of_forget_shows_the_list(page, url, user):
    page.goto(f"{url}/items/{user.remember('Owns a canoe').id}/forget?user=u-42")
    press(page, "Erase 1 item")
    press(page, "Log")
    page.go_back()
    expect(page.get_by_role("status")).to_have_text("Erased for good.")
    page.go_back()
    expect(page.get_by_role("alert")).to_contain_text("may have been forgotten")


def test_back_after_an_empty_filter(page, user):
    user.remember("Owns a canoe")
    page.reload()
    press(page, "Filter")
    press(page, "Owns a canoe")
    page.go_back()
    expect(page.locator("main .text")).to_have_text(["Owns a canoe"])


def test_back_to_a_preview_shows_its_own_message_and_no_other_block(page, user):
    user.remember("Owns a canoe")
    long = "Which boat is mine? " * 200
    press(page, "Prompt")
    for message in ("canoe", long):
        page.get_by_label("Message", exact=True).fill(message)
        press(page, "Preview")
    expect(page.locator("pre")).to_contain_text("Owns a canoe")
    press(page, "Log")
    page.go_back()
    expect(page.get_by_label("Message", exact=True)).to_have_value(long.strip())
    expect(page.locator("pre")).to_have_count(0)
    page.go_back()
    expect(page.get_by_label("Message", exact=True)).to_have_value("canoe")


def test_ticks_in_forget_outlast_a_look_elsewhere(page, url, user):
    fact = user.remember("Has type 2 diabetes")
    user.thread("t").add("user", "Hi. Has type 2 diabetes.")
    user.log("My diabetes is type 2. Bought stamps.")
    page.goto(f"{url}/items/{fact.id}/forget?user=u-42")
    message, entry = page.get_by_label("Erase").all()
    message.uncheck()
    entry.check()
    press(page, "Open the message")
    page.go_back()
    expect(message).not_to_be_checked()
    expect(entry).to_be_checked()
    press(page, "Erase for good")
    assert [each.text for each in user.logs()] == ["Bought stamps."]
    assert page.evaluate("Object.keys(sessionStorage)") == []


def test_a_typed_edit_outlasts_back_and_still_notices_a_change(page, url, user):
    fact = user.remember("Owns a canoe")
    page.goto(f"{url}/items/{fact.id}/edit?user=u-42")
    page.locator("textarea").fill("Owns two canoes")
    press(page, "Log")
    user.update(fact.id, "Owns a kayak")
    page.go_back()
    expect(page.locator("textarea")).to_have_value("Owns two canoes")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("nothing was saved")
    page.reload()
    expect(page.locator("textarea")).to_have_value("Owns two canoes")


def test_signing_out_drops_what_was_typed(page):
    press(page, "Add a fact")
    page.get_by_label("Text").fill("Owns a canoe")
    press(page, "Sign out")
    expect(page.get_by_role("heading")).to_have_text("Sign in")
    assert "canoe" not in page.evaluate("JSON.stringify([sessionStorage, history.state])")
