import json


def test_periods_reasons_and_importance(cli):
    cli("remember", "Lives in Porto", "--key", "home", "--at", "2024-01-01", "--importance", 0.9)
    planned = cli("remember", "Lives in Oslo", "--key", "home", "--at", "2999-01-01").stdout
    assert "It begins on 2999-01-01" in planned and "will replace fact 1" in planned
    assert "Lives in Porto (until 2999-01-01 00:00)" in cli("list").stdout
    assert "Oslo (upcoming" in cli("list", "--upcoming").stdout

    cli("retire", 2, "--reason", "The offer fell through")
    assert "The offer fell through" in cli("recall", "What happened to the offer?").stdout
    again = ["remember", "Lives in Porto", "--json"]
    assert json.loads(cli(*again).stdout)["importance"] == 0.9
    fact = json.loads(cli(*again, "--importance", 0.5, "--until", "2998-06-30").stdout)
    assert (fact["importance"], fact["until"][:10], fact["status"]) == (
        0.5,
        "2998-06-30",
        "current",
    )
    assert json.loads(cli("edit", 1, "--until", "", "--json").stdout)["until"] is None
