"""Reading as a person does: paging, looking ahead at a prompt, and leaving no trace."""

import pytest

from wellkept import InvalidInput, message_parts

pytestmark = pytest.mark.remote


def test_a_cursor_keeps_its_place_through_writes_and_deletions(user, clock):
    for name in "abcde":  # all at one moment
        user.thread(name).add("system", "Hello")
    last = user.threads(limit=2)[-1]
    clock.advance(minutes=1)
    for change in (lambda: last.add("system", "Again"), last.delete):
        change()
        assert [thread.id for thread in user.threads(cursor=last.cursor)] == ["c", "b", "a"]
    for bad in ({"cursor": "d"}, {"cursor": last.cursor, "after": "a"}):
        with pytest.raises(InvalidInput, match="cursor"):
            user.threads(**bad)


def test_an_emptied_thread_is_not_listed_and_keeps_its_settings(user):
    user.forget(user.thread("diary", private=True).add("user", "I dreamt of otters").id)
    assert (user.threads(), user.stats().threads) == ([], 0)
    user.thread("diary").add("user", "And of herons")
    assert [thread.info().private for thread in user.threads()] == [True]


def test_the_messages_before_one(user):
    said = user.thread("t").extend({"role": "system", "content": str(n)} for n in range(5))
    assert user.thread("t").last(2, before=said[3].id) == said[1:3]


def test_a_preview_is_what_a_window_attaches_and_leaves_no_trace(user, clock):
    fact = user.remember("Allergic to peanuts")
    user.thread("old").add("user", "My favourite restaurant is Casa Aleixo.")
    clock.advance(days=40)
    question, before = "Which restaurant is my favourite? No peanuts.", list(user.records())
    preview = user.preview(question, recall=300)
    assert user.recall("peanuts", mark_used=False)[0].id == fact.id
    assert list(user.records()) == before

    user.thread("new").add("user", question)
    user.thread("new").window(recall=300)
    [asked] = user.thread("new").messages()
    assert preview.text == asked.recalled and "Casa Aleixo" in preview.text
    assert {id for id, _ in message_parts(asked).recalled} == set(preview.ids)


def test_a_preview_as_of_a_day(user):
    ghent = user.remember("Lives in Ghent", key="home", at="2026-01-01")
    user.remember("Lives in Turin", key="home", at="2026-05-01")
    user.thread("t").add("user", "Where I live now has a balcony.")
    then = user.preview("Where do I live?", as_of="2026-03-01")
    assert (then.ids, then.omitted) == ((ghent.id,), 0)
