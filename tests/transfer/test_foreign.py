import io
import json
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import pytest

from wellkept import Conflict, InvalidInput, Scope
from wellkept.formats.timestamps import moment

SAMPLES = Path(__file__).parent / "samples"
MORNING = datetime(2025, 3, 14, 9, 30, tzinfo=UTC)
SECRET = "-----BEGIN RSA PRIVATE KEY-----\nXk29fLq7vTzMIIEowIBAAKCAQEA7bq98s1k3Jd0aLw4\n"


def file(*values):
    return io.StringIO("\n".join(json.dumps(value) for value in values))


@pytest.fixture
def local(open_memory, path):
    """Reading a file is the same on both stores."""
    return open_memory(path).user("a")


def test_mem0(memory):
    imported = memory.import_(SAMPLES / "mem0.json")
    assert (imported.format, imported.added, imported.scopes) == ("mem0", 2, (Scope("ada"),))
    dessert, home = memory.user("ada").facts()
    assert (dessert.tags, dessert.source, dessert.metadata) == (
        ("food",),
        "planner",
        {"topic": "food"},
    )
    assert dessert.at == datetime(2025, 3, 14, 16, 30, 0, 250_000, UTC)
    assert (home.at.month, home.metadata) == (4, {"run_id": "run-7"})
    assert memory.user("ada").recall("which city?")[0].id == home.id


def test_two_users_are_never_mixed(memory, user):
    dump = [{"memory": "Rows", "user_id": "ada"}, {"memory": "Sails", "user_id": 7}]
    with pytest.raises(InvalidInput, match=r"Record 2: user 'ada' .* and user '7' .* mixed"):
        user.import_(file(dump))
    memory.import_(file(dump), project="boats")
    assert memory.scopes() == [Scope("7", "boats"), Scope("ada", "boats")]


def test_mcp(local):
    local.import_(SAMPLES / "mcp.jsonl")
    assert [(fact.text, fact.section) for fact in local.facts()] == [
        ("Zoë: Plays oboe", "Zoë"),
        ("Zoë: Speaks Dutch", "Zoë"),
        ("Harbour Band: orchestra", "Harbour Band"),
        ("Zoë plays in Harbour Band", "Zoë"),
    ]


def test_key_values(local):
    old = local.remember("Lisbon", key="home")
    local.import_(SAMPLES / "facts.json")
    assert {fact.key: fact.text for fact in local.facts()} == {
        "home": "São Paulo",
        "shoe size": "41",
        "languages": "Portuguese, Dutch",
        "editor.theme": "dark",
        "diet": "vegetarian",
    }
    assert len(local.history(old.id)) == 2
    assert local.facts(key="diet")[0].at == MORNING


def test_a_list(local):
    local.import_(SAMPLES / "list.json")
    fact, _ = local.facts()
    assert (fact.at, fact.tags, fact.importance) == (MORNING, ("work", "places"), 0.8)


def test_a_transcript_may_grow_but_not_differ(user):
    turns = [json.loads(line) for line in (SAMPLES / "chat.jsonl").read_text("utf-8").splitlines()]
    assert user.import_(file({"messages": turns[:2]}), thread="chat").added == 2
    assert user.import_(SAMPLES / "chat.jsonl").added == 2
    stored = user.thread("chat").messages()
    assert [message.content for message in stored] == [turn["content"] for turn in turns]
    assert (stored[0].at, stored[1].tool_calls) == (MORNING, turns[1]["tool_calls"])
    assert user.recall("Sundays", kinds=["message"])[0].id == stored[0].id
    with pytest.raises(Conflict, match="Record 1: the thread 'chat' has another message"):
        user.import_(file([{"role": "user", "content": "Hello"}]), thread="chat")


def test_several_conversations_in_one_file(local):
    same = {"messages": [{"role": "Human", "content": "ok"}] * 2}
    assert local.import_(file(same, same, same | {"session_id": "s"}), thread="t").added == 6
    assert {thread.id for thread in local.threads()} == {"t-1", "t-2", "s"}


@pytest.mark.parametrize(
    ("value", "format"),
    [
        ({"role": "user", "content": "Hello"}, "transcript"),
        ({"id": "1", "memory": "Rows"}, "mem0"),
        ({"entities": [{"name": "Zoë", "observations": ["Rows"]}], "relations": []}, "mcp"),
        ({"memory": "Rows", "user_id": "ada"}, "mem0"),
        ({"m1": {"id": "m1", "content": "Rows"}, "m2": {"id": "m2", "content": "Sails"}}, "list"),
        ({"memory": "16 GB"}, "key-value"),
        ({"role": "engineer"}, "key-value"),
        ({"type": "entity"}, "key-value"),
        ({"items": ["rope", "oar"]}, "key-value"),
        ({"results": []}, "empty"),
        ([], "empty"),
    ],
)
def test_a_file_of_one_value_is_told_apart(local, value, format):
    assert local.import_(file(value)).format == format


@pytest.mark.parametrize("sample", sorted(each.name for each in SAMPLES.iterdir()))
def test_again_with_a_bom_crlf_and_blank_lines_adds_nothing(local, sample, clock):
    first = local.import_(SAMPLES / sample, thread="t")
    for fact in local.facts()[:1]:
        local.remember("Corrected since", replaces=fact.id)
    before = list(local.records())
    clock.advance(days=1)
    saved = b"\xef\xbb\xbf\r\n" + (SAMPLES / sample).read_bytes().replace(b"\n", b"\r\n \r\n")
    again = local.import_(io.BytesIO(saved), thread="t")
    assert (again.added, again.present) == (0, first.added)
    assert list(local.records()) == before


def test_secrets_are_skipped_and_reported(local):
    records = [{"content": "Owns a canoe"}, {"content": SECRET}, {"content": " "}]
    imported = local.import_(file(records))
    assert [skipped.position for skipped in imported.skipped] == ["Record 2", "Record 3"]
    assert "Xk29" not in repr(imported)
    assert [fact.text for fact in local.facts()] == ["Owns a canoe"]
    assert local.import_(file(records), allow_secrets=True).added == 1


GOOD = b'{"content": "Owns a canoe"}\n'


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b" \n", "empty"),
        (GOOD + b'\n{"content": "cut', "Line 3, column 13: not valid JSON"),
        (b'[\n{"content": "a"},\n]', r"Line [23], column \d+: not valid JSON"),
        (GOOD + b'{"text": "a"}', "Line 2: content is missing"),
        (GOOD + b'{"content": "a", "importance": 7}', "Line 2: importance"),
        (GOOD + b'{"content": "a", "timestamp": "01/02/2025"}', "Line 2: timestamp is '01/02"),
        (GOOD + b'{"content": "\\ud800"}', "Line 2: .* surrogate"),
        (b'[{"content": "a"}, 5]', "Record 2: expected an object"),
        (b'[{"colour": "red"}]', "Record 1: .* no format"),
        (b'{"ada": [{"id": 1, "content": "a"}], "bo": [{"id": 2, "content": "b"}]}', "'ada' and"),
        (b'{"a": "b", "a": "c"}', "'a' twice"),
        (b"[" * 100_000, "too deeply"),
        ('{"é": 1}'.encode("cp1252"), "UTF-8"),
        ('{"a": 1}'.encode("utf-16"), "UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_record_is_named_and_nothing_is_added(local, content, cause):
    with pytest.raises(InvalidInput, match=cause):
        local.import_(io.BytesIO(content))
    assert local.facts() == []


@pytest.mark.parametrize(("name", "advice"), [("MEMORY.md", "sync"), ("friday.db", "export")])
def test_a_file_for_another_command_is_pointed_there(local, tmp_path, name, advice):
    (tmp_path / name).write_text("- Owns a canoe")
    with pytest.raises(InvalidInput, match=advice):
        local.import_(tmp_path / name)


def test_a_failure_while_writing_leaves_no_half(user):
    user.thread("b").add("user", "Hello")
    turns = [{"role": "user", "content": "Goodbye", "thread_id": name} for name in "ab"]
    with pytest.raises(Conflict):
        user.import_(file(turns))
    assert [thread.id for thread in user.threads()] == ["b"]


def test_while_embedding_no_lock_is_held_and_nothing_is_in_the_clear(
    memory, user, tmp_path, monkeypatch
):
    (spool := tmp_path / "spool").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(spool))
    seen = []

    def progress(done, total):
        with memory._engine.store.write(wait=False):
            waiting = b"".join(each.read_bytes() for each in spool.glob("*/*"))
        seen.append((done, total, len(waiting) > 10_000, b"arzipan" in waiting))

    user.import_(file([{"content": f"Marzipan {n}"} for n in range(130)]), progress=progress)
    assert seen == [(128, 130, True, False), (130, 130, True, False)]
    assert not list(spool.iterdir())


@pytest.mark.parametrize(
    "written",
    [
        1741944600,
        1741944600000.0,
        "1741944600000",
        "2025-03-14 10:30+01:00",
        "2025/03/14 09:30 UTC",
        "14.03.2025 09:30Z",
        "3/14/2025 9:30 AM GMT",
        "Fri, 14 Mar 2025 09:30:00 GMT",
        "Fri Mar 14 2025 10:30:00 GMT+0100 (Central European Standard Time)",
    ],
)
def test_spellings_of_one_time(written):
    assert moment(written, "at") == MORNING


@pytest.mark.parametrize(
    "written", ["01/02/2025", "March 14", "09:30", "2025-03-14 09:30 CST", 45730, 1e30, True, [1]]
)
def test_an_uncertain_time_is_refused(written):
    with pytest.raises(InvalidInput, match="not one certain time"):
        moment(written, "at")


@pytest.mark.parametrize("name", ["conversation", "history", "chat_log"])
def test_a_transcript_is_found_under_any_name(local, name):
    turns = [{"role": "user", "content": "Hello"}, {"role": "bot", "content": "Hi"}]
    assert local.import_(file({"title": "Chat", "items": [], name: turns})).format == "transcript"
    assert [each.role for each in local.thread("imported").messages()] == ["user", "assistant"]
    assert local.facts() == []


def test_a_record_with_a_list_in_it_is_not_taken_for_a_wrapper(local):
    rows = {"id": 1, "content": "Rows", "relations": []}
    sails = {"id": 2, "content": "Sails", "items": [{"content": "jib"}]}
    local.import_(file(rows, sails))
    assert [fact.text for fact in local.facts()] == ["Rows", "Sails"]


def test_what_is_present_is_not_embedded_again(memory, user, monkeypatch):
    turns = [{"role": "user", "content": f"We sailed to island {n}. " * 90} for n in range(2)]
    user.import_(file(turns), thread="first")
    index, embedded = memory._engine.index, []
    prepare = index.prepare
    monkeypatch.setattr(
        index, "prepare", lambda rows, **how: embedded.extend(rows) or prepare(rows, **how)
    )

    assert user.import_(file(turns), thread="first").present == 2
    turns[1]["name"] = "Ada"  # the speaker is indexed with the text
    assert user.import_(file(turns), thread="second").added == 2
    assert [item.speaker for item in embedded] == ["Ada"]

    original, copy = (user.thread(name).messages()[0].id for name in ("first", "second"))
    with memory._engine.store.read(Scope("u-42")) as tx:
        for table in ("passages", "word_signs"):
            sql = f"SELECT * FROM {table} WHERE scope = :scope AND item = :id ORDER BY position"
            lent = tx.rows(sql, id=original)
            assert len(lent) > 1
            assert tx.rows(sql, id=copy) == [row | {"item": copy} for row in lent]


def test_a_fact_forgotten_during_its_import_stays_forgotten(user):
    fact = user.remember("Owns a canoe")
    user.import_(file([{"content": fact.text}]), progress=lambda *_: user.forget(fact.id))
    assert user.facts() == []


@pytest.mark.parametrize(
    "value",
    [
        [{"user_id": who, "messages": [{"role": "user", "content": who}]} for who in "ab"],
        [{"userId": who, "memories": [who]} for who in "ab"],
        {"users": [{"user": {"id": who}, "results": [{"memory": who}]} for who in "ab"]},
        [{"userId": who, "content": who} for who in "ab"],
        [{"UserID": who, "memory": who} for who in "ab"],
        [{"text": who, "metadata": {"user_id": who}} for who in "ab"],
    ],
)
def test_each_user_gets_their_own(open_memory, path, value):
    memory = open_memory(path)
    with pytest.raises(InvalidInput, match="mixed"):
        memory.user("c").import_(file(value))
    assert memory.import_(file(value)).scopes == (Scope("a"), Scope("b"))
    for who in "ab":
        assert [hit.text for hit in memory.user(who).recall(who, kinds=["fact", "message"])] == [
            who
        ]


@pytest.mark.parametrize("name", ["createdAt", "timestamp", "created_at", "updatedAt", "date"])
def test_dates_are_kept_under_any_name(local, name):
    when = {name: "2025-03-14T09:30:00Z"}
    local.import_(file([{"memory": "Rows"} | when]))
    local.import_(file([{"text": "Sails"} | when]))
    assert [fact.at for fact in local.facts()] == [MORNING, MORNING]
    if name != "updatedAt":
        local.import_(file([{"role": "user", "content": "Hi"} | when]), thread="own")
        local.import_(file({"messages": [{"role": "user", "content": "Hi"}]} | when), thread="its")
        assert [local.thread(t).messages()[0].at for t in ("own", "its")] == [MORNING, MORNING]


CALL = {"name": "add", "args": {"n": 1}, "id": "c1"}
LANGCHAIN = [
    {"type": "human", "content": "Hello"},
    {"type": "ai", "content": "Hi", "tool_calls": [CALL]},
]


@pytest.mark.parametrize(
    "value",
    [
        LANGCHAIN,
        [{"type": each["type"], "data": each} for each in LANGCHAIN],
        [
            {"lc": 1, "type": "constructor", "id": ["messages", name], "kwargs": {"content": text}}
            for name, text in [("HumanMessage", "Hello"), ("AIMessageChunk", "Hi")]
        ],
        {"conversations": [{"from": "human", "value": "Hello"}, {"from": "gpt", "value": "Hi"}]},
        [{"role": "user", "parts": [{"text": "Hello"}]}, {"role": "model", "parts": ["Hi"]}],
    ],
)
def test_messages_of_other_shapes_are_a_thread(local, value):
    local.import_(file(value), thread="t")
    said = [(each.role, each.text) for each in local.thread("t").messages()]
    assert (said, local.facts()) == ([("user", "Hello"), ("assistant", "Hi")], [])


@pytest.mark.parametrize(
    "value",
    [["Likes figs"], [{"text": "Likes figs"}], [{"fact": "Likes figs"}], {"facts": ["Likes figs"]}],
)
def test_plain_lists_are_facts(local, value):
    local.import_(file(value))
    assert [fact.text for fact in local.facts()] == ["Likes figs"]


@pytest.mark.parametrize(
    "value",
    [
        [{"speaker": "Ada", "text": "Hello"}],
        {"title": "Chat", "turns": [{"q": "Hello", "a": "Hi"}]},
        {"m1": {"user_id": "a", "note": "Rows"}},
    ],
)
def test_a_shape_that_is_not_known_makes_no_junk(local, value):
    with pytest.raises(InvalidInput, match="know"):
        local.import_(file(value))


def test_an_expiry_is_kept(local, clock):
    old = {"memory": "Was in Berlin", "expiration_date": "2025-08-31"}
    soon = {"memory": "Is in Porto", "expiresAt": "2026-07-20T10:00:00Z"}
    local.import_(file([old, soon]))
    ends = {r["text"]: r["until"][:16] for r in local.records() if r["type"] == "fact"}
    assert ends == {"Was in Berlin": "2025-08-31T23:59", "Is in Porto": "2026-07-20T10:00"}
    assert [hit.text for hit in local.recall("Which city?")] == ["Is in Porto"]
    clock.advance(days=6)
    assert local.facts() == []
