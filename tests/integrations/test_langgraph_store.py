import asyncio
import math
import uuid

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.config import get_config, get_store
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.store.base import GetOp, Item, ListNamespacesOp, MatchCondition, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore

from wellkept.integrations.langgraph import WellkeptStore

pytestmark = pytest.mark.remote

namespaces = st.sampled_from([("a",), ("a", "b"), ("a/b",), ("ab", "%2F"), ("a", "b", "é")])
keys = st.sampled_from(["b", "b/é", ""])
sizes = st.sampled_from([2, 9, 9.0, 30])
colours = st.sampled_from(["red", None, ["red"], {"shade": "dark", "hue": 3}])
values = st.fixed_dictionaries({"size": sizes}, optional={"colour": colours})
operators = st.sampled_from(["$eq", "$ne", "$gt", "$gte", "$lt", "$lte"])
filters = st.fixed_dictionaries(
    {},
    optional={
        "size": sizes | st.dictionaries(operators, sizes, min_size=1, max_size=2),
        "colour": colours | st.sampled_from([{"shade": "dark"}, {"$ne": "red"}]),
    },
)
conditions = st.builds(
    MatchCondition,
    st.sampled_from(["prefix", "suffix"]),
    st.lists(st.sampled_from(["a", "b", "*"]), min_size=1, max_size=2).map(tuple),
)
indexes = st.sampled_from([None, False, ["colour"]])
puts = st.tuples(namespaces, keys, values, indexes).map(lambda fields: PutOp(*fields))
operations = st.one_of(
    puts,
    st.builds(lambda namespace, key: PutOp(namespace, key, None), namespaces, keys),
    st.builds(GetOp, namespaces, keys),
    st.builds(
        lambda prefix, filter, query: SearchOp(prefix, filter, limit=100, query=query),
        namespaces | st.just(()),
        filters,
        st.sampled_from([None, "red"]),
    ),
    st.builds(
        lambda conditions, depth, offset: ListNamespacesOp(tuple(conditions), depth, 3, offset),
        st.lists(conditions, max_size=2),
        st.none() | st.integers(1, 2),
        st.integers(0, 1),
    ),
)


def comparable(result):
    """Without times and scores, and without the order of a search, which no store promises."""
    if isinstance(result, Item):
        return {(result.namespace, result.key): result.value}
    if result and isinstance(result[0], Item):
        return {(item.namespace, item.key): item.value for item in result}, len(result)
    return result


@settings(max_examples=25)
@given(
    start=st.lists(puts, min_size=4, max_size=8),
    batches=st.lists(st.lists(operations, min_size=1, max_size=3), min_size=5, max_size=12),
)
def test_it_behaves_like_langgraphs_own_store(memory, start, batches):
    ours, theirs = WellkeptStore(memory.user(uuid.uuid4().hex)), InMemoryStore()
    for batch in [start, *batches, [SearchOp((), limit=100)]]:
        # InMemoryStore lists a namespace that was merely read, or has been emptied.
        held = theirs.search((), limit=100)
        theirs = InMemoryStore()
        theirs.batch(PutOp(item.namespace, item.key, item.value) for item in held)
        batch = sorted(batch, key=lambda op: not isinstance(op, ListNamespacesOp))
        assert [*map(comparable, ours.batch(batch))] == [*map(comparable, theirs.batch(batch))]


def test_search_ranks_by_meaning_and_pages_through_everything_once(user):
    store = WellkeptStore(user, fields=["note"])
    store.put(("u",), "hidden", {"note": "Favourite meal is pizza"}, index=False)
    store.put(("u",), "car", {"note": "Drives a van", "unindexed": "what they like to eat"})
    store.put(("u",), "food", {"note": "Loves ramen and dumplings"})
    pages = [
        store.search(("u",), query="what they like to eat", limit=1, offset=n) for n in range(4)
    ]
    assert [[item.key for item in page] for page in pages] == [["food"], ["car"], ["hidden"], []]
    assert pages[0][0].score > pages[1][0].score
    assert pages[2][0].score is None


def test_one_field_may_be_named_without_a_list(user):
    WellkeptStore(user, fields="note").put(("u",), "food", {"note": "Loves ramen", "stars": 5})
    assert user.recall("ramen", kinds=["document"])[0].text == "note: Loves ramen"


def test_ttl_is_in_minutes_and_a_read_starts_it_again(user, clock):
    store = WellkeptStore(user, ttl={"default_ttl": 10})
    for name in ("got", "searched", "peeked"):
        store.put((name,), "k", {"n": 1})
    store.put(("lasting",), "k", {"n": 1}, ttl=None)
    clock.advance(minutes=9)
    store.get(("got",), "k")
    store.search(("searched",))
    store.get(("peeked",), "k", refresh_ttl=False)
    clock.advance(minutes=9)
    assert store.list_namespaces() == [("got",), ("lasting",), ("searched",)]
    clock.advance(minutes=1)
    assert store.list_namespaces() == [("lasting",)]


def test_a_graph_remembers_across_threads_and_keeps_users_apart(memory):
    async def reply(state):
        said, store = state["messages"][-1].content, get_store()
        known = await store.asearch(("notes",), query=said, limit=1)
        await store.aput(("notes",), uuid.uuid4().hex, {"said": said})
        return {"messages": [("ai", known[0].value["said"] if known else "Nothing yet")]}

    store = WellkeptStore(lambda: memory.user(get_config()["configurable"]["user_id"]))
    builder = StateGraph(MessagesState).add_node(reply).add_edge(START, "reply")
    graph = builder.compile(checkpointer=InMemorySaver(), store=store)

    def say(user_id, thread_id, text):
        config = {"configurable": {"user_id": user_id, "thread_id": thread_id}}
        return asyncio.run(graph.ainvoke({"messages": [("user", text)]}, config))["messages"]

    say("u-1", "first", "I keep bees")
    assert len(say("u-1", "first", "My car is blue")) == 4
    assert [m.content for m in say("u-1", "second", "Any honey?")] == ["Any honey?", "I keep bees"]
    assert say("u-2", "third", "Any honey?")[-1].content == "Nothing yet"


@pytest.mark.parametrize("query", [None, "level"])
def test_filters_take_dotted_keys_and_infinite_bounds(user, query):
    store = WellkeptStore(user)
    store.put(("u",), "nested", {"user": {"level": 3, "home": {"city": "Oslo"}}, "n": 1e308})
    store.put(("u",), "literal", {"user.level": 3, "n": -(10**400)})
    store.put(("u",), "other", {"user": "level", "n": "many"})
    for filter, keys in [
        ({"user.level": 3}, {"nested", "literal"}),
        ({"user.level": {"$gt": 3}}, set()),
        ({"user": {"home.city": "Oslo"}, "user.home.city": {"$ne": "Bern"}}, {"nested"}),
        ({"n": {"$gt": -math.inf, "$lt": math.inf}}, {"nested", "literal"}),
        ({"n": {"$gte": math.inf}}, set()),
    ]:
        assert {item.key for item in store.search(("u",), query=query, filter=filter)} == keys
