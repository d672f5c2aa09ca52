import itertools
import os
import shutil
import socket
import subprocess
import tempfile
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest

from wellkept import Memory, NotFound, WellkeptError
from wellkept.storage.postgres import POOL_SIZE

BINARIES = os.environ.get("WELLKEPT_TEST_POSTGRES_BIN")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Database:
    """A PostgreSQL server of the test's own, whose default is to acknowledge before it writes."""

    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.url = f"postgresql://postgres:marzipan@127.0.0.1:{self.port}/postgres"
        self.owner = "nobody" if os.geteuid() == 0 else None  # it will not run as root
        if self.owner:
            shutil.chown(folder, self.owner)
        self.run("initdb", "--username=postgres", "--encoding=UTF8", "--auth=trust", "--no-sync")

    def run(self, program, *arguments, check=True):
        command = [Path(BINARIES, program), "-D", "data", *arguments]
        subprocess.run(command, cwd=self.folder, user=self.owner, check=check)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k '' -c synchronous_commit=off -c fsync=off"
        self.run("pg_ctl", "start", "-l", "log", "-o", options)

    def crash(self):
        self.run("pg_ctl", "stop", "--mode=immediate", check=False)


@pytest.fixture
def database():
    if not BINARIES:
        pytest.skip("no PostgreSQL to restart: set WELLKEPT_TEST_POSTGRES_BIN to its bin folder")
    with tempfile.TemporaryDirectory() as folder:  # `nobody` cannot enter pytest's own
        database = Database(folder)
        database.start()
        yield database
        database.crash()


def test_a_crash_gives_503s_then_recovery_and_loses_nothing(database, open_memory, connect, caplog):
    memory = open_memory(database.url)
    api, idle = connect(memory, rate_limit=0), connect(open_memory(database.url))
    acknowledged, statuses, done = [], set(), threading.Event()

    def keep_writing(writer):
        for text in (f"Writer {writer} did step {n}" for n in itertools.count()):
            while not done.is_set():
                answer = api.post("/v1/log", json={"text": text}, headers={"Idempotency-Key": text})
                statuses.add(answer.status_code)
                if answer.is_success:
                    acknowledged.append(text)
                    break
                time.sleep(0.05)
            else:
                return

    def wait_for_writes(count):
        goal, deadline = len(acknowledged) + count, time.monotonic() + 30
        while len(acknowledged) < goal:
            assert time.monotonic() < deadline
            time.sleep(0.01)

    with ThreadPoolExecutor(4) as pool:
        writers = pool.map(keep_writing, range(4))
        try:
            wait_for_writes(20)
            database.crash()
            down = [api.get(path) for path in ("/health", "/ready", "/v1/stats")]
            database.start()
            # The very first request succeeds, also on a server whose connections all died unseen.
            assert [each.get("/v1/stats").status_code for each in (api, idle)] == [200, 200]
            wait_for_writes(40)
        finally:
            done.set()
        list(writers)
    assert [answer.status_code for answer in down] == [200, 503, 503]
    assert down[-1].headers["Retry-After"] == "1"
    assert statuses == {200, 503}
    assert sorted(entry.text for entry in memory.user("u-42").logs()) == sorted(acknowledged)
    assert "marzipan" not in caplog.text + down[-1].text


def test_servers_may_start_at_once_whatever_the_default_isolation(postgres_url, open_memory):
    url = f"{postgres_url}?options=-cdefault_transaction_isolation%3Dserializable"
    together = threading.Barrier(8)

    def start(_):
        together.wait()
        return open_memory(url).user("a").remember("Owns a canoe").id

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(start, range(8)))) == 1


def test_what_one_server_replaces_or_forgets_the_other_never_returns(target, open_memory, connect):
    one, other = (connect(open_memory(target)) for _ in range(2))

    def recalled():
        return [hit["text"] for hit in other.post("/v1/recall", json={"query": "city"}).json()]

    for city in ("Lives in Ghent", "Lives in Turin"):
        id = one.post("/v1/facts", json={"text": city, "key": "home"}).json()["id"]
        assert recalled() == [city]
    one.delete(f"/v1/items/{id}")
    assert recalled() == []
    for city in ("Lives in Oslo", "Lives in Bern"):  # each time, a new scope at the same revision
        one.delete("/v1/user")
        one.post("/v1/facts", json={"text": city})
        assert recalled() == [city]


def test_failures_do_not_use_up_the_connections(postgres_url, open_memory):
    user = open_memory(postgres_url).user("a")
    for _ in range(POOL_SIZE + 1):
        with pytest.raises(NotFound):
            user.retire(1)
        with pytest.raises(WellkeptError, match="refused"), user._scoped.write() as tx:
            tx.run("SELECT 1 / 0")
    assert user.remember("Owns a canoe") in user.facts()


@pytest.mark.parametrize(
    "rest",
    [
        "ada:marzipan@{host}/db",
        "ada:mar%zipan@{host}/db",
        "ada:mar%FFzipan@{host}/db",
        "ada:mar zipan@{host}/db",
        "ada:mar@zipan@{host}/db",
        "ada:mar/zipan@{host}/db",
        "ada:marzipan@[::1/db",
        "{host}/db?password=mar&zipan",
    ],
)
def test_no_error_holds_the_password(rest, monkeypatch):
    def connect(**parameters):
        assert parameters["host"] == "127.0.0.1"
        return real(**parameters)

    real = psycopg.connect
    monkeypatch.setattr(psycopg, "connect", connect)
    with socket.socket() as unanswered, pytest.raises(WellkeptError) as failed:
        unanswered.bind(("127.0.0.1", 0))
        Memory("postgresql://" + rest.format(host=f"127.0.0.1:{unanswered.getsockname()[1]}"))
    assert "zipan" not in "".join(traceback.format_exception(failed.value))
