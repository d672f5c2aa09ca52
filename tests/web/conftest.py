import re
import shutil
from html import unescape
from itertools import cycle

import pytest
from browsing import press
from playwright.sync_api import sync_playwright
from starlette.testclient import TestClient

from wellkept.server import create_app

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


class Visitor(TestClient):
    """Signs in to the service's page, and sends forms as its pages would."""

    def __init__(self, memory, **options):
        key, secret = memory.keys.create(**options)
        user = key.user or "u-42"
        super().__init__(create_app(memory), base_url="http://testserver/ui")
        self.post("/sign-in", data={"key": secret})
        self.token = self.field(self.get("/search", params={"user": user}), "token")

    def read(self, path, **parameters):
        return self.get(path, params={"user": "u-42"} | parameters)

    def submit(self, path, **fields):
        return self.post(path, params={"user": "u-42"}, data={"token": self.token} | fields)

    def follow(self, page, label):
        """The page behind the link with this label, or None if there is no such link."""
        link = re.search(rf'href="/ui([^"]*)"[^>]*>(<bdi>)?{label}<', page.text)
        return link and self.get(unescape(link[1]))

    @staticmethod
    def fields(page):
        """What the inputs of a page's own forms send if nobody touches them."""
        inputs = re.findall(r"<input[^>]*>", page.text.partition("<main")[2])
        sent = (tag for tag in inputs if "checked" in tag or not re.search("radio|checkbox", tag))
        found = (re.search(r'name="(\w+)".*? value="([^"]*)"', tag) for tag in sent)
        return {each[1]: unescape(each[2]) for each in found if each}

    @staticmethod
    def field(page, name):
        return unescape(re.search(rf'name="{name}" value="([^"]*)"', page.text)[1])


@pytest.fixture
def sign_in(memory):
    """Gives a visitor who holds a new key with these options."""
    return lambda **options: Visitor(memory, **options)


@pytest.fixture
def visitor(sign_in):
    return sign_in()


# Playwright holds an event loop while it runs, which other modules' tests must not find.
@pytest.fixture(scope="module")
def browser():
    executable = next(filter(None, map(shutil.which, BROWSERS)), None)
    if executable is None:
        pytest.skip(f"no browser: put one of {', '.join(BROWSERS)} on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=QUIET)


@pytest.fixture
def url(host, open_memory, target):
    """Two servers that take turns behind one address."""
    servers = cycle([create_app(open_memory(target)) for _ in range(2)])

    async def balancer(scope, receive, send):
        await next(servers)(scope, receive, send)

    return f"{host(balancer)}/ui"


@pytest.fixture
def tab(browser, url):
    """A tab that fails the test if it breaks the security policy or asks another server."""
    faults = []
    with browser.new_context() as context:
        tab = context.new_page()
        tab.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
        tab.on(
            "request",
            lambda r: r.url.startswith(("http://127.0.0.1:", "data:")) or faults.append(r.url),
        )
        yield tab
    assert faults == []


@pytest.fixture
def page(tab, url, memory):
    tab.goto(f"{url}/facts?user=u-42")
    tab.get_by_label("API key").fill(memory.keys.create()[1])
    press(tab, "Sign in")
    return tab
