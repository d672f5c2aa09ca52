import os
import signal
import subprocess
import sys

import httpx
import pytest
from starlette.testclient import TestClient

from wellkept.server.web import create_local_web
from wellkept.server.web.routes import PAGES

pytestmark = pytest.mark.parametrize("target", ["sqlite"], indirect=True)


def test_the_link_opens_one_browser(memory, user):
    user.remember("Owns a canoe")
    app, link = create_local_web(memory)
    first, second = (TestClient(app, base_url="http://127.0.0.1") for _ in range(2))
    root = link.partition("/open")[0]

    assert second.head(link).status_code == second.get(link + "x").status_code == 401
    assert "Owns a canoe" in first.get(link).text
    assert "Owns a canoe" in first.get(link).text, "by its cookie"
    assert "run it again" in second.get(link).text
    for page in PAGES:
        path = f"{root}{page.path.format(id=1)}?user=u-42"
        assert second.request(page.method, path).status_code == 401
    assert second.post(f"{root}/sign-in", data={"key": memory.keys.create()[1]}).status_code == 404
    assert root not in second.get("/").text
    assert [cookie.path for cookie in first.cookies.jar] == [root]


def test_only_loopback_names_are_answered(memory, user):
    user.remember("Owns a canoe")
    app, link = create_local_web(memory)
    client = TestClient(app, base_url="http://localhost:8123")
    for name in ("rebound.invalid", "127.0.0.1.rebound.invalid:8123"):
        assert client.get(link, headers={"Host": name}).status_code == 400
    assert "Owns a canoe" in client.get(link).text


@pytest.mark.parametrize("flags", [[], ["--no-open"]])
def test_the_command(memory, path, tmp_path, flags):
    memory.user("u-42").remember("Owns a canoe")
    memory.user("u-42", "shop").remember("Sells paddles")
    browser, opened = tmp_path / "browser", tmp_path / "opened"
    browser.write_text(f'#!/bin/sh\necho "$1" > "{opened}"\n')
    browser.chmod(0o700)
    scope = ["--db", path, "--user", "u-42", "--project", "shop"]
    with subprocess.Popen(
        [sys.executable, "-m", "wellkept", "ui", *scope, *flags],
        env=os.environ | {"BROWSER": str(browser)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            link = process.stdout.readline()
            assert link.startswith("http://127.0.0.1:")
            page = httpx.get(link.strip(), follow_redirects=True, trust_env=False, timeout=60)
        finally:
            process.send_signal(signal.SIGTERM)
        said = process.stderr.read()
    assert "Sells paddles" in page.text and "Owns a canoe" not in page.text
    assert process.returncode == 0 and len(said.splitlines()) == 1
    assert (opened.read_text() if opened.exists() else None) == (None if flags else link)
