"""In real Chromium, against two servers that take turns behind one address."""

from urllib.parse import urlencode

import pytest
from browsing import press
from playwright.sync_api import expect
from starlette.responses import HTMLResponse

from wellkept.search.signals import describe_signal
from wellkept.server.web import create_local_web
from wellkept.server.web.routes import PAGES

pytestmark = pytest.mark.parametrize("target", ["sqlite"], indirect=True)

MARKUP = """</textarea></pre>"'><img src=x onerror=alert(1)><script>alert(1)</script>{{ 7*7 }}"""


class Summariser:
    def complete(self, system, prompt, schema):
        return f"They talked about {MARKUP}"


def test_signing_in_picking_a_user_and_signing_out(tab, url, memory, user):
    user.remember("Owns a canoe")
    memory.user("a/b & c?").remember("Plays oboe")
    tab.goto(url)
    tab.get_by_label("API key").fill("wk_wrong")
    press(tab, "Sign in")
    expect(tab.get_by_role("alert")).to_contain_text("not known")
    tab.get_by_label("API key").fill(memory.keys.create()[1])
    press(tab, "Sign in")
    press(tab, "a/b & c?")
    expect(tab.locator("main .text")).to_have_text(["Plays oboe"])
    press(tab, "Sign out")
    tab.go_back()
    expect(tab.get_by_role("heading")).to_have_text("Sign in")


def test_a_fact_from_adding_to_forgetting(page, user, clock):
    expect(page.get_by_text("No facts yet")).to_be_visible()
    press(page, "Add a fact")
    page.get_by_label("Text").fill("Lives in Lisbn\nby the river")
    page.get_by_label("Section").fill("x" * 600)
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("section has 600 characters")
    page.get_by_label("Section").fill("About")
    press(page, "Save")
    [first] = user.facts()
    assert (first.text, first.section) == ("Lives in Lisbn\nby the river", "About")

    for text, why in [("Lives in Lisbon", "A correction"), ("Lives in Porto", "have changed")]:
        clock.advance(days=1)
        press(page, "Edit")
        page.get_by_label("Text").fill(text)
        page.get_by_label(why).check()
        press(page, "Save")
    expect(page.locator(".timeline .text")).to_have_text(["Lives in Porto", "Lives in Lisbon"])
    expect(page.locator(".timeline .badge")).to_have_text(["current", "replaced"])

    press(page, "Facts")
    press(page, "Pin")
    assert user.facts()[0].pinned
    press(page, "Retire")
    assert user.facts() == []
    press(page, "Undo")
    press(page, "Lives in Porto")
    press(page, "Forget…")
    expect(page.locator(".doomed .text")).to_have_text(["Lives in Lisbon", "Lives in Porto"])
    assert len(user.history(first.id)) == 2
    press(page, "Erase 2 items")
    assert (user.stats().facts, user.stats().past_facts) == (0, 0)


def test_search_gives_its_reasons_and_the_exact_block(page, user):
    user.remember_many({"text": text} for text in ("Allergic to peanuts", "Owns a <b>canoe</b>"))
    user.log("Ordered a crème brûlée")
    query = "what can’t they eat?"
    press(page, "Search")
    page.get_by_label("Query").fill(query)
    press(page, "Search", page.get_by_role("search"))
    hits = user.recall(query)
    assert hits[0].text == "Allergic to peanuts", "as the empty page promises"
    expect(page.locator(".hits .text")).to_have_text([hit.text for hit in hits])
    name, share = max(hits[0].signals.items(), key=lambda signal: signal[1])
    expect(page.locator(".signals").first).to_contain_text(f"{name} {share:+.2f}")
    page.get_by_text("What the signals mean").click()
    expect(page.get_by_text(describe_signal(name))).to_be_visible()

    press(page, "Allergic to peanuts")
    page.go_back()
    expect(page.get_by_label("Query")).to_have_value(query)
    press(page, "See the prompt block")
    assert page.locator("pre").text_content() == user.preview(query).text
    page.get_by_label("For memories").fill("60")
    press(page, "Preview")
    assert page.locator("pre").text_content() == user.preview(query, recall=60).text


def test_working_through_the_review_queue(page, user, clock):
    user.remember_many([{"text": "Owns a canoe"}, {"text": "Plays oboe"}])
    clock.advance(days=31)
    for text in (
        "Lives in Ghent",
        "Moved to Turin",
        "Speaks fluent German",
        "Is fluent in German",
    ):
        user.remember(text)
        clock.advance(hours=1)
    press(page, "Review")
    press(page, "Only this is true", page.locator(".pair > div", has_text="Moved to Turin"))
    press(page, "Merge into this", page.locator(".pair > div", has_text="Speaks"))
    press(page, "Still true", page.get_by_role("listitem").filter(has_text="canoe"))
    press(page, "Retire")
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    kept = ["Owns a canoe", "Moved to Turin", "Speaks fluent German"]
    assert [fact.text for fact in user.facts()] == kept

    user.remember("Is fluent in German")
    page.reload()
    press(page, "Keep both")
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    assert len(user.facts()) == 4


def test_by_keyboard_alone(page, user):
    def tab_to(words):
        for _ in range(20):
            page.keyboard.press("Tab")
            focused = page.locator(":focus")
            if words in (focused.get_attribute("aria-label"), focused.inner_text()):
                expect(focused).to_have_css("outline-style", "solid")
                return
        pytest.fail(f"Tab never reaches {words}")

    def enter():
        with page.expect_navigation():
            page.keyboard.press("Enter")

    tab_to("Skip to content")
    enter()
    tab_to("Add a fact")
    enter()
    expect(page.get_by_label("Text")).to_be_focused()
    page.keyboard.type("Owns a canoe")
    tab_to("Save")
    enter()
    tab_to("Facts")
    enter()
    tab_to("Pin")
    enter()
    assert [(fact.text, fact.pinned) for fact in user.facts()] == [("Owns a canoe", True)]
    expect(page.locator(":focus")).to_have_accessible_name("Unpin")  # the place is not lost


def test_every_page_keeps_text_as_text_and_fits_a_phone(page, url, open_memory, target, clock):
    text = MARKUP + "w" * 200
    user = open_memory(target, model=Summariser()).user(text)
    labels = {"tags": [text], "source": text, "metadata": {text: text}}
    user.remember(f"Once {text}", key=text, section=text, **labels)
    fact = user.remember(text, key=text, **labels)
    user.remember(f"{text}!")
    user.retire(user.remember(f"Never {text}").id)
    thread = user.thread(text)
    said = thread.extend(
        {"role": r, "content": text, "speaker": text} for r in ["user", "assistant"] * 9
    )
    assert thread.window(budget=1000).summary
    others = [user.log(text, **labels), said[0], user.documents.put(text, {text: text})]
    clock.advance(days=40)

    paths = [each.path.format(id=fact.id) for each in PAGES if each.method == "GET"]
    paths.remove("/export")  # a download
    page.set_viewport_size({"width": 320, "height": 640})
    for path in paths + [f"/items/{item.id}" for item in others]:
        assert page.goto(f"{url}{path}?{urlencode({'user': text, 'name': text})}").ok
        if path == "/search":
            page.get_by_label("Query").fill(text)
            press(page, "Search", page.get_by_role("search"))
        assert MARKUP in page.locator("body").inner_text(), path
        assert page.locator("body script, img[src=x]").count() == 0, path
        assert page.evaluate("document.documentElement.scrollWidth") == 320, path
        if path in ("/thread", "/threads"):
            expect(page.get_by_text(f"They talked about {MARKUP}")).to_be_visible()


def test_reading_and_adding_to_the_log(page, user):
    user.log("Fixed the dashboard", at="2026-07-01T09:30")
    press(page, "Log")
    page.get_by_label("New entry").fill("Shipped it")
    press(page, "Add")
    expect(page.locator("main h2")).to_have_text(["Today 15 Jul 2026", "Wednesday 1 Jul 2026"])
    page.get_by_label("Day").fill("2026-07-10")
    press(page, "Go to day")
    expect(page.locator("main .text")).to_have_text(["Fixed the dashboard"])


def test_light_and_dark_follow_the_system(page):
    for scheme, paper in [("light", "rgb(247, 245, 240)"), ("dark", "rgb(19, 22, 21)")]:
        page.emulate_media(color_scheme=scheme)
        expect(page.locator("body")).to_have_css("background-color", paper)


def test_another_local_server_gets_neither_the_cookie_nor_a_form_through(tab, host, memory, user):
    fact, cookies = user.remember("Owns a canoe"), []
    app, link = create_local_web(memory)
    tab.goto(host(app) + link)
    press(tab, "Facts")
    press(tab, "Pin")
    retire = tab.url.replace("/facts", f"/items/{fact.id}/retire")

    async def neighbour(scope, receive, send):
        cookies.extend(value for name, value in scope["headers"] if name == b"cookie")
        form = f'<form method="post" action="{retire}"><button>Go</button></form>'
        await HTMLResponse(form)(scope, receive, send)

    tab.goto(host(neighbour))
    press(tab, "Go")
    expect(tab.get_by_role("alert")).to_contain_text("another site")
    assert cookies == []
    assert [fact.pinned for fact in user.facts()] == [True]
