import json

import pytest

from wellkept import InvalidInput, NotFound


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
