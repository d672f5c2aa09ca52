import re
import shutil
import threading
from contextlib import ExitStack
from html import unescape

import pytest
import uvicorn
from playwright.sync_api import sync_playwright
from starlette.testclient import TestClient

from wellkept.server import create_app
from wellkept.server.listening import listen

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
    def field(page, name):
        return unescape(re.search(rf'name="{name}" value="([^"]*)"', page.text)[1])


@pytest.fixture
def sign_in(memory):
    """Gives a visitor who holds a new key with these options."""
    return lambda **options: Visitor(memory, **options)


@pytest.fixture
def visitor(sign_in):
    return sign_in()


@pytest.fixture
def host():
    """Serves applications on loopback until the test ends, and gives their URLs."""
    with ExitStack() as stack:

        def host(app):
            listener, url = stack.enter_context(listen("127.0.0.1", 0))
            server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off", ws="none"))
            thread = threading.Thread(target=server.run, args=[[listener]])
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            return url

        yield host


# Playwright holds an event loop while it runs, which other modules' tests must not find.
@pytest.fixture(scope="module")
def browser():
    executable = next(filter(None, map(shutil.which, BROWSERS)), None)
    if executable is None:
        pytest.skip(f"no browser: put one of {', '.join(BROWSERS)} on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=QUIET)
