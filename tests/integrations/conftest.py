import asyncio

import pytest
from mcp import Client


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home folder, for this process and those it starts. The model's cache stays."""
    from huggingface_hub.constants import HF_HUB_CACHE

    home = tmp_path / "home"
    home.mkdir()
    monkeypatch.setenv("HF_HUB_CACHE", HF_HUB_CACHE)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    for name in ("CLAUDE_CONFIG_DIR", "CLAUDE_PROJECT_DIR", "XDG_CACHE_HOME", "XDG_DATA_HOME"):
        monkeypatch.delenv(name, raising=False)
    return home


@pytest.fixture
def call():
    """Calls a server's tool through the real MCP client, and gives the answer's text."""

    def call(server, name, *, fails=False, **arguments):
        async def ask():
            async with Client(server) as client:
                return await client.call_tool(name, arguments)

        result = asyncio.run(ask())
        assert result.is_error == fails, result
        return result.content[0].text

    return call
