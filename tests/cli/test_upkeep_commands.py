import json
from datetime import UTC, datetime

import pytest
from standin import Reply, StandIn


@pytest.fixture
def user(open_memory, path, clock):
    """The command line's default user, long enough ago for every fact to be stale."""
    clock.advance(days=-3_000)
    return open_memory(path).user("default")


def texts(items):
    return [item.text for item in items]


def test_a_person_goes_through_a_review(cli, user):
    for text in ("Lives in Ghent", "Moved to Turin", "Owns a canoe", "Has a canoe"):
        user.remember(text)
    for text in ("Plays the oboe", "Keeps bees", "Is tall", "Knits"):
        user.remember(text)
    refused = "The password is hunter" + "2"
    answers = ["?", "r", "m", "a", "k", "r", refused, "r", "Keeps hens", "t", "q"]
    done = cli("review", "--interactive", input="\n".join(answers) + "\n")
    assert "Type one of" in done.stderr
    assert "a password" in done.stderr
    assert texts(user.facts()) == [
        "Moved to Turin",
        "Owns a canoe",
        "Plays the oboe",
        "Knits",
        "Keeps hens",
    ]
    review = json.loads(cli("review", "--json").stdout)
    assert [fact["text"] for fact in review.pop("stale")] == ["Knits"]
    assert review == {"conflicts": [], "duplicates": [], "contradicted": [], "related": []}


def test_away_from_a_terminal_review_lists_and_other_commands_settle(cli, user):
    wordings = ["Lives in Ghent", "Moved to Turin", "Owns a canoe", "Has a canoe", "Bell \x1b[31m"]
    ghent, turin, owns, has, bell = (user.remember(text).id for text in wordings)
    listed = cli("review").stdout
    assert f"May conflict (1)\n  a) fact {ghent}: Lives in Ghent" in listed
    assert "\x1b" not in listed
    cli("replace", ghent, turin)
    cli("merge", owns, has)
    cli("confirm", bell)
    assert cli("review").stdout == "There is nothing to review.\n"


def test_feedback_and_prune(cli, user):
    liked, unused = user.remember("Plays the oboe"), user.remember("Keeps bees")
    assert "0.6" in cli("feedback", liked.id, "--helpful").stdout
    assert "would retire 1" in cli("prune", "--days", 90, "--dry-run").stdout
    retired = json.loads(cli("prune", "--days", 90, "--json").stdout)
    assert [fact["id"] for fact in retired] == [unused.id]


@pytest.mark.parametrize("model", ["anthropic:claude-haiku-5-5", "openai:gpt-5"])
def test_review_with_a_model_and_when_it_fails(cli, user, model):
    fact = user.remember("Prefers morning meetings")
    entry = user.log("Asked for no more meetings before noon", at=datetime.now(UTC))
    finding = {"fact": fact.id, "evidence": [entry.id], "suggestion": "Prefers afternoons"}
    with StandIn() as standin:
        standin.queue.extend([401, Reply(json.dumps({"contradicted": [finding]}))])
        failed = cli("review", "--model", model, env=standin.env)
        cli("review", "--model", model, "--interactive", input="r\n\n", env=standin.env)
    assert "without the model" in failed.stderr
    assert fact.text in failed.stdout
    assert texts(user.history(fact.id)) == [fact.text, "Prefers afternoons"]
