import asyncio

import httpx2
import pytest
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client

from wellkept import StorageError, StoreUnavailable, User


def talk(url, headers, *calls):
    """The results of some tool calls through the real client, then the facts resource."""

    async def run():
        async with (
            httpx2.AsyncClient(headers=headers) as http,
            Client(streamable_http_client(f"{url}/mcp", http_client=http)) as client,
        ):
            results = [await client.call_tool(*call) for call in calls]
            return *results, (await client.read_resource("wellkept://facts")).contents[0].text

    return asyncio.run(run())


def test_tools_work_in_the_key_s_scope(memory, serve):
    url, (_, secret) = serve(memory), memory.keys.create(project="site")
    ada = {"Authorization": f"Bearer {secret}", "X-End-User-ID": "ada", "Host": "memory.example"}
    kept, facts = talk(url, ada, ("remember", {"text": "Allergic to peanuts"}))
    [fact] = memory.user("ada", "site").facts()
    assert not kept.is_error
    assert "peanuts" in facts

    calls = ("recall", {"query": "peanuts"}), ("forget", {"id": fact.id})
    found, forgotten, facts = talk(url, ada | {"X-End-User-ID": "bo"}, *calls)
    assert forgotten.is_error
    assert "Allergic" not in found.content[0].text + facts
    assert memory.user("ada", "site").facts() == [fact]


def test_a_read_only_key_cannot_write(local, serve):
    user = local.user("ada")
    fact = user.remember("Allergic to peanuts")
    _, secret = local.keys.create(user="ada", read_only=True)
    found, *writes, facts = talk(
        serve(local),
        {"X-API-Key": secret},
        ("recall", {"query": "food"}),
        ("remember", {"text": "Owns a canoe"}),
        ("log", {"text": "Arrived"}),
        ("update", {"id": fact.id, "text": "Loves peanuts"}),
        ("forget", {"id": fact.id}),
    )
    assert "peanuts" in found.content[0].text
    assert "peanuts" in facts
    assert all(write.is_error and "read-only" in write.content[0].text for write in writes)
    assert (user.facts(), user.logs()) == ([fact], [])


def test_the_user_is_checked_before_the_protocol(local, connect):
    assert connect(local, key={"user": "ada"}).post("/mcp", json={}).status_code == 403
    assert connect(local).post("/mcp", json={}, headers={"X-End-User-ID": ""}).status_code == 400


@pytest.mark.parametrize("kind", [StoreUnavailable, StorageError, OSError])
def test_a_failure_does_not_name_the_store(local, serve, monkeypatch, kind):
    def fail(*arguments, **options):
        raise kind("db.internal is restarting.")

    url, headers = serve(local), {"X-API-Key": local.keys.create(user="ada")[1]}
    monkeypatch.setattr(User, "log", fail)
    failed, _ = talk(url, headers, ("log", {"text": "Arrived"}))
    assert failed.is_error and "db.internal" not in failed.content[0].text
    monkeypatch.setattr(User, "context", fail)
    with pytest.RaisesGroup(MCPError, flatten_subgroups=True) as caught:
        talk(url, headers)
    assert "db.internal" not in repr(caught.value)
