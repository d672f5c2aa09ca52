"""Each message comes in once, by whichever ways it arrives, and never after it was forgotten."""

import io
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import pytest

from wellkept import InvalidInput

TRANSCRIPT = Path(__file__).parent / "histories" / "claude_code.jsonl"
PROMPT, ANSWER = "We decided to drop Redis for NATS", "The queue now uses NATS."
KEY = "sk-ant-" + "a1B2" * 8


def said(role, content, **more):
    return {"role": role, "content": content, **more}


def texts(thread):
    return [message.text for message in thread.messages()]


def file(value):
    return io.StringIO(json.dumps(value))


@pytest.fixture
def thread(user):
    return user.thread("claude-code:s1")


def test_only_speech_is_stored_and_credentials_are_masked(user, thread):
    block = user.quote([user.remember("Owns a canoe")])
    prompt = f"<system-reminder>Tabs</system-reminder>{block}\nUse {KEY} to call it"
    [added] = thread.merge([said("user", prompt), said("assistant", " ")])
    assert added.content == added.text == "Use [secret] to call it"
    assert user.stats().pending == 0
    with pytest.raises(InvalidInput, match="user or assistant"):
        thread.merge([said("tool", "Output")])


def test_a_turn_that_is_delivered_twice_is_one_but_yes_may_be_said_twice(thread, clock):
    for answer in ("First", "Second"):
        for message in [said("user", "yes"), said("assistant", answer)]:
            for new in (1, 0):
                clock.advance(seconds=1)
                assert len(thread.merge([message])) == new
    clock.advance(seconds=1)
    assert thread.merge([said("user", "yes"), said("assistant", "Second")]) == []
    thread.merge([said("user", "yes"), said("assistant", "Third")])
    assert texts(thread) == ["yes", "First", "yes", "Second", "yes", "Third"]


def test_a_transcript_does_not_double_what_hooks_stored(user, thread):
    thread.merge([said("user", PROMPT, at="2025-03-14T09:30:01Z")])
    thread.merge([said("assistant", ANSWER, at="2025-03-14T09:30:11Z")])
    for added in (1, 0):
        assert user.import_(io.BytesIO(TRANSCRIPT.read_bytes())).added == added
    assert texts(thread) == [PROMPT, ANSWER, "Tell Zoë"]


def test_a_late_hook_does_not_double_what_a_transcript_stored(user, thread):
    user.import_(TRANSCRIPT)
    assert thread.merge([said("user", PROMPT, at="2025-03-14T09:29:59Z")]) == []
    assert thread.merge([said("assistant", ANSWER, at="2025-03-14T09:30:11Z")]) == []


def test_two_at_once(open_memory, target, thread):
    def take(_):
        return open_memory(target).user("u-42").import_(TRANSCRIPT, defer=True).added

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(take, range(4))) == len(texts(thread)) == 3


def test_a_deleted_thread_stays_deleted_but_may_go_on(user, thread):
    thread.merge([said("assistant", ANSWER, at="2025-03-14T09:30:11Z")])
    thread.delete()
    imported = user.import_(TRANSCRIPT)
    assert (imported.forgotten, texts(thread)) == (2, ["Tell Zoë"])
    assert user.import_(TRANSCRIPT, include_forgotten=True).added == 2


def test_an_expired_thread_starts_afresh(user, clock):
    thread = user.thread("t", ttl=timedelta(days=1))
    thread.merge([said("user", "Old", id="1")])
    clock.advance(days=2)
    thread.merge([said("user", "Old", id="1"), said("user", "New", id="2")])
    assert (texts(thread), thread.info().ttl) == (["New"], timedelta(days=1))


def test_a_forgotten_message_is_not_imported_again(user, thread):
    user.import_(TRANSCRIPT)
    user.forget(thread.messages()[0].id)
    assert user.import_(TRANSCRIPT).forgotten == 1
    assert PROMPT not in texts(thread)


def test_a_forgotten_sentence_is_left_out_until_the_person_says_it_anew(user, thread, clock):
    earlier = clock.now
    user.forget(user.remember("I have type 2 diabetes").id)
    clock.advance(minutes=1)
    thread.merge([said("user", "Hello. I have Type 2 diabetes! Book a table.", at=earlier)])
    thread.merge([said("assistant", "You said:\n- I have type 2 diabetes")])
    thread.merge([said("user", "I have type 2 diabetes")])
    assert texts(thread) == ["Hello. Book a table.", "You said:", "I have type 2 diabetes"]


def test_a_forgotten_fact_is_not_imported_again(user):
    user.import_(file(["Likes figs", "Owns a canoe"]))
    backup = io.StringIO()
    user.export(backup)
    user.forget(user.facts()[0].id)
    for source in file(["likes figs.", "Owns a canoe"]), io.StringIO(backup.getvalue()):
        imported = user.import_(source)
        assert (imported.added, imported.present, imported.forgotten) == (0, 1, 1)
    assert user.import_(file(["Likes figs"]), include_forgotten=True).added == 1


def test_a_plain_transcript_goes_on_after_a_message_was_forgotten(user):
    turns = [said("user", text) for text in ("I keep bees", "My PIN is my birthday", "Bye")]
    user.import_(file(turns[:2]), thread="t")
    user.forget(user.thread("t").messages()[1].id)
    assert user.import_(file(turns), thread="t").forgotten == 1
    assert texts(user.thread("t")) == ["I keep bees", "Bye"]


def test_what_is_barred_moves_with_an_export_but_no_text_does(user, thread, open_memory, tmp_path):
    user.import_(TRANSCRIPT)
    thread.delete()
    user.forget(user.remember("Likes figs").id)
    user.export(tmp_path / "all.jsonl")
    assert "figs" not in (tmp_path / "all.jsonl").read_text()
    moved = open_memory(tmp_path / "new.db").user("u-42")
    moved.log("Takes up an id")
    moved.import_(tmp_path / "all.jsonl")
    assert moved.import_(TRANSCRIPT).added == moved.import_(file(["Likes figs"])).added == 0


def test_a_turn_that_is_not_kept_stays_out_of_a_later_import(user, thread):
    turns = [{"role": "user", "content": PROMPT, "keep": False}]
    assert thread.merge(turns) == []
    assert user.import_(TRANSCRIPT).forgotten == 1
    assert PROMPT not in texts(thread)
    assert ANSWER in texts(thread)
