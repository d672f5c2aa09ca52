import io
import json

import pytest

from wellkept import InvalidInput, Memory, NotFound, StorageError

pytestmark = pytest.mark.remote


def nested(depth):
    value = {}
    for _ in range(depth):
        value = {"in": value}
    return value


CYCLE = {}
CYCLE["a"] = CYCLE["b"] = CYCLE

BAD_FACTS = {
    "empty": {"text": " \n"},
    "must be a string": {"text": b"bytes"},
    "NUL": {"text": "left\x00right"},
    "surrogate": {"text": "half \ud83d"},
    "limit is 100,000": {"text": "x" * 100_001},
    "512": {"key": "é" * 300},
    "limit is 100": {"tags": [str(n) for n in range(101)]},
    "from 0 to 1": {"importance": float("nan")},
    "true or false": {"pinned": "yes"},
    "2026-03-01": {"at": "01/02/2024"},
    "years": {"at": "9999-12-31"},
    "must be a dict": {"metadata": [1]},
    "nested deeper": {"metadata": nested(5_000)},
    "larger than": {"metadata": CYCLE},
    "65,536": {"metadata": {"big": "x" * 70_000}},
    "holds a set": {"metadata": {"a": {1}}},
    "must be strings": {"metadata": {1: 2}},
    "cannot express": {"metadata": {"a": float("inf")}},
}


def test_a_bad_fact_is_refused_by_its_cause(memory, user):
    for cause, arguments in BAD_FACTS.items():
        if memory.api_key:  # what cannot be sent as JSON is refused for that, by its name
            cause = "|".join([cause, *arguments])
        with pytest.raises(InvalidInput, match=cause):
            user.remember(**{"text": "Fine"} | arguments)
    assert user.facts() == []


def test_the_limit_on_nesting_is_the_same_in_a_batch(user):
    [fact] = user.remember_many([{"text": "Deep", "metadata": nested(32)}])
    assert "Deep" in user.quote([fact])
    with pytest.raises(InvalidInput, match="nested deeper"):
        user.remember_many([{"text": "Deeper", "metadata": nested(33)}])


def test_a_bad_search_is_refused_by_its_cause(user):
    for cause, arguments in {
        "empty": {"query": ""},
        "1 to 1,000": {"k": 1_001},
        "one or more of": {"kinds": ["facts"]},
        "operators are": {"where": {"size": {"$near": 3}}},
        "takes a list": {"where": {"size": {"$in": 3}}},
    }.items():
        with pytest.raises(InvalidInput, match=cause):
            user.recall(**{"query": "Fine"} | arguments)


def test_odd_ids(user):
    for id in (0, -1, 10**30):
        with pytest.raises(NotFound):
            user.get(id)
    with pytest.raises(InvalidInput):
        user.get("1")


def test_nul_is_kept_inside_json(user):
    fact = user.remember("Fine", metadata={"raw": "left\x00right"})
    assert user.facts(where={"raw": "left\x00right"}) == [fact]


def test_bad_arguments_to_memory_leave_no_file(path):
    with pytest.raises(InvalidInput, match="time zone"):
        Memory(path, timezone="Mars/Olympus")
    with pytest.raises(InvalidInput, match="mysql"):
        Memory("mysql://localhost/db")
    assert not path.parent.exists()


def test_a_closed_memory_says_so(memory, user):
    memory.close()
    with pytest.raises(StorageError, match="closed"):
        user.facts()


def test_only_items_can_be_quoted(user):
    fact = user.remember("Owns a canoe")
    for wrong in (user.recall("canoe"), [fact.id], fact):
        for attempt in (user.quote, lambda found: user.excerpts(found, "canoe")):
            with pytest.raises(InvalidInput, match="found must"):
                attempt(wrong)


def test_a_bad_flag_is_refused_before_anything_is_stored(user):
    turns = [{"role": "user", "content": "Hello"}]
    with pytest.raises(InvalidInput, match="defer"):
        user.thread("t").merge(turns, defer="no")
    with pytest.raises(InvalidInput, match="defer"):
        user.import_(io.StringIO(json.dumps(turns)), defer="no")
    assert user.threads() == []
