import re
from html import unescape

import pytest
from starlette.testclient import TestClient

from wellkept.server import create_app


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
