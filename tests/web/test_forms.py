"""Changing things in real Chromium: double clicks, pages that are out of date, and the place."""

import time

import pytest
from browsing import press
from playwright.sync_api import expect

from wellkept import User

pytestmark = pytest.mark.parametrize("target", ["sqlite"], indirect=True)


def test_a_form_is_sent_once_however_often_it_is_pressed(page, user, monkeypatch):
    log, posts = User.log, []
    monkeypatch.setattr(User, "log", lambda *a, **k: time.sleep(0.3) or log(*a, **k))
    page.on("request", lambda request: request.method == "POST" and posts.append(request))
    press(page, "Log")
    page.get_by_label("New entry").fill("Shipped it")
    with page.expect_navigation():
        page.get_by_role("button", name="Add").dblclick(delay=30)
    page.get_by_label("New entry").fill("Told the team")
    with page.expect_navigation():
        page.get_by_label("New entry").evaluate(
            "({form}) => { form.requestSubmit(); setTimeout(() => form.requestSubmit(), 100) }"
        )
    expect(page.locator("main .text")).to_have_text(["Told the team", "Shipped it"])
    assert len(posts) == 2
