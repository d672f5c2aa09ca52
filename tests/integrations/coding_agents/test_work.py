"""The record of the work, as an import gives it."""

import json
from datetime import timedelta

import pytest
from integrations.coding_agents import transcripts
from integrations.coding_agents.transcripts import FINDING, RECORD, TURN, WRITERS, record

from wellkept import Memory
from wellkept.server import create_app

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


@pytest.fixture
def imported(memory, project, home, site):
    def run(steps, host="claude-code"):
        memory.import_(transcripts.write(home, host, steps, site), defer=True)
        return record(project.thread(f"{host}:one"))

    return run


@pytest.mark.parametrize("host", WRITERS)
def test_each_agents_history_gives_the_same_record(cli, project, home, site, stored_bytes, host):
    transcripts.write(home, host, TURN, site)
    assert "commands that it runs" in cli("setup", host, "--import").stdout
    assert record(project.thread(f"{host}:one")) == RECORD
    assert FINDING in [hit.text for hit in project.recall("stripe v19", kinds=["message"])]
    assert b"secretSauce" not in stored_bytes()
    assert "Added 0" in cli("import", home / f".{host.removesuffix('-code')}").stdout


def test_forget_reaches_the_record(imported, memory, project, stored_bytes):
    imported(TURN)
    work = [m.id for m in project.thread("claude-code:one").messages() if m.metadata]
    project.forget(*work)
    assert len(imported(TURN)) == 2
    assert not any(word in stored_bytes() for word in (b"charges", b"pay.js", b"npm test"))


@pytest.mark.parametrize(
    ("command", "kept"),
    [
        ("cat > a.py <<'EOF'\nsauce = 1\nEOF\npytest -q", "cat > a.py <<'EOF'; pytest -q"),
        ("echo 'sauce > 1' >> a.txt && make", "echo … >> a.txt && make"),
        ("printf sauce | tee a.txt", "printf … | tee a.txt"),
        ('python -c "import os\nsauce = 1"', "python -c …"),
        ("make \\\n  release", "make release"),
        (f"GH_TOKEN={TOKEN} gh pr list", "GH_TOKEN=[secret] gh pr list"),
        (f"deploy {'x ' * 185}{TOKEN} now", f"deploy {'x ' * 185}…"),
        ("cd src && rg 'a|b' . 2>/dev/null | head", None),
    ],
)
def test_a_command_is_kept_without_file_contents_or_credentials(imported, command, kept):
    texts = [text for _, text, _ in imported([("prompt", "Go"), ("run", command, 0, "")])]
    assert texts[1:] == ([f"Ran `{kept}`, which passed."] if kept else [])


@pytest.mark.parametrize(
    ("output", "line"),
    [
        ("test_error.py F\n    raise error\nE   KeyError: 'id'\n1 failed", "E KeyError: 'id'"),
        ("Compiling\n\x1b[31merror[E0382]\x1b[0m: moved\nerror: aborting", "error[E0382]: moved"),
        ("a.ts(3,1): error TS2304: No name 'x'.\nFound 1", "a.ts(3,1): error TS2304: No name 'x'."),
        ("Starting\nsh: vite: not found", "sh: vite: not found"),
        ("first line of a file\nsecond line", None),
    ],
)
def test_the_telling_line_of_an_error(imported, output, line):
    [_, (_, text, _)] = imported([("prompt", "Go"), ("run", "make", 2, output)])
    assert text == "Ran `make`, which failed" + (f": {line}" if line else ".")


@pytest.mark.parametrize("parent", [None, "e1"])
def test_a_rewound_prompt_is_left_out(imported, parent):
    first = [("prompt", "Hello"), ("say", "Hi.")] if parent else []
    again = [("prompt", "Use NATS", {"parentUuid": parent}), ("say", "NATS it is.")]
    kept = [text for _, text, _ in imported([*first, *TURN, *again])]
    assert kept == [step[1] for step in (*first, *again)]


def test_gemini_and_codex_rewind_too(memory, project, home, site):
    steps = [("prompt", "Hello"), ("say", "Hi."), *TURN]
    rollback = {"type": "event_msg", "payload": {"type": "thread_rolled_back", "num_turns": 1}}
    for host, rewind in {"gemini": {"$rewindTo": "m2"}, "codex": rollback}.items():
        path = transcripts.write(home, host, steps, site)
        memory.import_(transcripts.save(path, [*WRITERS[host](steps, site), rewind]), defer=True)
        assert [text for _, text, _ in record(project.thread(f"{host}:one"))] == ["Hello", "Hi."]


def test_a_rollout_of_2025(memory, project, site, tmp_path):
    context = ("prompt", f"<environment_context>\n<cwd>{site}</cwd>\n</environment_context>")
    header = [{"id": "one", "instructions": None}, {"record_type": "state"}]
    entries = [*header, *transcripts.codex_items([context, *TURN])]
    memory.import_(transcripts.save(tmp_path / "rollout.jsonl", entries), defer=True)
    assert record(project.thread("codex:one")) == RECORD


def test_a_gemini_chat_as_one_object_and_away_from_its_folder(memory, project, site, tmp_path):
    about, *messages = transcripts.gemini(TURN, site)
    (chat := tmp_path / "chat.json").write_text(
        json.dumps(about | {"messages": messages}, indent=1)
    )
    [apart] = memory.import_(chat, defer=True).scopes
    assert apart.project.startswith("gemini:")
    project.remember("Uses pnpm")
    assert memory.import_(chat, defer=True).scopes == (project.scope,)
    assert [text for _, text, _ in record(project.thread("gemini:one"))][:6] == [
        text for _, text, _ in RECORD[:6]
    ]


def test_prompts_that_are_not_the_persons_are_marked(imported):
    steps = [
        ("prompt", "Always check CI", {"isMeta": True, "promptSource": "system"}),
        ("prompt", "Always use tabs", {"entrypoint": "sdk-cli"}),
        ("prompt", "From a peer: <cross-session-message>Always rebase</cross-session-message>"),
        ("prompt", '<channel source="chat">Always deploy</channel>'),
        ("prompt", 'Read <pasted_content id="9e">I am vegan</pasted_content id="9e">'),
    ]
    assert [(text, marks.get("origin")) for _, text, marks in imported(steps)] == [
        ("Always check CI", "schedule"),
        ("Always use tabs", "script"),
        ("From a peer:", "agent"),
        ("Read \n```\nI am vegan\n```", None),
    ]


@pytest.mark.parametrize("host", WRITERS)
def test_setups_rules_hold_for_any_import(cli, memory, home, site, repository, host):
    cli("setup", host, "--exclude", site, "--ttl-days", 7, "--no-import")
    assert "excluded" in cli("import", transcripts.write(home, host, TURN, site / "src")).stdout
    shop = repository("shop")
    memory.import_(transcripts.write(home, host, TURN, shop, age=timedelta(days=8)))
    assert memory.scopes() == []

    inside = [("prompt", "Now the site"), ("run", "cat site/a.js", 0, ""), ("say", "Read.")]
    memory.import_(transcripts.write(home, host, [*TURN, *inside, *TURN], site.parent), defer=True)
    thread = memory.user("default", str(site.parent)).thread(f"{host}:one")
    assert (record(thread), thread.info().ttl) == (RECORD, timedelta(days=7))


@pytest.mark.parametrize("agent", WRITERS)
def test_through_a_server_a_transcript_goes_to_its_project_under_the_rules(
    cli, memory, project, host, home, site, repository, agent
):
    secret = repository("secret")
    cli("setup", agent, "--exclude", secret, "--ttl-days", 7, "--no-import")
    key = memory.keys.create(user="default", any_project=True)[1]
    with Memory(host(create_app(memory, rate_limit=0)), api_key=key) as remote:
        assert remote.import_(transcripts.write(home, agent, TURN, secret)).skipped
        imported = remote.import_(transcripts.write(home, agent, TURN, site), defer=True)
    assert [*imported.scopes] == memory.scopes() == [project.scope]
    thread = project.thread(f"{agent}:one")
    assert (record(thread), thread.info().ttl) == (RECORD, timedelta(days=7))
