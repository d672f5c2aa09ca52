import json
from datetime import timedelta

import pytest

from wellkept import InvalidInput

pytestmark = pytest.mark.remote

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
EXAM = ("I need to talk about my exam results.", "A resit in chemistry would lift your average.")
CAR = (
    "Hi there!",
    "Hello! How can I help you today?",
    "The car won't start.",
    "A click with dim lights points to a flat battery.",
    "I still need to ring the garage about the alternator.",
    "Ask them to test it under load.",
    "thanks, bye",
    "You're welcome!",
)


def talk(thread, texts, at=None):
    roles = ("user", "assistant") * len(texts)
    turns = zip(roles, texts, strict=False)
    return thread.extend({"role": role, "content": text, "at": at} for role, text in turns)


def recalled(thread):
    thread.window(recall=1000)
    return thread.last(1)[0].recalled


def texts(digest):
    return {name: [each.text for each in part] for name, part in digest.parts().items()}


@pytest.fixture
def car(user, clock):
    """The messages of a talk eight days ago, which came long after one about an exam."""
    talk(user.thread("exam"), EXAM, clock.now - timedelta(days=50))
    return talk(user.thread("car"), CAR, clock.now - timedelta(days=8))


def test_a_digest_has_the_subject_and_what_is_open_and_no_greetings(user, car):
    digest = user.thread("car").digest()
    assert (digest.about[0].id, digest.about[0].text) == (car[2].id, CAR[2])
    assert texts(digest)["open"] == [CAR[4]]
    assert {each.id for part in digest.parts().values() for each in part} <= {
        message.id for message in car[2:6]
    }
    assert texts(user.thread("car").digest(size=45)) == {"about": [CAR[2]]}
    assert user.thread("none").digest() is None
    with pytest.raises(InvalidInput, match="size"):
        user.thread("car").digest(size=-1)


def test_an_agents_digest_has_its_work(user):
    def did(kind, text, **marks):
        return {"role": "assistant", "content": text, "metadata": {"work": kind, **marks}}

    thread = user.thread("codex:1")
    first, *_ = thread.extend(
        [
            {"role": "user", "content": "Make the invoice export stream"},
            did("command", "Ran `pytest export`, which failed: no database", passed=False),
            did("finding", "The tests failed because the port was wrong."),
            did("command", "Ran `PORT=5544 pytest export`, which passed.", passed=True),
            did("files", "Changed `src/export.py`.\nChanged `docs/export.md`."),
            {"role": "assistant", "content": "Added streaming.\nNext steps:\n- gzip the output"},
            {"role": "user", "content": "We decided to use Postgres for the job queue."},
        ]
    )
    turn = {
        "about": ["Make the invoice export stream"],
        "open": ["- gzip the output"],
        "done": ["Added streaming."],
        "findings": ["The tests failed because the port was wrong."],
        "fixes": ["Ran `PORT=5544 pytest export`, which passed."],
        "files": ["src/export.py", "docs/export.md"],
    }
    decided = {"decided": ["We decided to use Postgres for the job queue."]}
    assert texts(thread.digest()) == turn | decided
    assert texts(thread.digest(turn=first.id)) == turn
    assert texts(thread.digest(turn=first.id + 1000)) == {}


@pytest.mark.parametrize(
    "question",
    [
        "What did we talk about last time?",
        "What did we talk about last week?",
        "what did we discuss on 7 July?",
        "continue where we left off",
    ],
)
def test_a_recap_gives_the_conversation_that_is_meant(user, car, question):
    preview = user.preview(question).text
    assert all(each in preview for each in (CAR[2], CAR[4]))
    assert not any(word in preview for word in ("exam", "Hello", "welcome"))
    user.thread("new").add("user", question)
    assert recalled(user.thread("new")) == preview
    assert CAR[2] in user.context(question, kinds=["message"]).text  # a recap is no conversation
    assert user.context(question).text == ""


def test_a_recap_can_follow_a_greeting_or_name_a_subject(user, car):
    talk(user.thread("new"), ["hi", "Hello!", "continue where we left off"])
    assert CAR[2] in recalled(user.thread("new"))
    assert "resit" in user.preview("Sum up the chat we had about my exam.").text


def test_a_word_of_the_request_itself_is_no_subject(user, car, clock):
    old = ["I want to discuss my pension.", "Last time I was working on my taxes."]
    talk(user.thread("old"), old, clock.now - timedelta(days=90))
    for question in ("what did we discuss last time?", "What were we working on last time?"):
        assert CAR[2] in user.preview(question).text


def test_a_day_is_cut_out_of_a_long_thread(user, clock):
    talk(user.thread("all"), CAR, clock.now - timedelta(days=2))
    talk(user.thread("all"), EXAM, clock.now - timedelta(days=1))
    monday = user.preview("What did we talk about on Monday?").text
    assert (CAR[2] in monday, "exam" in monday) == (True, False)
    last = user.preview("What did we talk about last time?").text
    assert (CAR[2] in last, "exam" in last) == (False, True)
    assert "History" not in user.preview("What did we talk about in March?").text


def test_what_is_private_off_the_record_or_secret_never_appears(user, car):
    aside = ("Off the record: I am leaving for a rival firm.", "A rival firm is a big step.")
    talk(user.thread("deploy"), [f"The deploy fails with the token {TOKEN}", "Rotate it.", *aside])
    talk(user.thread("diary", private=True), ["My divorce papers arrived."])
    assert user.thread("diary").digest() is None
    recap = user.preview("What did we talk about last time?").text
    for text in (recap, repr(user.thread("deploy").digest())):
        assert "The deploy fails" in text
        assert not any(word in text for word in (TOKEN, "rival", "divorce"))


def test_forgetting_reaches_a_digest_and_its_recalled_copy(user, car):
    user.thread("new").add("user", "What did we talk about last time?")
    assert "garage" in recalled(user.thread("new"))
    user.forget(car[4].id)
    assert "garage" not in repr([user.thread("car").digest(), user.thread("new").messages()])


def test_the_command_prints_a_digest(open_memory, path, cli):
    user = open_memory(path).user("default")
    talk(user.thread("car"), CAR)
    talk(user.thread("diary", private=True), EXAM)
    assert CAR[2] in cli("threads", "digest", "car").stdout
    assert json.loads(cli("threads", "digest", "car", "--json").stdout)["open"][0]["text"] == CAR[4]
    assert "private" in cli("threads", "digest", "diary", code=3).stderr
