from dataclasses import replace
from datetime import timedelta

import pytest

from wellkept import Conflict, InvalidInput, NotFound

pytestmark = pytest.mark.remote

PRIVATE_KEY = (
    "-----BEGIN RSA PRIVATE KEY-----\nMIIEpAIBAAKCAQEAzebra\n-----END RSA PRIVATE KEY-----"
)


@pytest.fixture
def documents(user):
    return user.documents


def test_values_come_back_as_they_were_put(documents):
    for value in ["", " text\r\n", "nul\0", None, 0, False, [], {"a": [1, {"b": None}], "é": 1.5}]:
        assert documents.put("key", value).value == value
        assert documents.get("key").value == value
    assert documents.get("other") is None


def test_a_second_put_replaces_the_value_and_what_search_sees(user, documents, clock):
    first = documents.put("pet", {"animal": "parrot"})
    clock.advance(hours=1)
    second = documents.put("pet", {"animal": "tortoise"})
    assert (second.id, second.created_at, second.at) == (first.id, first.at, clock.now)
    assert [hit.text for hit in user.recall("parrot", kinds=["document"])] == ["animal: tortoise"]


def test_listing_by_prefix_is_literal_ordered_and_paged(documents):
    for key in ["a_/é", "a_/b", "a_/B", "ax/b", "A_/b", "a%"]:
        documents.put(key, {"size": len(key.encode())})
    assert documents.keys("a_/") == ["a_/B", "a_/b", "a_/é"]
    assert documents.keys("a%") == ["a%"]
    assert [each.key for each in documents.list("a_", after="a_/B", limit=1)] == ["a_/b"]
    assert [each.key for each in documents.list(matching={"size": {"$gt": 4}})] == ["a_/é"]


def test_search_filters_before_the_cut(documents):
    documents.put("a/1", {"note": "Likes hiking in the Alps", "public": True})
    documents.put("b/1", {"note": "Likes hiking", "public": False})
    documents.put("b/2", {"note": "Bakes bread", "public": True})
    documents.put("b/3", {"note": "Likes hiking", "public": True}, text="")
    [hit] = documents.search("hiking", prefix="b/", matching={"public": True}, k=1)
    assert hit.item.key == "b/2"


def test_documents_stay_apart_from_facts_and_other_scopes(memory, user, documents):
    document = documents.put("home", "Lives in Lisbon")
    user.remember("Lives in Porto", key="home")
    assert documents.get("home") == document
    assert "Lisbon" not in user.context("Lisbon").text
    assert "Lisbon" in user.context("Lisbon", kinds=["document"]).text
    assert memory.user("other").documents.list() == []


def test_credentials_are_kept_but_not_indexed(user, documents):
    documents.put("deploy", f"Deploy notes\n{PRIVATE_KEY}")
    assert PRIVATE_KEY in documents.get("deploy").value
    [hit] = documents.search("MIIEpAIBAAKCAQEAzebra")
    assert "zebra" not in hit.text
    assert "zebra" not in user.context("deploy notes", kinds=["document"]).text


def test_a_fields_name_can_mark_a_credential(documents):
    document = documents.put("login", {"site": "intranet", "password": "Zebra-4-k9x!Qw"})
    assert "intranet" in document.text
    assert "Zebra" not in document.text


def test_rename_moves_all_or_none(documents):
    first, _ = documents.put("a", 1), documents.put("b", 2)
    with pytest.raises(Conflict):
        documents.rename({"a": "c", "b": "c"})
    with pytest.raises(NotFound):
        documents.rename({"a": "c", "missing": "d"})
    assert documents.keys() == ["a", "b"]
    documents.rename({"a": "c"})
    assert documents.get("c").id == first.id


def test_a_put_can_require_that_nothing_changed(documents):
    read = documents.put("count", 1, expected=None)
    documents.put("count", 2, expected=read)
    for stale in (read, None):
        with pytest.raises(Conflict):
            documents.put("count", 3, expected=stale)
    assert documents.get("count").value == 2


def test_expiry_and_renewal(documents, clock):
    first = documents.put("brief", "A passing thought", ttl=timedelta(minutes=10))
    documents.put("lasting", 1)
    for _ in range(2):
        clock.advance(minutes=9)
        documents.renew("brief", "lasting")
    assert documents.get("brief").at == first.at
    clock.advance(minutes=10)
    documents.renew("brief")
    assert documents.get("brief") is None
    assert [hit.item.key for hit in documents.search("thought")] == documents.keys() == ["lasting"]
    assert documents.put("brief", "Again").id != first.id


@pytest.mark.local
def test_an_export_carries_documents_and_their_expiry(memory, user, documents, clock, tmp_path):
    documents.put("brief", {"note": "Hiking"}, text="", ttl=timedelta(minutes=10))
    documents.put("login", PRIVATE_KEY)
    user.export(tmp_path / "all.jsonl")
    copy = memory.user("copy")
    copy.import_(tmp_path / "all.jsonl")
    assert [replace(each, id=0) for each in copy.documents.list()] == [
        replace(each, id=0) for each in documents.list()
    ]
    clock.advance(minutes=10)
    assert memory.sweep().documents == 2


def test_delete_leaves_no_bytes(open_memory, path, stored_bytes):
    documents = open_memory(path).user("u").documents
    documents.put("note", "codeword marzipan")
    documents.put("note", "codeword nougat")
    assert documents.delete("note", "missing") == 1
    assert b"marzipan" not in stored_bytes()
    assert b"nougat" not in stored_bytes()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"key": ""}, "key is empty"),
        ({"value": {1, 2}}, "must be JSON"),
        ({"value": "x" * 2_000_001}, "limit"),
        ({"ttl": 5}, "timedelta"),
        ({"text": 5}, "must be a string"),
    ],
)
def test_bad_input(open_memory, path, arguments, cause):
    with pytest.raises(InvalidInput, match=cause):
        open_memory(path).user("u").documents.put(**{"key": "k", "value": 1} | arguments)
