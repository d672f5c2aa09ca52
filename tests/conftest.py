import os
import subprocess
import sys
import threading
import uuid
from collections import Counter
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

import pytest
from hypothesis import HealthCheck, settings

from wellkept import Memory, ModelError
from wellkept.models.choice import choose_embedder

pytest_plugins = [f"fixtures.{name}" for name in "browser folders models service talking".split()]

UNFETCHED = "the multilingual model cannot be fetched"  # the one skip that CI allows
POSTGRES = os.environ.get("WELLKEPT_TEST_POSTGRES")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")

# The developer's own settings and keys must not reach a test.
for name in list(os.environ):
    if name.startswith(("WELLKEPT_", "ANTHROPIC_", "OPENAI_")) and "_TEST_" not in name:
        del os.environ[name]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return fail_if_skipped((yield))


def pytest_terminal_summary(terminalreporter):
    """One line for each reason to skip, where pytest would give one for each test."""
    reasons = Counter(report.longrepr[2] for report in terminalreporter.stats.get("skipped", ()))
    for reason, count in reasons.items():
        terminalreporter.line(f"{reason} ({count} tests)", yellow=True)


def fail_if_skipped(report):
    """In CI everything is installed, so a skip means that something went untested."""
    must_run = os.environ.get("WELLKEPT_TEST_NO_SKIPS") and UNFETCHED not in str(report.longrepr)
    if report.skipped and must_run:
        report.outcome, report.longrepr = "failed", f"Skipped: {report.longrepr}"
    return report


class Clock:
    def __init__(self):
        self.now = datetime(2026, 7, 15, 12, tzinfo=UTC)

    def __call__(self):
        return self.now

    def advance(self, **delta):
        self.now += timedelta(**delta)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture(scope="session")
def embedder():
    """The real default model, loaded once."""
    return choose_embedder(None)


@pytest.fixture(scope="session")
def multilingual():
    embedder = choose_embedder("multilingual")
    try:
        embedder.embed(["Fetch it if need be."])
    except ModelError as error:
        if not str(error).startswith("Could not fetch"):
            raise
        pytest.skip(f"{UNFETCHED}: {error}")
    return embedder


@pytest.fixture
def path(tmp_path):
    return tmp_path / "store" / "memory.db"


@pytest.fixture
def postgres_url():
    """A new, empty database."""
    if not POSTGRES:
        pytest.skip("no PostgreSQL: set WELLKEPT_TEST_POSTGRES to a server's URL")
    import psycopg

    name = f"wellkept_{uuid.uuid4().hex}"
    with psycopg.connect(POSTGRES, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
    yield urlsplit(POSTGRES)._replace(path=f"/{name}").geturl()
    with psycopg.connect(POSTGRES, autocommit=True) as admin:
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


class Served(str):
    """The path of a store that `open_memory` puts behind a server, and opens by its URL."""


@pytest.fixture(params=["sqlite", "postgres", "remote"])
def target(request):
    """Runs a test on each store and, if it is marked `remote`, through a server too."""
    place = request.getfixturevalue("postgres_url" if request.param == "postgres" else "path")
    return Served(place) if request.param == "remote" else str(place)


def pytest_collection_modifyitems(items):
    def applies(item):
        if getattr(item, "callspec", None) and item.callspec.params.get("target") == "remote":
            return item.get_closest_marker("remote") and not item.get_closest_marker("local")
        return True

    items[:] = filter(applies, items)


@pytest.fixture
def host():
    """Serves applications on loopback until the test ends, and gives their URLs."""
    import uvicorn

    from wellkept.server.listening import listen

    def host(app, lifespan="off"):
        listener, url = stack.enter_context(listen("127.0.0.1", 0))
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan=lifespan, ws="none"))
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        return url

    with ExitStack() as stack:
        yield host


@pytest.fixture
def open_memory(embedder, clock, request):
    """Opens stores with the shared embedder and the test's clock, and closes them afterwards."""
    opened = []

    def open_memory(target, **options):
        defaults = {"embedder": embedder, "clock": clock, "timezone": "UTC"}
        opened.append(Memory(target, **defaults | options))
        if isinstance(target, Served):
            from wellkept.server import create_app

            url = request.getfixturevalue("host")(create_app(opened[-1], rate_limit=0))
            opened.append(Memory(url, api_key=opened[-1].keys.create(any_project=True)[1]))
        return opened[-1]

    yield open_memory
    for memory in opened:
        memory.close()


@pytest.fixture
def memory(open_memory, target):
    return open_memory(target)


@pytest.fixture
def user(memory):
    return memory.user("u-42")


@pytest.fixture
def stored_bytes(path):
    """Reads the SQLite file and its WAL. Another process does it, to keep this one's locks."""
    script = (
        "import pathlib, sys\n"
        "for f in pathlib.Path(sys.argv[1]).iterdir(): sys.stdout.buffer.write(f.read_bytes())"
    )
    return lambda: subprocess.check_output([sys.executable, "-I", "-S", "-c", script, path.parent])


@pytest.fixture
def cli(path):
    """Runs the real command on the SQLite store, and checks its exit code."""

    def run(*arguments, code=0, input="", env=None):
        done = subprocess.run(
            [sys.executable, "-m", "wellkept", *map(str, arguments)],
            env=os.environ | {"WELLKEPT_DB": str(path), "WELLKEPT_TIMEZONE": "UTC"} | (env or {}),
            input=input,
            capture_output=True,
            encoding="utf-8",
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == code, done.stdout + done.stderr
        return done

    return run
