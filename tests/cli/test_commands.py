import json
import re

import pytest
import typer
from typer.testing import CliRunner

from wellkept import InvalidInput, limits
from wellkept.cli import idle
from wellkept.cli.root import app


def test_a_fact_from_start_to_end(cli):
    cli("remember", "Lives in Lisbon", "--key", "home", "--at", "2020-01-01")
    assert "replaces fact 1" in cli("remember", "Lives in Prto", "--key", "home").stdout
    cli("edit", 2, "Lives in Porto", "--pin", "--section", "About")
    [hit] = json.loads(cli("recall", "which city?", "--json").stdout)
    assert (hit["id"], hit["text"], hit["item"]["pinned"]) == (2, "Lives in Porto", True)
    assert "Lisbon" in cli("recall", "which city?", "--as-of", "2021-01-01", "--explain").stdout
    assert "## About" in cli("context").stdout
    assert "Lisbon" in cli("history", 2).stdout
    assert "Porto" in cli("show", 2).stdout
    cli("retire", 2)
    assert cli("list").stdout == "No facts.\n"
    cli("restore", 2)
    assert "would erase" in cli("forget", 2, "--dry-run").stdout
    assert len(json.loads(cli("forget", 2, "--json").stdout)["items"]) == 2
    assert json.loads(cli("stats", "--json").stdout)["past_facts"] == 0
    assert all(check["ok"] for check in json.loads(cli("doctor", "--json").stdout))


def test_scope_options_stand_before_or_after_the_command(cli):
    cli("--user", "ada", "log", "Shipped", "--project", "site", "--at", "2026-03-01T09:30")
    assert "2026-03-01 09:30" in cli("--project", "site", "log", "--user", "ada").stdout
    assert json.loads(cli("log", "--json").stdout) == []


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (["show", 7], 3, "Nothing has the id 7"),
        (["remember", " "], 2, "empty"),
        (["remember", "x", "--metadata", "{"], 2, "not valid JSON"),
        (["forget", "--all"], 2, "--yes"),
        (["list", "--db", "."], 1, "is a folder"),
        (["nonsense"], 2, "No such command"),
    ],
)
def test_mistakes_get_a_cause_and_an_exit_code(cli, arguments, code, cause):
    assert cause in cli(*arguments, code=code).stderr


@pytest.mark.parametrize(
    ("line", "option"),
    [
        ("keys create --shared team", "--shared"),
        ("--with-shared team keys create", "--with-shared"),
        ("keys list --project shop", "--project"),
        ("ui --with-shared team", "--with-shared"),
        ("--user ana demo", "--user"),
        ("serve --environment prod", "--environment"),
        ("backup copy.db --user ana", "--user"),
        ("threads sweep --user ana", "--user"),
        ("remember Rows --with-shared team", "--with-shared"),
        ("--user ana list --shared team", "--user"),
        ("export --all --user ana", "--user"),
        ("forget --all --everywhere --project shop --yes", "--project"),
        ("restore copy.db --user ana --yes", "--user"),
        ("mcp --folder .", "--folder"),
        ("log --allow-secrets", "--allow-secrets"),
        ("setup codex --undo --no-capture --dry-run", "--no-capture"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(path, tmp_path, line, option):
    env = {"WELLKEPT_DB": str(path), "HOME": str(tmp_path)}
    with pytest.raises(InvalidInput, match=f"^{option} does nothing"):
        CliRunner().invoke(app, line, env=env, catch_exceptions=False)
    assert not path.exists()


def test_the_environment_may_hold_what_a_command_does_not_take(cli):
    env = {"WELLKEPT_USER": "ana", "WELLKEPT_SHARED": "team", "WELLKEPT_WITH_SHARED": "docs"}
    assert cli("keys", "list", env=env).stdout == "No keys.\n"
    assert "the environment sets" in cli("list", "--user", "bo", env=env, code=2).stderr
    assert "--shared" not in cli("keys", "create", "--help").stdout


def test_with_shared_may_be_repeated(cli, open_memory, path):
    for name in ("team", "docs"):
        open_memory(path).shared(name).remember(f"A rule of the {name}")
    block = cli("context", "--with-shared", "team", "--with-shared", "docs").stdout
    assert block.count("A rule of the") == 2


def test_the_rules_on_options_name_real_commands_and_options():
    root = typer.main.get_command(app)
    for name in {*idle.TAKES, *idle.OVERRIDES, *idle.NEEDS} - {"*"}:
        command = root
        for part in name.split():
            command = command.get_command(None, part)
        rules = idle.OVERRIDES.get(name, {})
        named = {*rules, *idle.NEEDS.get(name, {})}.union(*rules.values())
        options = {o for each in command.params for o in each.opts + each.secondary_opts}
        assert {each for each in named if each.startswith("-")} <= options


def test_a_model_that_cannot_be_fetched(cli, tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    assert "WELLKEPT_EMBEDDER" in cli("remember", "x", code=1, env=offline).stderr


def test_help_and_list_load_no_model(cli):
    for arguments in (["--help"], ["list"]):
        imports = cli(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
        assert "wellkept.cli" in imports
        assert "onnxruntime" not in imports


def test_recall_imports_only_what_it_needs(cli):
    cli("remember", "Owns a canoe")
    printed = cli("recall", "boat", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    imports = {line.rpartition("|")[2].strip() for line in printed.splitlines()}
    assert "onnxruntime" in imports
    assert not imports & {
        "huggingface_hub",
        "numpy.ma",
        "wellkept.secrets.credentials",
        "wellkept.core.promotion.changes",
        "wellkept.core.review.contradictions",
        "wellkept.core.sync.reports",
        "wellkept.core.transfer.reports",
        "wellkept.formats.foreign",
        "wellkept.formats.markdown.reading",
    }


def test_text_from_standard_input(cli):
    fact = json.loads(cli("remember", "-", "--json", input="\ufeffCrème\r\nbrûlée\r\n").stdout)
    assert fact["text"] == "Crème\nbrûlée"
    assert "Owns a canoe" in cli("edit", fact["id"], "-", input="Owns a canoe\n").stdout
    assert "Paddled" in cli("log", "-", input="Paddled").stdout
    assert "empty" in cli("remember", "-", code=2).stderr
    assert "limit" in cli("log", "-", input="x" * limits.TEXT_CHARS + "\nx", code=2).stderr


def test_a_mistyped_command_gets_a_suggestion(cli):
    assert "Did you mean 'recall'?" in cli("recal", "boat", code=2).stderr


def test_stored_text_stays_text_in_the_terminal(cli):
    text = "[red]x[/nope] :smile: \x1b[2J\x9b"
    cli("remember", text)
    assert r"[red]x[/nope] :smile: \x1b[2J\x9b" in cli("list").stdout
    printed = cli("list", "--json").stdout
    assert "\x9b" not in printed
    assert json.loads(printed)[0]["text"] == text


def test_demo(cli, path):
    printed = cli("demo").stdout
    learnt, prompt, hand_off, forgotten = re.split(r"\n(?=\d\. )", printed)
    lisbon = re.search(r"Lisbon.*Home (#\d+)", learnt)[1]
    assert re.search(rf"Porto.*replaces {lisbon}$", learnt)
    assert re.search(r"Python.*no fact", learnt)
    assert prompt.count("allergic to peanuts") == 1 and "Porto" in prompt
    assert "Lisbon" not in prompt and "Python" not in prompt
    assert re.search(r"left to do .*gzip", hand_off)
    assert re.search(r"what worked .*PGPORT=5544", hand_off)
    assert re.search(r"[1-9]\d* before, 0 after", forgotten)
    assert len(lines := printed.splitlines()) <= 24 and max(map(len, lines)) <= 80
    assert not path.exists()


def test_the_model_runtime_leaves_no_telemetry(cli, tmp_path, embedder, monkeypatch):
    from huggingface_hub.constants import HF_HUB_CACHE

    embedder.embed(["Fetch the model first."])
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    (home := tmp_path / "home").mkdir()
    moved = {"HOME": str(home), "XDG_CACHE_HOME": str(home), "HF_HUB_CACHE": HF_HUB_CACHE}
    cli("remember", "Owns a canoe", env=moved)
    assert list(home.iterdir()) == []


def test_output_is_utf_8_whatever_the_locale(cli):
    assert "борщ" in cli("remember", "борщ", env={"PYTHONIOENCODING": "cp1252"}).stdout
