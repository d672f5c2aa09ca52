"""The packed TypeScript client, installed beside the real `ai`, against a real server."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from standin import StandIn

from wellkept import __version__
from wellkept.server import create_app

ROOT = Path(__file__).parents[2]
CLIENT = ROOT / "clients" / "typescript"
SDKS = {
    "ai 6": ["ai@6.0.343", "@ai-sdk/openai-compatible@2.0.92"],
    "ai 7": ["ai@7.1.5", "@ai-sdk/openai-compatible@3.0.103"],
}
TOOLS = ["typescript@5.9.3", "@types/node@22.18.0"]
STALE = "The routes have changed: run `make typescript`, and commit src/schema.ts."


def run(folder, *command, **environment):
    done = subprocess.run(
        command, cwd=folder, env=os.environ | environment, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy of the package's folder, with its tools installed."""
    if not shutil.which("npm"):
        pytest.skip("no Node.js: put npm on PATH")
    folder = tmp_path_factory.mktemp("package") / "source"
    shutil.copytree(CLIENT, folder, ignore=shutil.ignore_patterns("node_modules", "dist"))
    run(folder, "npm", "install", "--no-audit")
    return folder


@pytest.fixture(scope="module")
def tarball(source):
    return source / run(source, "npm", "pack", "--silent").split()[-1]


def test_the_types_are_those_of_the_openapi_document(source):
    (source / "openapi.json").write_text(run(source, sys.executable, "openapi.py"))
    run(source, "npm", "run", "types", "--", "openapi.json")
    same = (source / "src/schema.ts").read_bytes() == (CLIENT / "src/schema.ts").read_bytes()
    assert same, STALE
    assert json.loads((CLIENT / "package.json").read_text())["version"] == __version__


@pytest.mark.parametrize("sdk", SDKS.values(), ids=SDKS)
def test_an_application(tarball, sdk, tmp_path, open_memory, path, host):
    app = shutil.copytree(Path(__file__).with_name("app"), tmp_path / "app")
    run(app, "npm", "install", "--no-audit", tarball, *sdk, *TOOLS)
    manual = (ROOT / "docs" / "clients.md").read_text(encoding="utf-8")
    (app / "manual.ts").write_text("".join(re.findall(r"```ts\n(.*?)```", manual, re.DOTALL)))
    run(app, "npx", "tsc", "--strict", "--skipLibCheck", "--module", "nodenext", "manual.ts")

    memory = open_memory(path)
    server = {
        "WELLKEPT_URL": host(create_app(memory)),
        "WELLKEPT_API_KEY": memory.keys.create(write_shared=["équipe", "team"])[1],
    }
    with StandIn() as standin:
        run(app, "node", "--test", **server, **standin.env)
        run(app, "node", "manual.js", **server, **standin.env)
    assert standin.refusals == []
    assert "peanuts" in standin.requests[-1].text
    assert "zoë/山田 100%" in [scope.user for scope in memory.scopes()]
