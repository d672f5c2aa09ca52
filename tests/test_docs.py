"""The manual's code runs, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from standin import StandIn

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
OTHER_PAGES = [ROOT / "CHANGELOG.md", ROOT / "clients/typescript/README.md"]
EXAMPLES = sorted(ROOT.glob("examples/*.py"))


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def code_of(page):
    """A page's Python blocks as one program, less those marked `<!-- not run -->`."""
    return "\n".join(
        token.content
        for before, token in pairwise(tokens(page))
        if token.info == "python" and "not run" not in before.content
    )


def anchors(page):
    titles = (text.content for tag, text in pairwise(tokens(page)) if tag.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize(
    "file", [page for page in PAGES if code_of(page)] + EXAMPLES, ids=lambda file: file.name
)
def test_code_runs(file, tmp_path):
    program = file
    if file.suffix == ".md":
        program = tmp_path / "page.py"
        program.write_text(code_of(file), encoding="utf-8")
    with StandIn() as standin:
        done = subprocess.run(
            [sys.executable, program],
            cwd=tmp_path,
            env=os.environ | standin.env | {"WELLKEPT_DB": str(tmp_path / "default.db")},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES + OTHER_PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for token in (child for parent in tokens(page) for child in parent.children or ()):
        link = token.attrGet("href") or token.attrGet("src")
        if link and "://" not in link:
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link
