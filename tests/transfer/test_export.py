import io
import json
import tracemalloc
from datetime import timedelta

import pytest

from wellkept import Conflict, InvalidInput, Scope
from wellkept.formats import native
from wellkept.storage import links, marks, threads
from wellkept.storage.stored import Link

SECRET = "-----BEGIN RSA PRIVATE KEY-----\nXk29fLq7vTzMIIEowIBAAKCAQEA7bq98s1k3Jd0aLw4\n"

EXPORTED_AS = {
    "items": ["fact", "log", "message", "document"],
    "threads": ["thread"],
    "links": ["link"],
    "confirmations": ["confirmation"],
    "taken": ["taken"],
    "marks": ["tombstone"],
}
# A table or a column that is new must be added to the export, or here with its reason.
LEFT_OUT = {
    "scope": "records follow their scope's",
    "scopes": "exported by name; the id and revision are the store's own",
    "settings": "describe the store, not what it holds",
    "items.kind": "is the record's type",
    "items.digest": "is made again from the text",
    "threads.revision": "guards model calls that are under way",
    "threads.layout": "a cache",
    "thread_settings": "are for threads that hold nothing",
    "changes": "lets caches catch up",
    "passages": "made again by the embedder",
    "shortlist": "made again by the embedder",
    "word_signs": "made again by the embedder",
    "mentions": "an index, made again from the items",
    "owed_vectors": "made again by the embedder",
    "outdated_terms": "a migration's list of work",
    "awaited_origins": "exported with the origins that the store has: see test_links",
    "receipts": "guard requests that are under way",
    "api_keys": "importing a file must not grant access",
    "synced_folders": "importing a file must not name files to be rewritten",
    "synced_lines": "belong to synced_folders",
    "synced_wordings": "belong to synced_folders",
}


def fill(user, clock):
    """Uses every column that is exported."""
    user.remember("Lives in Lisbon", key="home", at="2020-01-01", section="About")
    home = user.remember("Lives in Porto", key="home", pinned=True, importance=0.9, source="me")
    word = user.remember("The codeword is marzipan", tags=["é"], metadata={"a": [1, "\u2028"]})
    user.retire(user.remember("Enjoys jogging", until="2030-01-01").id, reason="A bad knee")
    user.update(home.id, until="2031-01-01")
    user.forget(user.log("A slip").id)
    user.log_many([{"text": "Ping", "tags": ["ops"], "source": "cron"}] * 2)
    clock.advance(days=1, microseconds=1)
    user.confirm(home.id, word.id)
    user.documents.put("a.json", {"x": None}, ttl=timedelta(days=9), metadata={"m": 1})
    user.documents.put("b.md", "Plain\0text")
    user.documents.renew("a.json")
    thread = user.thread("plan", ttl=timedelta(days=30))
    thread.merge([{"role": "user", "content": "Hello"}])
    said = thread.add("user", "I now own a canoe", speaker="Ada", metadata={"n": 1})
    call = {"id": "c", "type": "function", "function": {"name": "recall", "arguments": "{}"}}
    thread.add("assistant", None, tool_calls=[call])
    thread.add("tool", user.context().text, tool_call_id="c")
    last = thread.add("assistant", [{"type": "text", "text": "Noted."}])
    user.update(word.id, "The codeword is nougat")  # so that only its id finds the recalled copy
    canoe = user.remember("Has a boat")
    with user._scoped.write() as tx:
        links.add(tx, [Link(canoe.id, said.id, "source")])
        id = threads.find(tx, "plan", user._scoped.now()).id
        threads.update(tx, id, summary="Boats", summarised_to=said.id, promoted_to=last.id)
        threads.update(tx, id, scanned_to=last.id, left_out="diet health")
    user.thread("aside", ttl=timedelta(days=30), private=True).add("user", "Between us")
    thread.archive()


def tables(memory):
    """The rows of each table that is exported, with their scope by name."""
    found = {table: [] for table in EXPORTED_AS}
    for scope in memory.scopes():
        with memory._engine.store.read(scope) as tx:
            for table, rows in found.items():
                rows += (
                    {c: v for c, v in row.items() if not c.startswith(("revision", "layout"))}
                    | {"scope": scope}
                    for row in tx.rows(f"SELECT * FROM {table} WHERE scope = :scope")
                    if row.get("kind") != marks.ID  # these guard writes that are under way
                )
    return {table: sorted(rows, key=repr) for table, rows in found.items()}


def exported(source):
    source.export(file := io.StringIO())
    return io.StringIO(file.getvalue())


def edited(records):
    return io.StringIO("".join(map(native.line, records)))


@pytest.fixture
def old(open_memory, tmp_path, clock):
    memory = open_memory(tmp_path / "old.db")
    fill(memory.user("u-42"), clock)
    return memory


def test_every_table_and_column_is_exported_or_left_out_on_purpose(old):
    with old._engine.store.read() as tx:
        columns = tx.tuples(
            "SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c "
            "WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite%'"
        )
    rows = tables(old)
    for table, column in columns:
        if not LEFT_OUT.keys() & {table, column, f"{table}.{column}"}:
            types = EXPORTED_AS.get(table, [])
            assert any(column in native.FIELDS[type] for type in types), f"{table}.{column}"
            assert any(row[column] for row in rows[table]), f"`fill` must use {table}.{column}"


def test_a_whole_store_moves_and_moves_back(old, memory, open_memory, tmp_path, clock):
    fill(old.user("ada", "site", "test"), clock)
    gone = old.user("u-42").log("The highest id so far")
    old.user("u-42").forget(gone.id)
    count = old.export(file := tmp_path / "all.jsonl")
    assert file.stat().st_mode & 0o777 == 0o600

    imported = memory.import_(file)
    assert (imported.added, imported.skipped, imported.renumbered) == (count, (), False)
    assert tables(memory) == tables(old)
    assert exported(memory).read() == file.read_text("utf-8")
    back = open_memory(tmp_path / "back.db")
    back.import_(exported(memory))
    assert tables(back) == tables(old)

    found = [
        store.user("u-42").recall("boat", kinds=["fact", "message"]) for store in (old, memory)
    ]
    assert [hit.id for hit in found[0]] == [hit.id for hit in found[1]]
    assert memory.user("u-42").log("New").id > gone.id


@pytest.mark.parametrize("used", [False, True])
def test_forget_reaches_everything_after_a_move(old, memory, user, used):
    if used:
        other = memory.user("other").log_many([{"text": "Takes up an id"}] * 5)
    assert user.import_(exported(old)).renumbered == used
    if used:
        assert min(r["id"] for r in user.records() if "id" in r) > other[-1].id
    assert user.thread("plan").info().summary == "Boats"
    for fact in user.facts():
        user.forget(fact.id)
    left = exported(user).read()
    assert not [word for word in ("Lisbon", "Porto", "marzipan", "canoe", "Boats") if word in left]


@pytest.mark.parametrize("used", [False, True])
def test_importing_twice_adds_nothing(old, memory, user, clock, used):
    if used:
        user.remember("Was here first")
    first = user.import_(exported(old))
    user.remember("Lives in Turin", key="home")
    before = exported(memory).read()
    clock.advance(hours=1)
    again = user.import_(exported(old))
    assert (again.added, again.present, again.skipped) == (0, first.added, ())
    assert exported(memory).read() == before
    assert old.import_(exported(old)).added == 0


def test_a_later_export_adds_what_is_new(old, user, clock):
    user.import_(exported(old))
    user.log("Meanwhile")
    clock.advance(hours=1)
    source = old.user("u-42")
    source.remember("Has two boats", replaces=source.facts()[-1].id)
    source.thread("plan").add("user", "One more thing")
    source.documents.put("b.md", "Rewritten")
    imported = user.import_(exported(source))
    assert imported.added == 2
    assert [skipped.reason for skipped in imported.skipped] == ["Another document has its key."]
    assert [fact.text for fact in user.facts()] == [fact.text for fact in source.facts()]
    assert len(user.history(user.facts()[-1].id)) == 2
    assert user.thread("plan").last(1)[0].text == "One more thing"


@pytest.mark.parametrize(("at", "current"), [("2010-01-01", "Porto"), (None, "Ghent")])
def test_of_two_facts_under_one_key_the_later_is_current(old, user, at, current):
    ours = user.remember("Lives in Ghent", key="home", at=at)
    user.import_(exported(old))
    assert [fact.text for fact in user.facts(key="home")] == [f"Lives in {current}"]
    assert len(user.history(ours.id)) == 3


def test_a_failed_import_leaves_nothing_and_uses_no_ids(old, memory, user, clock):
    fill(old.user("zed"), clock)
    records = [json.loads(line) for line in exported(old)]
    thread = next(record for record in records if record["type"] == "thread")
    twice = thread | {"id": thread["id"] + 1, "created_at": "2001-01-01"}
    after = len(records) - 1
    scope = {"type": "scope", "user": "x", "project": "y", "environment": "z"}
    with pytest.raises(Conflict, match=f"Line {after + 3}: .* another thread"):
        memory.import_(edited([*records[:after], scope, thread, twice, records[-1]]))
    assert memory.scopes() == []
    assert not memory.import_(exported(old)).renumbered
    with pytest.raises(InvalidInput, match="mixed"):
        user.import_(exported(old))


def test_a_scope_holds_only_its_own_and_nothing_expired(old, clock):
    old.user("other").remember("Private")
    clock.advance(days=31)
    records = list(old.user("u-42").records())
    assert not {"thread", "message", "link"} & {record["type"] for record in records}
    assert [record["key"] for record in records if record["type"] == "document"] == ["b.md"]
    assert "Private" not in str(records)


def test_the_records_may_also_come_as_one_json_list(old):
    records = list(old.user("u-42").records())
    old.user("copy").import_(io.StringIO(json.dumps(records, indent=2)))
    assert old.user("copy").stats() == old.user("u-42").stats()


def test_what_was_stored_with_allow_secrets_moves_too(old, user):
    source = old.user("u-42")
    source.update(source.facts()[-1].id, SECRET, allow_secrets=True)
    source.log(SECRET, allow_secrets=True)
    assert user.import_(exported(source)).skipped == ()
    assert exported(user).read() == exported(source).read()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda r: r[:-1], "cut short"),
        (lambda r: r + r, "goes on"),
        (lambda r: [r[0] | {"version": native.VERSION + 1}, *r[1:]], "Upgrade"),
        (lambda r: [r[0], *r[2:]], "Line 2: a scope must come"),
        (lambda r: [*r[:4], *r[3:]], "Line 5: this is out of order"),
        (lambda r: [*r[:2], *r[3:]], "its thread"),
        (
            lambda r: [*r[:3], r[3] | {"colour": 1}, *r[4:]],
            "Line 4: a thread has no field 'colour'",
        ),
    ],
)
def test_a_damaged_export_is_named(old, change, cause):
    copy = old.user("copy")
    with pytest.raises(InvalidInput, match=cause):
        copy.import_(edited(change(list(old.user("u-42").records()))))
    assert old.scopes() == [Scope("u-42")]


def test_no_wrong_value_in_any_field_gets_past_the_checks(old):
    """Each is either refused as bad input, or leaves a scope that can be read."""
    header, scope, *records, end = old.user("u-42").records()
    fullest = {record["type"]: record for record in sorted(records, key=len)}
    refused = 0
    for type, record in fullest.items():
        before = [fullest["thread"]] * (type == "message")
        for n, wrong in enumerate([None, -1, 1e300, "\0", [{}], {"recalled": 1}]):
            for field in native.FIELDS[type]:
                copy = old.user(f"{type} {field} {n}")
                try:
                    copy.import_(edited([header, scope, *before, record | {field: wrong}, end]))
                except InvalidInput as error:
                    refused += str(error).startswith("Line")
                else:
                    assert list(copy.records())[-1] == end
    assert refused > 250


def test_memory_does_not_grow_with_the_file(open_memory, path, tmp_path):
    memory = open_memory(path)
    for _ in range(25):
        memory.user("a").thread("t").extend([{"role": "tool", "content": "x" * 10_000}] * 100)
    tracemalloc.start()
    memory.export(file := tmp_path / "big.jsonl")
    assert memory.user("b").import_(file).added == 2500
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < file.stat().st_size / 2


def test_the_store_itself_is_not_a_file_to_export_to(old):
    for move in (old.export, old.import_):
        with pytest.raises(InvalidInput, match="the store itself"):
            move(old.location)


def test_a_plain_export_of_an_encrypted_store_warns_at_the_callers_line(open_memory, path):
    memory = open_memory(path, encryption_key="k")
    for exporter in memory, memory.user("ada"):
        with pytest.warns(UserWarning, match="this export is not") as caught:
            exporter.export(io.StringIO())
        assert caught[0].filename == __file__


def test_the_commands(cli, open_memory, path, tmp_path):
    open_memory(path, encryption_key="k").user("ada").remember("Owns a canoe")
    key, plain = {"WELLKEPT_ENCRYPTION_KEY": "k"}, tmp_path / "plain.db"
    done = cli("export", "--all", env=key)
    assert "Warning: The store is encrypted, but this export is not." in done.stderr
    assert "user ada" in cli("import", "-", "--db", plain, input=done.stdout).stdout
    assert "(not encrypted)" in cli("backup", tmp_path / "copy.db", "--db", plain).stdout
    assert open_memory(tmp_path / "copy.db").user("ada").facts()[0].text == "Owns a canoe"
    assert "No such file" in cli("import", "missing.json", "--db", plain, code=2).stderr
