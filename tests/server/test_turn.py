import json

import pytest

from wellkept import limits

ASKED = {"messages": [{"role": "user", "content": "Any snack ideas?"}], "recall": 500}


def turn(api, **arguments):
    headers = {"Idempotency-Key": "k", "Content-Type": "application/json"}
    return api.post("/v1/threads/t/turn", content=json.dumps(ASKED | arguments), headers=headers)


def test_a_turn_is_stored_once_and_each_try_gets_the_window(api, user):
    fact = user.remember("Allergic to peanuts")
    first, retry = (turn(api, format="openai", ttl=60) for _ in range(2))
    assert retry.headers["Idempotent-Replayed"] == "true"
    window = first.json()["window"]
    assert window == retry.json()["window"]
    assert window["recalled"] == [fact.id]
    assert "peanuts" in window["formatted"][0]["content"]
    [message] = user.thread("t").messages()
    assert [each["id"] for each in retry.json()["stored"]] == [message.id]
    assert user.thread("t").info().ttl.seconds == 60

    user.forget(fact.id)
    late = turn(api, format="openai", ttl=60)
    assert "peanuts" not in late.text
    assert late.json()["revision"] > first.json()["revision"]


@pytest.mark.parametrize(
    "bad",
    [
        {"budget": -1},
        {"recall": limits.BUDGET_TOKENS + 1},
        {"prefix": "\ud800"},
        {"prefix": "x" * (limits.CONTENT_CHARS + 1)},
        {"kinds": []},
        {"format": "gemini"},
        {"messages": [*ASKED["messages"], {"role": "narrator", "content": "Later"}]},
    ],
    ids=lambda bad: next(iter(bad)),
)
def test_a_bad_argument_stores_nothing(local, connect, bad):
    api = connect(local)
    assert turn(api, **bad).status_code == 422
    assert local.user("u-42").thread("t").info() is None
    assert turn(api).is_success  # nor is the key used up
