"""The exports of chat apps and the transcripts of coding agents."""

import io
import json
import shutil
import zipfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from wellkept import InvalidInput, Scope
from wellkept.formats import archives, harness, json_files

SAMPLES = Path(__file__).parent / "histories"
MORNING = datetime(2025, 3, 14, 9, 30, tzinfo=UTC)
SAID = {
    "chatgpt.json": (
        "default",
        "chatgpt:c1",
        ["My starter is called Zoë. Why is my loaf dense?", "Proof it longer, as in Porto."],
    ),
    "claude_ai.json": ("default", "claude.ai:k1", ["Which reed suits my oboe?", "A soft one."]),
    "claude_code.jsonl": (
        "/srv/shop",
        "claude-code:s1",
        ["We decided to drop Redis for NATS", "The queue now uses NATS.", "Tell Zoë"],
    ),
    "codex.jsonl": ("/srv/blog", "codex:r1", ["Move the blog to Hugo", "It builds with Hugo now."]),
}
CLAUDE_CODE = (SAMPLES / "claude_code.jsonl").read_bytes()
SHOP = SAID["claude_code.jsonl"][2]


@pytest.fixture
def local(open_memory, path):
    return open_memory(path)


def texts(thread):
    return [message.text for message in thread.messages()]


def loaded(name):
    return json.loads((SAMPLES / name).read_bytes())


def file(value):
    return io.StringIO(json.dumps(value))


def zipped(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return io.BytesIO(data.getvalue())


@pytest.mark.parametrize("sample", SAID)
def test_only_speech_is_kept_in_its_project_with_its_dates(memory, sample):
    project, name, said = SAID[sample]
    first = memory.import_(SAMPLES / sample)
    assert (first.scopes, first.skipped, first.pending) == ((Scope("default", project),), (), 0)
    thread = memory.user("default", project).thread(name)
    assert texts(thread) == said
    assert (thread.messages()[0].at, thread.messages()[1].role) == (MORNING, "assistant")
    assert thread.info().updated_at == thread.messages()[-1].at

    windows = b"\xef\xbb\xbf" + (SAMPLES / sample).read_bytes().replace(b"\n", b"\r\n")
    for again in memory.import_(SAMPLES / sample), memory.import_(io.BytesIO(windows)):
        assert (again.added, again.present, again.scopes) == (0, first.added, first.scopes)


def test_a_zip_as_downloaded_and_its_folder(local, tmp_path):
    bread, boats = loaded("chatgpt.json")
    members = {
        "export/conversations-001.json": json.dumps([boats]),
        "export/conversations-000.json": json.dumps([bread]),
        "export/conversations-002.json": "[]",
        "export/chat.html": "<p>",
    }
    imported = local.import_(zipped(members))
    assert (imported.format, imported.added, imported.threads) == ("chatgpt", 3, 2)
    assert local.user("default").recall("boat", kinds=["message"])[0].text == "I bought a canoe."
    zipfile.ZipFile(zipped(members)).extractall(tmp_path / "unpacked")
    assert local.import_(tmp_path / "unpacked").present == 3


@pytest.mark.parametrize("sample", ["chatgpt.json", "claude_ai.json"])
def test_one_conversation_is_a_thread(local, sample):
    user = local.user("ada")
    user.import_(file(loaded(sample)[0]))
    assert (user.facts(), texts(user.thread(SAID[sample][1]))) == ([], SAID[sample][2])


def test_a_chat_that_was_not_to_be_remembered_is_private(local):
    bread, boats = loaded("chatgpt.json")
    user = local.user("ada")
    user.import_(file([bread | {"is_do_not_remember": True}, boats]))
    assert [t.id for t in user.threads() if t.info().private] == ["chatgpt:c1"]
    assert "loaf" not in str(user.recall("dense loaf", kinds=["message"]))


def test_an_edited_message_of_claude_ai_leaves_the_live_branch(local):
    root = "00000000-0000-4000-8000-000000000000"
    tree = [("a", root), ("b", "a"), ("old", "b"), ("reply", "old"), ("new", "b"), ("last", "new")]
    messages = [
        {"uuid": id, "parent_message_uuid": parent, "text": id}
        | {"sender": ("human", "assistant")[n % 2], "created_at": f"2025-03-14T09:3{n}:00Z"}
        for n, (id, parent) in enumerate(tree)
    ]
    local.import_(file([{"uuid": "k", "chat_messages": messages}]))
    assert texts(local.user("default").thread("claude.ai:k")) == ["a", "b", "new", "last"]


def test_the_folder_of_zips_that_claude_ai_gives(local, tmp_path):
    memories = {
        "account_uuid": "acct-1",
        "conversations_memory": "**Work context**\n\nTeaches the oboe.\n\n- Lives in Leeds",
        "project_memories": {"p1": "Is arranging a quintet."},
        "memory_files": [{"path": "/pets.md", "content": "---\nname: pets\n---\nHas a newt."}],
    }
    (folder := tmp_path / "download").mkdir()
    for name, member, content in [
        ("conversations", "conversations.json", loaded("claude_ai.json")),
        ("memories", "memories/acct-1.json", memories),
        ("projects", "projects/p1.json", {"name": "Quintet"}),
    ]:
        (folder / f"{name}-000.zip").write_bytes(zipped({member: json.dumps(content)}).read())
    imported = local.import_(folder)
    assert (imported.added, [s.position for s in imported.skipped]) == (6, ["projects-000.zip"])
    facts = {fact.text: fact.section for fact in local.user("default").facts()}
    assert facts["Teaches the oboe."] == facts["Lives in Leeds"] == "Work context"
    assert facts.keys() > {"Is arranging a quintet.", "Has a newt."}
    assert local.import_(folder).added == 0
    with pytest.raises(InvalidInput, match="several accounts"):
        local.import_(file([memories, memories | {"account_uuid": "acct-2"}]))


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ('{"session_id": "r1", "ts": 1741944600, "text": "yes please"}\n' * 2, "Codex's history"),
        ('{"display": "yes", "pastedContents": {}, "timestamp": 1}', "Claude Code's history"),
        ("text,tags\nLikes figs,food\n", "It reads its own exports"),
        ('"text";"tags"\r\n"Likes figs";"food"\r\n', "It reads its own exports"),
    ],
)
def test_a_file_that_is_not_read_is_told_apart(local, written, cause):
    with pytest.raises(InvalidInput, match=cause):
        local.import_(io.StringIO(written))
    assert local.scopes() == []


def test_a_teams_export_is_never_mixed(local):
    [ada] = loaded("claude_ai.json")
    team = [ada, ada | {"uuid": "k2", "account": {"uuid": "acct-2"}}]
    with pytest.raises(InvalidInput, match="several accounts"):
        local.user("ada").import_(file(team))
    assert local.import_(file(team)).scopes == (Scope("acct-1"), Scope("acct-2"))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"mapping": {"a": {"parent": "b"}, "b": {"parent": "a"}}, "current_node": "a"}, "circle"),
        ({"mapping": {"a": {}, "b": {}}}, "branches"),
        ({"mapping": {"v1": 5}}, "must be an object"),
        ({"mapping": None}, "neither"),
        ({"create_time": "01/02/2025"}, "one certain time"),
    ],
)
def test_a_damaged_conversation_is_named_and_nothing_is_added(local, change, cause):
    bread, boats = loaded("chatgpt.json")
    with pytest.raises(InvalidInput, match=f"Conversation 2: .*{cause}"):
        local.import_(file([bread, boats | change]))
    assert local.scopes() == []


def test_a_zip_that_is_no_export_is_refused(local, monkeypatch):
    whole = zipped({"conversations.json": (SAMPLES / "chatgpt.json").read_bytes()}).getvalue()
    monkeypatch.setattr(archives, "SMALL_BYTES", 100_000)
    for source, cause in [
        (zipped({"photo.png": "x"}), r"no conversations\.json"),
        (zipped({"conversations.json": " " * 1_000_000}), "unpacks to 1,000,000 bytes"),
        (zipped({"conversations.json": '[{"a": 1}]'}), r"conversations\.json: Conversation 1"),
        (io.BytesIO(whole[:-30]), "cut short"),
    ]:
        with pytest.raises(InvalidInput, match=cause):
            local.import_(source)


@pytest.mark.parametrize("chunk", [2, 7, 64])
@pytest.mark.parametrize("indent", [None, 1])
def test_a_list_reads_the_same_wherever_it_is_cut(monkeypatch, chunk, indent):
    monkeypatch.setattr(json_files, "CHUNK_CHARS", chunk)
    records = [*loaded("chatgpt.json"), {"n": -1.5e-7, "s": '😀"\\'}, "figs", 1234.5, None, []]
    text = json.dumps(records, indent=indent)
    [(_, found)] = ((line, list(value)) for line, value in json_files.values(io.StringIO(text)))
    assert found == records

    broken = text.replace('"figs"', "figs")
    with pytest.raises(json.JSONDecodeError) as expected:
        json.loads(broken)
    place = f"Line {expected.value.lineno}, column {expected.value.colno}:"
    with pytest.raises(InvalidInput, match=place):
        [list(value) for _, value in json_files.values(io.StringIO(broken))]


def test_a_streamed_list_keeps_halves_of_emoji_and_long_numbers():
    records = ["cut \ud83d\u2026", "\ude00 cut", 2**64]
    [(_, found)] = json_files.values(io.StringIO(json.dumps(records, indent=1)))
    assert list(found) == records


def test_a_record_past_the_limit_is_refused(local, monkeypatch):
    monkeypatch.setattr(json_files, "CHUNK_CHARS", 100)
    monkeypatch.setattr(json_files, "VALUE_CHARS", 500)
    with pytest.raises(InvalidInput, match="may have 500 characters"):
        local.import_(file(loaded("chatgpt.json")))


def test_a_transcript_that_is_still_being_written(local):
    shop = local.user("ada")
    for cut in (CLAUDE_CODE.index(b"now uses"), CLAUDE_CODE.index("ë".encode()) + 1, None):
        assert shop.import_(io.BytesIO(CLAUDE_CODE[:cut])).skipped == ()
    assert texts(shop.thread("claude-code:s1")) == SHOP


def test_a_transcript_saved_as_one_list(local):
    listed = b"[\n" + b",\n".join(CLAUDE_CODE.splitlines()) + b"]"
    assert local.import_(io.BytesIO(listed)).added == len(SHOP)


def test_a_damaged_line_of_a_transcript_is_reported(local):
    imported = local.import_(io.BytesIO(CLAUDE_CODE.replace(b'"uuid": "e5"', b"\0\0")))
    assert (imported.added, [each.position for each in imported.skipped]) == (3, ["Line 6"])


def test_a_fork_adds_only_its_own_messages(local):
    user = local.user("ada")
    user.import_(io.BytesIO(CLAUDE_CODE))
    fork = CLAUDE_CODE.replace(b'"s1"', b'"s2"').replace(b'"e11"', b'"f1"').replace(b"Tell", b"Ask")
    user.import_(io.BytesIO(fork))
    assert texts(user.thread("claude-code:s2")) == ["Ask Zoë"]

    parent = (SAMPLES / "codex.jsonl").read_bytes()
    user.import_(io.BytesIO(parent))
    opening = parent.splitlines(True)[0].replace(b'"r1"', b'"r2", "forked_from_id": "r1"')
    user.import_(io.BytesIO(opening + parent.replace(b"builds", b"deploys")))
    assert texts(user.thread("codex:r2")) == ["It deploys with Hugo now."]


def test_an_agents_folder(local, tmp_path):
    repository = tmp_path.resolve() / "my_shop"
    (repository / ".git").mkdir(parents=True)
    home = tmp_path / ".claude"
    slug = str(repository).replace("/", "-").replace("_", "-")
    (home / "projects" / slug / "memory").mkdir(parents=True)
    (home / "projects" / slug / "memory" / "MEMORY.md").write_text("Deploys on Tuesdays")
    (home / "projects" / "-gone" / "memory").mkdir(parents=True)
    (home / "projects" / "-gone" / "memory" / "a.md").write_text("Whose is this?")
    (home / "projects" / "-gone" / "odd.jsonl").write_text('{"colour": "red"}')
    (home / "plugins").mkdir()
    (home / "plugins" / "README.md").write_text("Someone else's")
    inside = CLAUDE_CODE.replace(b"/srv/shop", bytes(repository / "src"))
    (home / "projects" / slug / "s1.jsonl").write_bytes(inside)
    with archives.zstd.open(home / "projects" / "r1.jsonl.zst", "wb") as packed:
        packed.write((SAMPLES / "codex.jsonl").read_bytes())

    imported = local.import_(home, user="ada", exclude_projects=["/srv/blog"])
    assert imported.scopes == (Scope("ada", str(repository)),)
    assert [each.position for each in imported.skipped] == [
        "projects/-gone/odd.jsonl",
        "projects/r1.jsonl.zst: The transcript",
        "projects/-gone/memory/a.md",
    ]
    shop = local.user("ada", str(repository))
    assert (shop.stats().messages, shop.documents.list()[0].value) == (3, "Deploys on Tuesdays")
    assert local.import_(home, user="ada").added == 2

    (home / "projects" / slug / "s1.jsonl").unlink()
    assert local.import_(home / "projects" / slug, user="bo").scopes[0].project == str(repository)


def test_a_time_to_live_counts_from_the_last_message(local, clock):
    clock.now = datetime(2025, 4, 20, tzinfo=UTC)
    imported = local.import_(SAMPLES / "chatgpt.json", ttl=timedelta(days=30))
    assert (imported.added, imported.skipped[0].position) == (1, "Conversation 1")
    clock.advance(days=20)
    assert local.sweep().threads == 1
    assert local.import_(SAMPLES / "chatgpt.json").forgotten == 1


def test_a_repeat_notices_a_change_on_either_side(local, tmp_path):
    path = shutil.copy(SAMPLES / "codex.jsonl", tmp_path)
    assert (local.import_(path).added, local.import_(path).present) == (2, 2)
    blog = local.user("default", "/srv/blog")
    blog.thread("codex:r1").pop()
    assert local.import_(path).forgotten == 1
    local.erase("default")
    assert local.import_(path).added == 2
    assert local.import_(path, project="other").added == 2
    Path(path).write_bytes(CLAUDE_CODE)
    assert local.import_(path).added == 3


@pytest.mark.parametrize(
    ("turn", "said"),
    [
        ("<hook_context>Notes</hook_context>\nFix it", "Fix it"),
        (
            "<command-name>/plan</command-name><command-args>add retries</command-args>",
            "/plan add retries",
        ),
        ("<task-notification>Done</task-notification>", ""),
        ("Why does <div>this</div> wrap?", "Why does <div>this</div> wrap?"),
        (
            "What is `<system-reminder>x</system-reminder>`?",
            "What is `<system-reminder>x</system-reminder>`?",
        ),
        ("An unclosed <system-reminder> stays", "An unclosed <system-reminder> stays"),
    ],
)
def test_what_a_person_typed(turn, said):
    assert harness.spoken(turn) == said


def test_the_command(cli):
    assert "wellkept reindex" in cli("import", SAMPLES / "claude_code.jsonl", "--defer").stdout
    shop = ("--project", "/srv/shop")
    assert json.loads(cli("stats", "--json", *shop).stdout)["pending"] == 3
    assert "3 items" in cli("doctor").stdout
    assert "Items embedded: 3" in cli("reindex").stdout
    imported = json.loads(cli("import", SAMPLES / "codex.jsonl", "--user", "ada", "--json").stdout)
    assert (imported["scopes"][0]["project"], imported["pending"]) == ("/srv/blog", 0)


def test_one_excluded_project_needs_no_list(local):
    for excluded, added in [("/srv/shop", False), ("/srv/blog", True)]:
        assert (
            bool(local.import_(io.BytesIO(CLAUDE_CODE), exclude_projects=excluded).added) == added
        )
