"""PostgreSQL as people run it: behind a pooler, on a managed host, or beside an application."""

import os
import shutil
import socket
import subprocess
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import psycopg
import pytest

from wellkept import StorageError
from wellkept.storage import shortlist

PGBOUNCER = shutil.which("pgbouncer", path=os.pathsep.join([os.environ["PATH"], "/usr/sbin"]))


def sql(url, statements):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statements)
        return [row[0] for row in cursor] if cursor.description else None


def home(url):
    return sql(url, "SELECT schemaname FROM pg_tables WHERE tablename = 'passages' ORDER BY 1")


def exercise(memory, name="ada"):
    user = memory.user(name)
    for city in ("Ghent", "Turin", "Oslo"):
        fact = user.remember(f"{name} lives in {city}", key="home")
        assert [hit.id for hit in user.recall("where do they live?")] == [fact.id]
    user.thread("t").add("user", "Hello")
    assert user.thread("t").window(recall=200).messages
    user.forget(fact.id)
    assert user.facts() == []


@pytest.fixture(autouse=True)
def with_pgvector(monkeypatch):
    """Every scope counts as large, so that searches use the extension's types and operators."""
    monkeypatch.setattr(shortlist, "LARGE_SCOPE", 0)


@pytest.fixture
def pooled(postgres_url, tmp_path):
    """The database through PgBouncer in transaction mode, with two sessions for all clients."""
    if not PGBOUNCER:
        pytest.skip("pgbouncer is not installed")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    real = urlsplit(postgres_url)
    login = f"user={real.username}" + (f" password={real.password}" if real.password else "")
    (tmp_path / "pgbouncer.ini").write_text(
        f"[databases]\n* = host={real.hostname} port={real.port or 5432} {login}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        "auth_type = any\npool_mode = transaction\ndefault_pool_size = 2\nserver_round_robin = 1\n"
    )
    unprivileged = ["--user", "nobody"] if os.geteuid() == 0 else []  # it will not run as root
    with subprocess.Popen([PGBOUNCER, "-q", *unprivileged, tmp_path / "pgbouncer.ini"]) as process:
        try:
            while process.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.02)
            yield f"postgresql://{real.username}@127.0.0.1:{port}{real.path}"
        finally:
            process.terminate()


@pytest.fixture
def role(postgres_url):
    """The name and URL of a role that may do nothing but connect."""
    name, real = f"app_{uuid.uuid4().hex}", urlsplit(postgres_url)
    sql(postgres_url, f"CREATE ROLE {name} LOGIN PASSWORD '{name}'")
    sql(postgres_url, "REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    yield name, real._replace(netloc=f"{name}:{name}@{real.netloc.rpartition('@')[2]}").geturl()
    sql(postgres_url, f"DROP OWNED BY {name} CASCADE; DROP ROLE {name}")


def test_behind_pgbouncer_in_transaction_mode(postgres_url, pooled, open_memory):
    database = urlsplit(postgres_url).path[1:]
    sql(postgres_url, f"ALTER DATABASE {database} SET synchronous_commit = off")
    sql(postgres_url, "CREATE TABLE items (sku text)")
    servers = [open_memory(pooled) for _ in range(2)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: exercise(servers[n % 2], f"user{n}"), range(12)))
    for _ in range(2):  # each of the pooler's sessions is as the application expects to find it
        assert sql(pooled, "SELECT count(*) FROM pg_prepared_statements") == [0]
        assert sql(pooled, "SHOW synchronous_commit") == ["off"]
        assert sql(pooled, "SELECT current_schema()") == ["public"]


def test_with_pgvector_off_the_search_path(postgres_url, open_memory):
    sql(postgres_url, 'CREATE SCHEMA "Add-ons"; CREATE EXTENSION vector SCHEMA "Add-ons"')
    for _ in range(2):
        exercise(open_memory(postgres_url))


@pytest.mark.parametrize("table", ["items", "settings", "ids", "orders"])
def test_beside_an_applications_tables(postgres_url, open_memory, table):
    sql(postgres_url, f"CREATE TABLE {table} AS SELECT 'theirs' AS note")
    with ThreadPoolExecutor(3) as pool:
        servers = list(pool.map(lambda _: open_memory(postgres_url), range(3)))
    exercise(servers[0])
    assert open_memory(postgres_url).user("ada").stats().messages == 1
    assert home(postgres_url) == ["wellkept"]
    assert sql(postgres_url, f"SELECT note FROM {table}") == ["theirs"]


def test_a_store_stays_where_it_is_when_an_application_moves_in(postgres_url, open_memory):
    fact = open_memory(postgres_url).user("ada").remember("Owns a canoe")
    sql(postgres_url, "CREATE TABLE orders (sku text); CREATE SCHEMA wellkept")
    assert open_memory(postgres_url).user("ada").facts() == [fact]
    assert home(postgres_url) == ["public"]


def test_two_search_paths_are_two_stores(postgres_url, open_memory):
    for name in "ab":
        sql(postgres_url, f"CREATE SCHEMA {name}; CREATE TABLE {name}.items (sku text)")
    one, other = (open_memory(f"{postgres_url}?options=-csearch_path%3D{name}") for name in "ab")
    one.user("ada").remember("Owns a canoe")
    exercise(other)
    assert home(postgres_url) == ["wellkept_a", "wellkept_b"]


@pytest.mark.parametrize("may_create_tables", [False, True])
def test_a_role_that_cannot_make_a_schema_is_told_what_to_ask_for(
    postgres_url, role, open_memory, may_create_tables
):
    name, url = role
    sql(postgres_url, "CREATE EXTENSION vector; CREATE TABLE items (sku text)")
    if may_create_tables:
        sql(postgres_url, f"GRANT CREATE ON SCHEMA public TO {name}")
    with pytest.raises(StorageError, match="administrator") as refused:
        open_memory(url)
    sql(postgres_url, str(refused.value).partition("run: ")[2])
    exercise(open_memory(url))
