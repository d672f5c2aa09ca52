"""A search's filter must agree with the plain test that listings use, through any changes."""

import random

import pytest

from wellkept.search import label_index
from wellkept.search.labels import Labels

VALUES = [None, True, 0, 1, 1.0, 2.5, 2**60, 2**60 + 1, "", "1", "b", [1], [], {}, {"a": 1}]
ORDERED = [value for value in VALUES if type(value) in (int, float, str)]


class Lengths:
    name = "lengths"

    def embed(self, texts):
        return [[1, len(text)] for text in texts]


def labels(chance):
    fields = chance.sample("abc", chance.randrange(3))
    return {
        "tags": chance.sample("xyz", chance.randrange(3)),
        "metadata": {field: chance.choice(VALUES) for field in fields},
    }


def condition(chance):
    test = chance.choice(
        [
            {chance.choice(["$eq", "$ne"]): chance.choice(VALUES)},
            {chance.choice(["$in", "$nin"]): chance.sample(VALUES, chance.randrange(4))},
            {chance.choice(["$gt", "$gte", "$lt", "$lte"]): chance.choice(ORDERED)},
        ]
    )
    return {chance.choice(["a", "b", "c", "b.a"]): chance.choice([test, test, {"a": test}])}


@pytest.mark.parametrize("seed", range(2))
def test_a_search_filters_as_a_listing_does(open_memory, target, monkeypatch, seed):
    monkeypatch.setattr(label_index, "FIELDS_KEPT", 3)
    chance = random.Random(seed)
    reader, writer = (open_memory(target, embedder=Lengths()).user("u") for _ in range(2))
    facts = writer.remember_many({"text": f"Fact {n}", **labels(chance)} for n in range(40))
    passed = 0
    for step in range(120):
        if step % 12 == 3:
            writer.remember(f"Later fact {step}", **labels(chance))
            writer.thread("t").add("user", "", metadata={"a": 1})  # it has no row in the index
        elif step % 12 == 7:
            writer.update(chance.choice(facts).id, **labels(chance))
        elif step % 24 == 11:
            writer.forget(facts.pop(chance.randrange(len(facts))).id)
        tags, where = chance.sample("xyz", chance.choice([0, 0, 1, 2])), condition(chance)
        wanted = {f.id for f in writer.facts() if Labels(tags, where).passes(f.tags, f.metadata)}
        assert {hit.id for hit in reader.recall("fact", k=99, tags=tags, where=where)} == wanted
        passed += len(wanted)
    assert passed > 300
