"""Private threads, and what becomes of a recalled copy when its source goes."""

import io
from datetime import timedelta

import pytest

from wellkept import tools
from wellkept.tools.tool import Scopes

pytestmark = pytest.mark.remote

SAID = "I'm allergic to kiwis, and my bike is a green Brompton."


def ask(user, name="new"):
    thread = user.thread(name)
    thread.add("user", "What colour is my bike?")
    return str(thread.window(8000, recall=500).openai())


def test_a_private_thread_is_not_searched_recalled_or_promoted(user):
    user.thread("diary", private=True).add("user", SAID)
    diary = user.thread("diary")
    diary.add("user", "Remember that my bike lock is blue.")
    assert diary.info().private
    assert "Brompton" not in ask(user)
    assert [hit.thread for hit in user.recall("bike", kinds=["message"])] == ["new"]
    assert (diary.close().changes, user.facts()) == ((), [])

    diary.set_private(False)
    assert "Brompton" in ask(user, "another")


def test_a_private_thread_recalls_its_own_turns_and_the_rest_of_memory(user):
    user.remember("Plays the cello")
    diary = user.thread("diary", private=True)
    diary.add("user", SAID)
    diary.extend({"role": "user", "content": "The harbour was calm. " * 30} for _ in range(12))
    diary.add("user", "What colour is my bike?")
    sent = str(diary.window(1200, recall=300).openai())
    assert "Brompton" in sent and "cello" in sent


def test_a_model_cannot_read_a_private_message_by_its_id(user):
    said = user.thread("diary", private=True).add("user", SAID)
    result = tools.run(tools.FOR_MCP, Scopes([user], user), "read", {"id": said.id})
    assert "private thread" in result.text and "Brompton" not in result.text


def test_merged_and_imported_threads_stay_private(memory, user):
    user.thread("diary", private=True).merge([{"role": "user", "content": SAID}])
    user.export(file := io.StringIO())
    other = memory.user("other")
    other.import_(io.StringIO(file.getvalue()))
    assert "Brompton" not in ask(user) + ask(other)


@pytest.mark.parametrize("way", ["private", "delete", "forget", "pop", "expire"])
def test_a_recalled_copy_goes_with_its_source(open_memory, path, clock, stored_bytes, way):
    memory = open_memory(path)
    user = memory.user("a")
    old = user.thread("old", ttl=timedelta(days=1))
    said = old.add("user", SAID)
    assert "Brompton" in ask(user)
    if way == "private":
        old.set_private(True)
        assert old.messages() == [said]
    elif way == "expire":
        clock.advance(days=2)
        memory.sweep()
    elif way == "forget":
        user.forget(said.id)
    else:
        getattr(old, way)()
    [question] = user.thread("new").messages()
    assert question.text == "What colour is my bike?"
    assert "Brompton" not in question.recalled and "History" not in question.recalled
    assert way in ("private", "pop") or b"Brompton" not in stored_bytes()


def test_a_source_that_goes_while_the_block_is_made_leaves_no_copy(user, monkeypatch):
    from wellkept.core.recall import context

    user.thread("old").add("user", SAID)
    build = context.build

    def build_then_delete(*arguments):
        made = build(*arguments)
        user.thread("old").delete()
        return made

    monkeypatch.setattr(context, "build", build_then_delete)
    assert "Brompton" not in ask(user)
    assert "Brompton" not in user.thread("new").last(1)[0].recalled


@pytest.mark.parametrize("before", ["nothing", "expiry", "sweep", "deletion"])
@pytest.mark.parametrize("way", ["add", "merge"])
def test_settings_hold_for_every_handle(open_memory, target, clock, before, way):
    user = open_memory(target).user("a")
    diary = user.thread("diary", private=True, ttl=timedelta(days=1))
    if before == "nothing":
        assert (diary.info(), user.threads()) == (None, [])
    else:
        diary.add("user", "Dear diary")
        diary.delete() if before == "deletion" else clock.advance(days=2)
    if before == "sweep":
        open_memory(str(target)).sweep()
    other = open_memory(target).user("a").thread("diary")
    other.add("user", SAID) if way == "add" else other.merge([{"role": "user", "content": SAID}])
    info = diary.info()
    assert (info.private, info.ttl, info.messages) == (True, timedelta(days=1), 1)
    assert "Brompton" not in ask(user)


def test_the_latest_setting_wins_and_revives_nothing(user, clock):
    diary = user.thread("diary", private=True, ttl=timedelta(days=1))
    diary.add("user", SAID)
    clock.advance(days=2)
    user.thread("diary").set_ttl(None)
    user.thread("diary").set_private(False)
    diary.add("user", "Dear diary")
    info = diary.info()
    assert (info.private, info.ttl, info.messages) == (False, None, 1)
