"""The profile and the digests of threads, in the browser."""

import pytest
from browsing import press
from playwright.sync_api import expect

pytestmark = pytest.mark.parametrize("target", ["sqlite"], indirect=True)


def part(page, heading):
    return page.get_by_role("region", name=heading)


@pytest.fixture
def talk(user, page, url):
    thread = user.thread("hello")
    for words in (
        "Good morning. I live in Lisbon.",
        "I'm allergic to peanuts.",
        "My sister Marta loves jazz.",
        "I need to renew my passport.",
    ):
        thread.add("user", words)
    thread.promote()
    page.goto(f"{url}/?user=u-42")
    return thread


def test_a_person_opens_on_their_profile_and_each_line_leads_to_its_words(page, talk):
    for heading, line in {
        "Health": "I'm allergic to peanuts.",
        "Marta sister": "My sister Marta loves jazz.",
        "To do": "I need to renew my passport.",
        "Home": "I live in Lisbon.",
    }.items():
        expect(part(page, heading).locator(".text")).to_have_text([line])
    press(page, "I live in Lisbon.")
    expect(page.locator(".talk [aria-current] .text")).to_have_text(talk.messages()[0].text)


def test_a_line_is_corrected_finished_or_forgotten_from_the_profile(page, user, talk):
    press(page, "Correct", part(page, "Home"))
    page.get_by_label("Text", exact=False).first.fill("I live in Porto.")
    press(page, "Save")
    expect(part(page, "Home").locator(".text")).to_have_text(["I live in Porto."])
    press(page, "Done", part(page, "To do"))
    press(page, "Forget", part(page, "Health"))
    press(page, "Erase for good")
    press(page, "Done")
    expect(page.locator("main h3")).to_have_text(["Home", "Marta sister"])
    assert "peanuts" not in repr([*user.records()])


def test_a_long_topic_folds_and_a_fact_with_no_source_leads_to_itself(page, user):
    user.remember_many({"text": f"Owns box {n}"} for n in range(8))
    press(page, "Profile")
    expect(page.get_by_text("Owns box 0")).to_be_hidden()
    page.get_by_text("2 more").click()
    press(page, "Owns box 0")
    expect(page.get_by_role("heading", level=1)).to_have_text("Fact")


def test_a_coding_agents_thread_shows_its_work(page, user):
    def did(kind, text, **marks):
        return {"role": "assistant", "content": text, "metadata": {"work": kind, **marks}}

    user.thread("codex:1").extend(
        [
            {"role": "user", "content": "Make the invoice export stream"},
            did("command", "Ran `pytest export`, which failed: no database", passed=False),
            did("command", "Ran `PORT=5544 pytest <export>`, which passed.", passed=True),
            did("files", "Changed `src/export.py`."),
            {"role": "assistant", "content": "Added streaming.\nNext steps:\n- gzip the output"},
        ]
    )
    press(page, "Threads")
    for words in ("Make the invoice export stream", "open gzip the output"):
        expect(page.locator("main")).to_contain_text(words)
    press(page, "codex:1")
    expect(page.locator(".digest code")).to_have_text(
        ["PORT=5544 pytest <export>", "src/export.py"]
    )
    expect(page.locator(".talk > li", has_text="no database").locator(".risky")).to_have_text(
        "failed"
    )
    press(page, "src/export.py")
    expect(page.locator(".talk [aria-current]")).to_contain_text("Changed src/export.py")
