import gzip
import json
from contextlib import closing
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from pathlib import Path

import apsw
import pytest

from wellkept import ApiKey, InvalidInput, NotFound


def test_a_key_works_until_it_is_revoked(memory):
    key, secret = memory.keys.create(project="site", user="ada", read_only=True, name="widget")
    other, _ = memory.keys.create()
    assert (key.project, key.environment, key.user) == ("site", "default", "ada")
    assert memory.keys.verify(secret) == key
    assert set(memory.keys.list()) == {key, other}
    assert memory.keys.revoke(key.id) == key
    assert memory.keys.verify(secret) is None
    assert memory.keys.list() == [other]
    with pytest.raises(NotFound):
        memory.keys.revoke(key.id)


def test_a_leaked_key_can_be_revoked_as_it_was_found(memory):
    key, secret = memory.keys.create()
    assert memory.keys.revoke(secret) == key
    assert memory.keys.verify(secret) is None


def test_nothing_but_the_secret_verifies(memory):
    key, secret = memory.keys.create()
    altered = secret[:-1] + ("1" if secret.endswith("0") else "0")
    for wrong in ("", key.id, altered, secret + "\n", "\ud800", "\0"):
        assert memory.keys.verify(wrong) is None


def test_an_empty_user_does_not_make_a_key_for_all_users(memory):
    with pytest.raises(InvalidInput, match="empty"):
        memory.keys.create(user="")


def test_the_commands(cli, stored_bytes):
    [secret] = cli("keys", "create", "--user", "ada", "--read-only").stdout.splitlines()
    assert secret.split("_")[2].encode() not in stored_bytes()
    listed = cli("keys", "list", "--json").stdout
    [key] = json.loads(listed)
    assert secret not in listed
    assert (key["user"], key["read_only"]) == ("ada", True)
    cli("keys", "revoke", key["id"])
    assert cli("keys", "list").stdout == "No keys.\n"


def test_a_key_expires_on_every_way_in(memory, connect, clock):
    api = connect(memory, key={"ttl": timedelta(days=30)})
    [key], secret = memory.keys.list(), api.headers["X-API-Key"]
    assert key.expires_at == clock.now + timedelta(days=30)
    api.post("/ui/sign-in", data={"key": secret})
    clock.advance(days=30, seconds=-1)
    assert [api.get(path).status_code for path in ("/v1/facts", "/ui/users")] == [200, 200]
    clock.advance(seconds=1)
    for path in ("/v1/facts", "/ui/users", "/mcp", "/memory/export", "/metrics"):
        assert api.get(path).status_code == 401
    assert "expired" in api.get("/v1/facts").json()["detail"]
    assert memory.keys.revoke(key.id) == key


def test_a_key_for_metrics_opens_nothing_else(memory, connect):
    api = connect(memory, key={"metrics_only": True})
    assert "wellkept_pending_items" in api.get("/metrics").text
    for path in ("/v1/facts", "/v1/users", "/v1/calls/memory.scopes", "/mcp", "/memory/export"):
        assert (api.get(path).status_code, api.post(path).status_code) == (403, 403)
    assert api.post("/ui/sign-in", data={"key": api.headers["X-API-Key"]}).status_code == 401
    api.cookies["wellkept_session"] = api.headers["X-API-Key"]
    assert api.get("/ui/users").status_code == 401
    with pytest.raises(InvalidInput, match="reaches no user"):
        memory.keys.create(metrics_only=True, read_shared=["team"])


def test_the_commands_show_what_limits_a_key(cli):
    made = cli("keys", "create", "--metrics-only", "--ttl-days", 7, env={"WELLKEPT_USER": "ada"})
    assert "can read /metrics only, until 20" in made.stderr
    assert "Expires" in cli("keys", "list").stdout


def test_a_key_of_format_2_opens_whole(open_memory, tmp_path):
    released = Path(__file__).parents[1] / "transfer" / "released" / "2.db.gz"
    (path := tmp_path / "old.db").write_bytes(gzip.decompress(released.read_bytes()))
    secret = f"wk_{'a' * 12}_{'b' * 48}"
    with closing(apsw.Connection(str(path))) as old:
        row = ("a" * 12, sha256(secret.encode()).hexdigest(), '["docs"]', '["team"]')
        old.execute(
            "INSERT INTO api_keys VALUES (?, ?, 'ci', 'shop', 'live', 'ada', 0, 0, ?, ?, 1)", row
        )
    made = datetime.fromtimestamp(0, UTC)
    assert open_memory(path).keys.verify(secret) == ApiKey(
        "a" * 12, "ci", "shop", "live", "ada", False, made, ("docs",), ("team",), any_project=True
    )


def test_an_unbound_key_that_names_nobody_is_refused_on_every_way_in(local, connect):
    api, fact = connect(local), {"text": "Owns a canoe"}
    del api.headers["X-End-User-ID"]
    call = {"name": "remember", "arguments": fact}
    for path, body in {
        "/v1/facts": fact,
        "/v1/calls/user.remember": call,
        "/mcp": {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call},
        "/memory/add": fact,
        "/memory/bulk-add": {"items": [fact | {"end_user_id": "ana"}, fact]},
    }.items():
        for headers in ({}, {"X-End-User-ID": ""}):
            answer = api.post(path, json=body, headers=headers)
            assert (answer.status_code, "bound to no user" in answer.text) == (400, True), path
    assert local.scopes() == []
