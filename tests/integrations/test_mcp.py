import asyncio
import json
import re
import subprocess
import sys
from itertools import takewhile

import httpx2
import pytest
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client

from wellkept.mcp import build_server

pytestmark = pytest.mark.remote

# The real command, with an embedder that chatters on standard output and does not finish loading.
SLOW_SERVER = """
import time, wellkept.cli, wellkept.api.memory
class Slow:
    name = "slow"
    def embed(self, texts):
        print("Loading the model", flush=True)
        time.sleep(600)
wellkept.api.memory.choose_embedder = lambda spec: Slow()
wellkept.cli.main()
"""


@pytest.fixture
def memory(open_memory, path):
    return open_memory(path)


@pytest.fixture
def server(user):
    return build_server(lambda request: user)


def ids(text):
    return [int(id) for id in re.findall(r"#(\d+)\)", text)]


def pages(call, server, tool, **arguments):
    while True:
        yield (text := call(server, tool, **arguments))
        if not (more := re.search(r"call again with (\w+)=(\d+)", text)):
            return
        arguments[more[1]] = int(more[2])


def test_a_fact_from_start_to_end(call, server, user):
    call(server, "remember", text="Lives in Lisbon")
    call(server, "remember", text="Lives in Prto", replaces=1)
    call(server, "update", id=2, text="Lives in Porto")
    call(server, "log", text="Signed the lease")
    assert [(fact.text, fact.source) for fact in user.facts()] == [("Lives in Porto", "mcp")]
    assert ids(call(server, "recall", query="which city do they live in?", k=1)) == [2]
    assert "Porto" not in call(server, "forget", id=2)
    assert call(server, "facts") == "There are no facts."


def test_dates_sections_sources_and_history(call, server, user):
    user.remember("Allergic to kiwi", section="Health", source="intake", at="2026-02-01")
    call(server, "remember", text="Lives in Lisbon", key="home", at="2021-05-01", importance=0.9)
    call(server, "remember", text="Lives in Porto", key="home", at="2026-04-03", reason="A new job")
    call(server, "remember", text="In Berlin", until="2026-07-17", section="Travel")
    assert "upcoming" in call(server, "remember", text="Lives in Oslo", key="home", at="2027-01-01")
    for tool, arguments, expected in [
        ("recall", {"query": "home", "as_of": "2022-01-01"}, [2]),
        ("recall", {"query": "Where did they live in March?", "k": 1}, [2]),
        ("recall", {"query": "anything", "section": "Travel"}, [4]),
        ("recall", {"query": "anything", "source": "intake"}, [1]),
        ("recall", {"query": "anything", "since": "2026-04-01", "until": "2026-04-30"}, [3]),
        ("facts", {"source": "mcp", "until": "2026-06-30"}, [3]),
        ("facts", {"section": "Health"}, [1]),
        ("facts", {"status": "upcoming"}, [5]),
        ("history", {"id": 3}, [2, 3, 5]),
    ]:
        assert sorted(ids(call(server, tool, **arguments))) == expected, arguments
    assert "2026-03-01" in call(server, "recall", query="home", since="March", fails=True)
    call(server, "retire", id=5, reason="The offer fell through")
    assert [fact.reason for fact in user.history(5)] == [
        "A new job",
        None,
        "The offer fell through",
    ]


def test_a_host_reviews_and_settles_every_finding_in_both_scopes(call, memory, user, clock):
    project = memory.user("u-42", "/a/site")
    server = build_server(lambda request: user, project_for=lambda request: project)
    user.remember("The build takes nine minutes")
    clock.advance(days=40)
    for text in ["Lives in Ghent", "Moved to Turin", "Owns a canoe", "Has a canoe"]:
        user.remember(text)
    project.remember("Tests run on CircleCI"), project.remember("Tests are written with Jest")
    listed = call(server, "review")
    for line in [
        "conflict: #2, then #3",
        "same: #4, then #5",
        "Related: #6, then #7",
        "unused: #1",
    ]:
        assert line in listed
    assert "There are more" in (page := call(server, "review", limit=1, offset=1))
    assert ids(page) == [4, 5]

    assert "two ids" in call(server, "settle", action="merge", ids=[4], fails=True)
    call(server, "settle", action="replace", ids=[3, 2], reason="Moved")
    call(server, "settle", action="merge", ids=[4, 5])
    call(server, "settle", action="keep", ids=[3, 6, 7])
    call(server, "retire", id=1)
    assert call(server, "review") == "There is nothing to review."
    assert [[fact.id for fact in scope.facts()] for scope in (user, project)] == [[3, 4], [6, 7]]
    assert user.get(2).reason == "Moved"


def test_instructions_annotations_and_the_resource(server, user):
    user.remember("Allergic to peanuts")

    async def look():
        async with Client(server) as client:
            assert "credential" in client.instructions
            [resource] = (await client.list_resources()).resources
            read = await client.read_resource(resource.uri)
            assert "Allergic to peanuts" in read.contents[0].text
            assert read.cache_scope == "private"
            with pytest.raises(MCPError, match="only resource"):
                await client.read_resource("wellkept://other")
            return {tool.name: tool.annotations for tool in (await client.list_tools()).tools}

    hints = asyncio.run(look())
    read_only = {name for name in hints if hints[name].read_only_hint}
    assert read_only == {"recall", "facts", "read", "history", "review", "profile"}
    assert {name for name in hints if hints[name].destructive_hint} == {"update", "forget"}


def test_pages_are_bounded_and_give_each_item_once(call, server, user):
    facts = user.remember_many({"text": f"Rule {n}" + " ." * 1500} for n in range(15))
    for tool, arguments in {"facts": {}, "recall": {"query": "rule", "k": 12}}.items():
        texts = list(pages(call, server, tool, **arguments))
        assert len(texts) == 2
        assert max(map(len, texts)) < 20_100
        assert sorted(ids("".join(texts))) == [fact.id for fact in facts]


def test_a_long_message_is_recalled_by_what_fits_and_read_whole(call, server, user):
    said = "We talked about the weather again. " * 600 + "My password is hunter" + "2. "
    id = user.thread("t").add("user", said + "The spare key is under the marzipan tin.").id
    assert "marzipan" in call(server, "recall", query="Where is the spare key?")
    read = "".join(pages(call, server, "read", id=id))
    assert (read.count("weather"), "marzipan" in read, "hunter" in read) == (600, True, False)
    assert set(ids(read)) == {id}


def test_a_long_document_is_read_in_parts(call, server, user):
    text = "Start" + " " * 30_000 + "end"
    id = user.documents.put("notes", text).id
    first = json.loads(call(server, "read", id=id))
    second = json.loads(call(server, "read", id=id, offset=first["next_offset"]))
    assert first["text"] + second["text"] == text
    assert "next_offset" not in second


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("recall", {"query": "x", "k": 500}, "k"),
        ("recall", {"query": " "}, "empty"),
        ("recall", {"query": "x", "user": "other"}, "user"),
        ("remember", {}, "text"),
        ("read", {"id": 1}, "Nothing has the id"),
        ("forget", {"id": 1}, "Nothing has the id"),
        ("erase", {}, "no such tool"),
    ],
)
def test_a_mistake_is_explained_to_the_model(call, server, memory, tool, arguments, cause):
    memory.user("other").remember("Another user's fact")
    assert cause in call(server, tool, fails=True, **arguments)


def test_a_read_only_connection(call, user):
    fact = user.remember("Owns a canoe")
    server = build_server(lambda request: user, lambda request: False)
    assert "read-only" in call(server, "forget", id=fact.id, fails=True)
    assert "read-only" in call(server, "settle", action="keep", ids=[fact.id], fails=True)
    assert "canoe" in call(server, "facts")


def test_over_http_each_request_chooses_its_scope(memory):
    memory.user("u-1").remember("Owns a canoe")
    server = build_server(lambda request: memory.user(request.headers["x-user"]))
    app = server.streamable_http_app(stateless_http=True, json_response=True)

    async def seen_by(user):
        http = httpx2.AsyncClient(transport=httpx2.ASGITransport(app), headers={"x-user": user})
        url = "http://127.0.0.1:8000/mcp"
        async with http, Client(streamable_http_client(url, http_client=http)) as client:
            answers = (
                await client.call_tool("facts"),
                await client.read_resource("wellkept://facts"),
            )
            return ["canoe" in str(answer) for answer in answers]

    async def both():
        async with server.session_manager.run():
            return await asyncio.gather(seen_by("u-1"), seen_by("u-2"))

    assert asyncio.run(both()) == [[True, True], [False, False]]


def test_with_a_project_reads_cover_both_scopes_and_ids_find_their_own(call, memory, user):
    project = memory.user("u-42", "/a/site")
    server = build_server(lambda request: user, project_for=lambda request: project)
    call(server, "remember", text="Likes tabs", scope="general")
    call(server, "remember", text="The site is indented with spaces")
    call(server, "remember", text="Likes spaces", replaces=1)
    assert [[fact.id for fact in scope.facts()] for scope in (user, project)] == [[3], [2]]
    assert sorted(ids(call(server, "recall", query="spaces"))) == [2, 3]
    assert ids("".join(pages(call, server, "facts", limit=1))) == [2, 3]
    assert "scope must be" in call(server, "log", text="x", scope="global", fails=True)
    call(server, "forget", id=2)
    assert project.facts() == []


def test_stdout_holds_only_json_rpc_and_nothing_waits_for_the_embedder(path):
    def send(**message):
        process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}) + "\n")
        process.stdin.flush()

    def answer():
        return json.loads(process.stdout.readline())

    command = [sys.executable, "-c", SLOW_SERVER, "mcp", "--debug", "--db", path]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        try:
            client = {"name": "test", "version": "1"}
            hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
            send(id=1, method="initialize", params=hello)
            assert answer()["result"]["serverInfo"]["name"] == "wellkept"
            send(method="notifications/initialized")
            send(id=2, method="tools/call", params={"name": "log", "arguments": {"text": "Hi"}})
            assert "DEBUG" in "".join(takewhile(lambda line: "Loading" not in line, process.stderr))
            send(id=3, method="tools/call", params={"name": "facts", "arguments": {}})
            assert answer()["id"] == 3
        finally:
            process.kill()
        assert process.stdout.read() == ""
