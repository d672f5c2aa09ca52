import json
from datetime import timedelta

import pytest
from standin.turns import SHAPES, exchange, small_talk

from wellkept import InvalidInput, NotFound

pytestmark = pytest.mark.remote

HOUR = timedelta(hours=1)


@pytest.mark.parametrize("shape", SHAPES)
def test_tool_calls_come_back_unchanged_and_are_not_searched(open_memory, path, shape):
    user = open_memory(path).user("a")
    given = exchange(shape, ("c1", "weather", {"city": "Oslo"}, "Sleet in Oslo"))
    user.thread("t").extend(given)
    stored = user.thread("t").messages()
    assert [
        {key: getattr(m, key) for key in g} for m, g in zip(stored, given, strict=True)
    ] == given
    assert user.recall("Oslo", kinds=["message"]) == []


def test_a_recalled_block_is_not_part_of_what_was_said(user):
    user.remember("Plays oboe")
    content = f"{user.context().text}\n\nGood morning"
    message = user.thread("t").add("user", content)
    assert (message.text, message.content) == ("Good morning", content)


def test_paging_and_popping(user, clock):
    thread = user.thread("a")
    assert (thread.info(), thread.pop(), thread.window().messages) == (None, None, [])
    added = thread.extend(small_talk(3))
    assert thread.messages(limit=2, after=added[0].id) == added[1:3]
    assert thread.last(2) == added[-2:]
    assert thread.pop() == added[-1]
    assert thread.info().messages == 5
    for name in "bc":
        user.thread(name).add("user", "Hello")
    assert [t.id for t in user.threads(limit=1, after="c")] == ["b"]


def test_writing_reopens_an_archived_thread(user):
    thread = user.thread("t")
    thread.add("user", "Hello")
    thread.close()
    assert (len(user.threads(archived=True)), user.threads(archived=False)) == (1, [])
    thread.add("user", "Hello again")
    assert not thread.info().archived


def test_an_expired_thread_is_out_of_every_read_and_starts_afresh(user, clock):
    old = user.thread("t").add("user", "The quince is ripe")
    thread = user.thread("t", ttl=HOUR)
    clock.advance(hours=1)
    assert (thread.messages(), thread.info(), user.threads()) == ([], None, [])
    assert user.recall("quince", kinds=["message"]) == []
    with pytest.raises(NotFound):
        user.get(old.id)
    user.thread("t", ttl=100 * HOUR)
    new = user.thread("t").add("user", "Hello")
    assert (thread.messages(), thread.info().ttl) == ([new], timedelta(hours=100))


@pytest.mark.local
def test_sweep_erases_what_expired_in_every_scope(memory, clock):
    for name in "ab":
        memory.user(name).thread("brief", ttl=HOUR).extend(small_talk(1))
        memory.user(name).thread("spared", ttl=HOUR).add("user", "Hello")
        memory.user(name).thread("spared").set_ttl(None)
    clock.advance(hours=2)
    assert (memory.sweep().messages, memory.sweep().messages) == (4, 0)
    assert [thread.id for thread in memory.user("b").threads()] == ["spared"]


@pytest.mark.parametrize("ending", ["delete", "sweep", "write"])
def test_an_ended_thread_is_in_no_byte(open_memory, path, clock, stored_bytes, ending):
    memory = open_memory(path)
    user = memory.user("a")
    thread = user.thread("t", ttl=HOUR)
    copy = user.quote([thread.add("user", "The quince is ripe")])
    user.thread("other").extend(exchange("openai", ("c1", "recall", {}, copy)))
    clock.advance(hours=2)
    endings = {"delete": thread.delete, "sweep": memory.sweep}
    endings.get(ending, lambda: thread.add("user", "Hello"))()
    assert b"quince" not in stored_bytes()


@pytest.mark.parametrize(
    "message",
    [
        {"role": "robot", "content": "x"},
        {"role": "user", "content": None},
        {"role": "user", "content": ["x"]},
        {"role": "user", "content": "x", "tool_call_id": "c"},
        {"role": "assistant", "tool_calls": "c"},
    ],
)
def test_a_bad_message_stores_nothing(open_memory, path, message):
    thread = open_memory(path).user("a").thread("t")
    with pytest.raises(InvalidInput, match="Message 3"):
        thread.extend([*small_talk(1), message])
    assert thread.info() is None


def test_thread_commands(open_memory, path, cli):
    user = open_memory(path).user("default")
    user.thread("plans").add("user", "Hello \x1b[31m")
    user.thread("old", ttl=HOUR).add("user", "Long ago")
    assert "Hello \\x1b[31m" in cli("threads", "show", "plans").stdout
    cli("threads", "archive", "plans")
    [listed] = json.loads(cli("threads", "list", "--json").stdout)
    assert (listed["id"], listed["archived"]) == ("plans", True)
    assert "threads: 1" in cli("threads", "sweep").stdout
    cli("threads", "delete", "plans", "--yes")
    cli("threads", "show", "plans", code=3)
