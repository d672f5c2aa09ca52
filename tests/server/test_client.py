"""What is particular to `Memory(url)`. The behaviour suite runs on it too: see conftest.py."""

import asyncio
import inspect
import io
import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pytest
from starlette.responses import PlainTextResponse

import wellkept
from wellkept import (
    Fact,
    Forbidden,
    InvalidInput,
    LocalOnly,
    LogEntry,
    Memory,
    Scope,
    StorageError,
    StoreUnavailable,
    WrongKey,
)
from wellkept.aio import AsyncMemory
from wellkept.integrations.coding_agents.events import HookOptions
from wellkept.server import create_app
from wellkept.wire import connection
from wellkept.wire.calls import READS, STORES, call

HISTORIES = Path(__file__).parents[1] / "transfer" / "histories"


class Network:
    """Stands before the server. `faults` says what becomes of the next calls."""

    def __init__(self, app):
        self.app, self.faults, self.calls = app, [], 0

    async def __call__(self, scope, receive, send):
        self.calls += 1
        fault = self.faults.pop(0) if self.faults else None
        if fault == "answer lost":
            await self.app(scope, receive, lambda message: asyncio.sleep(0))
        if fault:
            return await PlainTextResponse("", 504 if fault == "answer lost" else fault)(
                scope, receive, send
            )
        await self.app(scope, receive, send)


@pytest.fixture
def network(local, monkeypatch):
    monkeypatch.setattr(connection, "FIRST_WAIT", 0.001)
    return Network(create_app(local))


@pytest.fixture
def url(host, network):
    return host(network)


@pytest.fixture
def remote(local, url):
    return lambda **key: Memory(url, api_key=local.keys.create(**key)[1])


def test_every_public_method_says_how_it_works_through_a_server():
    composed = {"user", "shared", "thread", "threads", "close", "including"}  # of marked methods
    for owner in (Memory, wellkept.User, wellkept.Thread, wellkept.DocumentStore):
        methods = inspect.getmembers(owner, inspect.isfunction)
        unmarked = {name for name, method in methods if not hasattr(method, "__wrapped__")}
        static = {name for name, each in vars(owner).items() if isinstance(each, staticmethod)}
        assert {name for name in unmarked - static if not name.startswith("_")} <= composed


def test_a_new_call_needs_only_its_method(local, host, monkeypatch):
    @call(STORES)
    def postpone(self, plans: Iterable[Fact], start: date | str, *, by: timedelta) -> LogEntry:
        return self.log(", ".join(plan.text for plan in plans), at=date.fromisoformat(start) + by)

    @call(READS)
    def by_id(self, *ids: int) -> dict[str, Fact]:
        return {str(id): self.get(id) for id in ids}

    for method in (postpone, by_id):
        monkeypatch.setattr(wellkept.User, method.__name__, method, raising=False)
    network = Network(create_app(local))
    url = host(network)
    ana, reader = (
        Memory(url, api_key=local.keys.create(read_only=read_only)[1]).user("ana")
        for read_only in (False, True)
    )
    plan = ana.remember("Paint the shed")
    network.faults = ["answer lost"]
    entry = ana.postpone(iter([plan]), date(2020, 3, 1), by=timedelta(days=2))
    assert (entry.text, entry.at.date()) == ("Paint the shed", date(2020, 3, 3))
    assert local.user("ana").logs() == [entry]
    assert reader.by_id(plan.id) == {str(plan.id): plan}
    with pytest.raises(Forbidden):
        reader.postpone([plan], "2020-03-01", by=timedelta(days=2))


def test_a_write_whose_answer_is_lost_happens_once(remote, network, local):
    ana = remote().user("ana")
    network.faults = ["answer lost", 503, 429]
    entry = ana.log("Arrived")
    assert local.user("ana").logs() == [entry]


def test_what_must_not_be_repeated_is_not(remote, network):
    talk = remote().user("ana").thread("t")
    talk.extend([{"role": "user", "content": text} for text in "abc"])
    network.faults = [429, "answer lost"]
    with pytest.raises(StoreUnavailable, match="may have been done"):
        talk.pop()
    assert [message.text for message in talk.messages()] == ["a", "b"]


def test_it_gives_up_and_names_the_cause(remote, network):
    ana = remote().user("ana")
    network.faults, network.calls = [502] * 9, 0
    with pytest.raises(StoreUnavailable, match="answered 502 Bad Gateway"):
        ana.facts()
    assert network.calls == connection.ATTEMPTS


def test_a_bad_address_or_key_is_refused_at_once(url, host):
    with pytest.raises(WrongKey, match="WELLKEPT_API_KEY"):
        Memory(url)
    with pytest.raises(WrongKey, match="unknown, has expired or has been revoked"):
        Memory(url, api_key="wk_wrong")
    with pytest.raises(InvalidInput, match="give its key as api_key") as refusal:
        Memory(url.replace("//", "//me:hunter2@"), api_key="wk_1")
    assert "hunter2" not in str(refusal.value)
    with pytest.raises(StorageError, match="not wellkept's"):
        Memory(host(PlainTextResponse("Welcome")), api_key="wk_1")


def test_default_stands_for_what_the_key_sets(remote, local):
    bound = remote(user="zoë", project="shop", environment="live")
    fact = bound.user("default").remember("Owns a canoe")
    assert local.user("zoë", "shop", "live").facts() == [fact]
    for scope in [("bo",), ("zoë", "blog"), ("zoë", "shop", "test")]:
        with pytest.raises(Forbidden):
            bound.user(*scope).facts()


def test_an_unbound_key_needs_a_user_to_be_named(local, url, cli, tmp_path):
    env = {"WELLKEPT_API_KEY": local.keys.create(any_project=True)[1], "WELLKEPT_DB": url}
    env |= {"HOME": str(tmp_path), "CODEX_HOME": str(tmp_path / "codex")}
    history = HISTORIES / "chatgpt.json"
    for command in (["remember", "Rows"], ["mcp"], ["setup", "codex"], ["import", history]):
        assert "bound to no user" in cli(*command, env=env, code=2).stderr
    assert (local.scopes(), (tmp_path / "codex").exists()) == ([], False)
    cli("remember", "Rows", "--user", "default", env=env)
    assert [scope.user for scope in local.scopes()] == ["default"]


def test_a_hook_with_an_unbound_key_needs_a_user_too(remote, tmp_path):
    options = HookOptions.parse(["--host", "codex"])
    assert options.scopes(remote(user="ana"), tmp_path).general.scope.user == "ana"
    with pytest.raises(InvalidInput, match="bound to no user"):
        options.scopes(remote(), tmp_path)


def test_setup_does_not_put_all_repositories_in_one_project_unasked(local, url, cli, tmp_path):
    env = {"WELLKEPT_API_KEY": local.keys.create(user="ana")[1], "WELLKEPT_DB": url}
    env |= {"HOME": str(tmp_path), "CODEX_HOME": str(tmp_path / "codex")}
    env |= {f"XDG_{kind}_HOME": str(tmp_path / kind) for kind in ("CONFIG", "DATA", "CACHE")}
    assert "--any-project" in cli("setup", "codex", env=env, code=2).stderr
    cli("setup", "codex", "--project", "default", env=env)


def test_a_grant_names_a_shared_scope_of_the_keys_own_project(remote, local):
    ours, theirs = (local.shared("team", p).remember(f"Is {p}'s") for p in ("shop", "payroll"))
    shop = remote(project="shop", any_project=True, write_shared=["team"])
    assert shop.shared("team").facts() == [ours]
    assert [scope.project for scope in shop.shared_scopes()] == ["shop"]
    for attempt in [
        shop.shared("team", "payroll").facts,
        shop.shared("team", "payroll").erase,
        shop.user("ana", "payroll", shared=["team"]).context,
    ]:
        with pytest.raises(Forbidden, match="its own project"):
            attempt()
    assert local.shared("team", "payroll").facts() == [theirs]


def test_what_needs_the_store_itself_says_so(remote, url, tmp_path):
    store = remote()
    for attempt in [
        lambda: store.keys,
        lambda: store.backup(tmp_path / "copy.db"),
        lambda: store.erase("ana"),
        lambda: store.user("ana").sync(tmp_path),
        lambda: store.user("ana").import_(tmp_path),
        lambda: Memory(url, api_key="wk_1", model="openai:any"),
    ]:
        with pytest.raises(LocalOnly, match="server"):
            attempt()


def test_a_callers_own_count_bounds_a_block(local, url):
    local.user("ana").remember_many({"text": f"Has read volume {n} of it"} for n in range(60))
    with Memory(url, api_key=local.keys.create()[1], token_counter=len) as store:
        block = store.user("ana").context(budget=600)
    assert 400 < len(block.text) == block.tokens <= 600


def test_async(local, url):
    async def talk():
        async with AsyncMemory.open(url, api_key=local.keys.create()[1]) as store:
            ana = store.user("ana")
            fact = await ana.remember("Allergic to kiwi")
            await (opened := await ana.thread("t")).add("user", "What is for dessert?")
            return fact.id, (await opened.window(recall=200)).recalled

    id, recalled = asyncio.run(talk())
    assert recalled == (id,)


def test_it_loads_no_model(local, url):
    script = (
        "import sys, wellkept\n"
        "user = wellkept.Memory().user('ana')\n"
        "user.remember('Owns a canoe')\n"
        "print(user.recall('boat')[0].text, {'onnxruntime', 'tokenizers'} & set(sys.modules))"
    )
    env = os.environ | {"WELLKEPT_DB": url, "WELLKEPT_API_KEY": local.keys.create()[1]}
    said = subprocess.check_output([sys.executable, "-c", script], env=env, text=True)
    assert said == "Owns a canoe set()\n"


def test_the_command_line(local, url, cli, tmp_path):
    key = local.keys.create(user="ana")[1]

    def run(*arguments, **options):
        return cli(*arguments, "--db", url, env={"WELLKEPT_API_KEY": key}, **options)

    run("remember", "Owns a canoe")
    [fact] = local.user("ana").facts()
    for command in (["recall", "boat"], ["context"], ["list"], ["export"]):
        assert "Owns a canoe" in run(*command).stdout
    assert "Added 0" not in run("import", HISTORIES / "chatgpt.json").stdout
    assert "server" in run("doctor").stdout
    run("forget", fact.id, "--yes")
    assert local.user("ana").facts() == []
    assert "through a server" in run("backup", tmp_path / "copy.db", code=2).stderr


def test_an_export_goes_to_a_server_and_comes_back(remote, open_memory, tmp_path):
    old = open_memory(tmp_path / "old.db").user("someone")
    old.remember("Lives in Ghent", key="home", at="2020-01-01")
    old.remember("Lives in Turin", key="home")
    old.thread("t").add("user", "Where do I live?")
    old.thread("t").window(recall=300)
    old.export(tmp_path / "old.jsonl")
    ana = remote().user("ana")
    ana.log("So that the file's ids are taken")
    assert [ana.import_(tmp_path / "old.jsonl").added for _ in range(2)] == [3, 0]
    [home] = ana.facts()
    assert [fact.text for fact in ana.history(home.id)] == ["Lives in Ghent", "Lives in Turin"]
    assert f"#{home.id})" in ana.thread("t").messages()[0].recalled
    assert ana.export(io.StringIO()) == 4


def test_a_file_cannot_use_up_the_stores_ids(local, connect, open_memory, tmp_path):
    old = open_memory(tmp_path / "old.db").user("someone")
    old.log_many([{"text": "First"}, {"text": "Second"}])
    header, *records = old.records()
    header["last_id"] = records[-2]["id"] = 2**39
    body = "\n".join(map(json.dumps, [header, *records]))
    assert connect(local).post("/v1/import", content=body).json()["added"] == 2
    assert local.user("other").log("Next").id < 10


@pytest.mark.parametrize("body", [b"", b"\xff\xfe", b"PK\x03\x04", b'[{"what": 1}]', b"[" * 10**5])
def test_a_bad_file_is_refused_with_its_cause(local, connect, body):
    answer = connect(local).post("/v1/import", content=body)
    assert (answer.status_code, local.scopes()) == (422, [])


def test_an_export_of_a_project_goes_back_to_that_project(remote, open_memory, tmp_path):
    old = open_memory(tmp_path / "old.db").user("default", "shop")
    old.remember("Deploys on Tuesdays")
    old.export(file := tmp_path / "old.jsonl")
    anywhere, confined = remote(user="ana", any_project=True), remote(user="bo", project="blog")
    assert anywhere.import_(io.BytesIO(file.read_bytes())).scopes == (Scope("ana", "shop"),)
    assert anywhere.import_(file, project="app").scopes == (Scope("ana", "app"),)
    assert confined.import_(file).scopes == (Scope("bo", "blog"),)
    for part in ("user", "project", "environment"):
        with pytest.raises(InvalidInput, match="is empty"):
            anywhere.import_(file, **{part: ""})


def test_default_stands_for_what_the_key_sets_in_a_listing_too(remote):
    bound = remote(user="ana", project="shop", environment="live")
    bound.user("default").log("Arrived")
    found = bound.scopes(user="default", project="default", environment="default")
    assert found == [Scope("ana", "shop", "live")]


def test_it_embeds_what_its_key_may_write_and_counts_that_as_one_job(remote, local):
    turns = [{"role": "user", "content": text} for text in ("Owns a canoe", "Plays the oboe")]
    for user in (local.user("ana"), local.user("bo"), local.shared("team")):
        user.thread("t").merge(turns, defer=True)
    store, steps = remote(read_shared=["team"]), []
    assert store.user("ana").embed_pending(limit=0) == 0
    assert store.embed_pending(lambda *step: steps.append(step)) == 4
    assert (steps, local.count_pending()) == ([(2, 4), (4, 4)], 2)


def test_a_time_in_the_hour_that_comes_twice_keeps_its_side(open_memory, path, host):
    local = open_memory(path, timezone="Europe/Berlin")
    ana = Memory(host(create_app(local)), api_key=local.keys.create()[1]).user("ana")
    for fold in (0, 1):
        at = datetime.fromisoformat("2020-10-25T02:30").replace(fold=fold)
        entries = [ana.log("Woke", at=at), *ana.log_many([{"text": "Woke", "at": at}])]
        assert {each.at for each in entries} == {datetime(2020, 10, 25, fold, 30, tzinfo=UTC)}


def test_the_event_loop_never_waits_for_the_server(remote, clock, monkeypatch):
    store, senders, send = AsyncMemory(remote()), set(), connection.Connection.send

    def noted(*arguments, **options):
        senders.add(threading.current_thread())
        return send(*arguments, **options)

    async def read():
        return store.now(), [record["type"] async for record in store.user("ana").records()]

    monkeypatch.setattr(connection.Connection, "send", noted)
    now, types = asyncio.run(read())
    assert (now.date(), types[-1]) == (clock.now.date(), "end")
    assert senders and threading.current_thread() not in senders
