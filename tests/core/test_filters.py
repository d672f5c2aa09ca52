import pytest

pytestmark = pytest.mark.remote


def test_conditions_on_metadata(user):
    sizes = [2, 9, 30, "9", True, None]
    user.remember_many(
        {"text": f"Box {size!r}", "metadata": {"size": size, "in": {"room": n % 2}}}
        for n, size in enumerate(sizes)
    )
    for where, expected in [
        ({"size": {"$gte": 5, "$lte": 10}}, [9]),
        ({"size": {"gt": 5, "lt": 10}}, [9]),
        ({"size": 9.0}, [9]),
        ({"size": 1}, []),
        ({"size": {"$in": [2, "9"]}}, [2, "9"]),
        ({"size": {"$ne": None}, "in": {"room": 1}}, [9, "9"]),
    ]:
        assert [fact.metadata["size"] for fact in user.facts(where=where)] == expected
        found = {hit.metadata["size"] for hit in user.recall("box", where=where)}
        assert found == set(expected)


def test_filters_apply_before_the_cut(user):
    user.remember_many({"text": f"Coffee order {n}"} for n in range(150))
    tagged = user.remember("Owns a tent", tags=["gear", "outdoor"], at="2020-05-05")
    user.remember("Owns a drill", tags=["gear"])
    entry = user.log("Pitched the tent")
    for only, expected in [
        ({"tags": ["gear", "outdoor"]}, tagged),
        ({"since": "2020-05-05", "until": "2020-05-05"}, tagged),
        ({"kinds": "log"}, entry),
    ]:
        assert [hit.item for hit in user.recall("coffee order", k=2, **only)] == [expected]
