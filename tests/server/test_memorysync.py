from datetime import timedelta

import httpx
import pytest
from memorysync import AuthError, BulkAddItem, MemorySyncClient, NotFoundError, RateLimitError
from memorysync import ValidationError as Refused


@pytest.fixture
def client_for(serve):
    def client_for(memory, **options):
        _, secret = memory.keys.create()
        return MemorySyncClient(secret, serve(memory, **options), end_user_id="u-42")

    return client_for


def test_a_memory_from_start_to_end(memory, user, client_for):
    client = client_for(memory)
    added = client.add("Allergic to peanuts", source="chat", tags=["diet"], session_id="s-1")
    client.add("Owns a canoe", source="import")
    assert client.get(added.id) == added
    assert user.get(added.id).text == "Allergic to peanuts"
    [best] = client.query("what food is unsafe?", k=1).memories
    assert (best.id, best.score > 0) == (added.id, True)
    [other] = client.query("what food is unsafe?", k=1, filters={"source": "import"}).memories
    assert other.text == "Owns a canoe"

    changed = client.update(added.id, importance=0.8, event_type="health", metadata={"a": 1})
    assert (changed.importance, changed.event_type, changed.tags) == (0.8, "health", ["diet"])
    assert changed.metadata == {"a": 1, "event_type": "health", "session_id": "s-1"}
    assert client.feedback(added.id, "negative").importance_after == 0.7
    assert not client.feedback(added.id, "retrieved").influenced_ranking

    newer = user.remember("No longer allergic", replaces=added.id)
    history = client.history(newer.id)
    assert [revision.event for revision in history.revisions] == ["created", "superseded"]
    assert len(client.export_all().memories) == 2
    assert client.forget([newer.id, 999]) == [newer.id]
    with pytest.raises(NotFoundError):
        client.get(added.id)
    assert (
        httpx.get(f"{client._base_url}/memory/{'9' * 5000}", headers=client._headers()).status_code
        == 404
    )


def test_a_client_ref_is_stored_once(memory, user, client_for, clock):
    client = client_for(memory)
    first = client.add("Plays oboe", client_ref="r-1")
    again = client.add("Plays the oboe", client_ref="r-1")
    assert (again.status, again.reason, again.memory_ids) == (
        "skipped",
        "already_ingested",
        [first.id],
    )
    clock.advance(days=400)
    items = [
        BulkAddItem("Plays an oboe", client_ref="r-1"),
        BulkAddItem("Plays oboe"),
        BulkAddItem(" "),
        BulkAddItem("Plays cello", client_ref="r-1", end_user_id="other"),
    ]
    report = client.bulk_add(items)
    assert [each.status for each in report.results] == ["skipped", "skipped", "rejected", "created"]
    assert (report.total, report.created, report.skipped, report.rejected) == (4, 1, 2, 1)
    assert [len(each.facts()) for each in (user, memory.user("other"))] == [1, 1]


def test_forgetting_by_filter(local, client_for, clock):
    client = client_for(local)
    kept, old = client.add("Owns a canoe"), client.add("Owns a bike", tags=["old"])
    assert client.forget(filters={"tags": ["old"]}, dry_run=True) == [old.id]
    assert client.forget(filters={"tags": ["old"]}) == [old.id]
    for unclear in ({"tier": "cold"}, {"tags": []}):
        with pytest.raises(Refused):
            client.forget(filters=unclear)
    assert client.forget(filters={"before": (clock.now + timedelta(1)).isoformat()}) == [kept.id]


def test_a_filter_s_time_without_an_offset_is_the_store_s(open_memory, path, client_for):
    in_tokyo = open_memory(path, timezone="Asia/Tokyo")
    fact = in_tokyo.user("u-42").remember("Owns a canoe", at="2020-06-30T20:00Z")
    client = client_for(in_tokyo)
    assert client.forget(filters={"before": "2020-07-01"}) == []
    assert client.forget(filters={"before": "2020-07-01T06:00:00"}) == [fact.id]


def test_purge_user(local, serve):
    _, secret = local.keys.create(user="u-42")
    url = serve(local)
    local.user("u-42").remember("Owns a canoe")
    with pytest.raises(Refused, match="whole account"):  # this client never sends the request
        MemorySyncClient(secret, url).purge_user()
    httpx.delete(f"{url}/memory/user/purge", headers={"X-API-Key": secret})
    assert local.scopes() == []


def test_refusals_become_the_client_s_errors(local, client_for):
    client = client_for(local, rate_limit=3)
    with pytest.raises(AuthError):
        MemorySyncClient("wrong", client._base_url).get(1)
    for call in (
        lambda: client.compose("{context}"),
        client.graph,
        lambda: client.summarize([1, 2]),
    ):
        with pytest.raises(NotFoundError, match="not supported"):
            call()
    with pytest.raises(RateLimitError) as refused:
        client.query("anything")
    assert 0 < refused.value.retry_after_seconds <= 20.01
