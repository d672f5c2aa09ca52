"""Search, the prompt block and threads: looking, which changes nothing."""

import re
from datetime import timedelta
from html import unescape

import pytest

pytestmark = pytest.mark.parametrize("target", ["sqlite"], indirect=True)


def said(page):
    return [int(n) for n in re.findall(r">m(\d+)<", page.text)]


def ticks(page):
    return re.findall(r'value="(\w+)" checked', page.text)


def block(page):
    return unescape(re.search(r"<pre[^>]*>(.*)</pre>", page.text, re.DOTALL)[1])


def test_each_search_keeps_its_own_query_until_the_cookie_is_full(visitor):
    first, second = (visitor.submit("/search", query=query) for query in ("a|b: ç;", "oboe"))
    assert visitor.field(visitor.get(first.url), "query") == "a|b: ç;"
    assert visitor.field(visitor.get(second.url), "query") == "oboe"
    for letter in "xyz":
        assert visitor.field(visitor.submit("/search", query=letter * 1400), "query")[0] == letter
    assert visitor.field(visitor.get(first.url), "query") == ""


def test_search_looks_everywhere_until_told_otherwise(visitor, user):
    user.thread("t").add("user", "I bought a canoe")
    assert "I bought a canoe" in visitor.submit("/search", query="canoe").text
    narrow = visitor.submit("/search", query="canoe", kinds=["fact", "document"])
    assert ticks(visitor.get(narrow.url)) == ["fact", "document"]
    for elsewhere in (visitor.read("/search"), visitor.read("/search", user="u-7")):
        assert ticks(elsewhere) == ["fact", "log", "message", "document"]


def test_looking_is_not_a_use(visitor, user, clock):
    fact = user.remember("Owns a canoe")
    clock.advance(days=40)
    for path in ("/search", "/prompt"):
        assert "Owns a canoe" in visitor.submit(path, query="canoe").text
    assert [each.id for each in user.review().stale] == [fact.id]


def test_the_prompt_is_what_a_window_attaches(visitor, user):
    user.remember("Allergic to peanuts")
    user.thread("old").add("user", "My favourite restaurant is Casa Aleixo.")
    question = "Which restaurant is my favourite?"
    shown = block(visitor.submit("/prompt", query=question))
    user.thread("new").add("user", question)
    user.thread("new").window(recall=1000)
    assert shown == user.thread("new").messages()[0].recalled and "Casa Aleixo" in shown


def test_the_prompt_keeps_the_day_that_was_searched(visitor, user):
    user.remember("Lives in Ghent", key="home", at="2026-01-01")
    user.remember("Lives in Turin", key="home", at="2026-05-01")
    hits = visitor.submit("/search", query="home town", as_of="2026-03-01")
    action = unescape(re.search(r'action="/ui(/prompt[^"]*)"', hits.text)[1])
    page = visitor.post(action, data={"token": visitor.token, "query": "home town"})
    assert visitor.field(page, "as_of") == "2026-03-01"
    assert "Ghent" in block(page) and "Turin" not in block(page)


def test_a_thread_opens_at_a_message_and_leads_both_ways(visitor, user):
    messages = user.thread("t").extend({"role": "system", "content": f"m{n}"} for n in range(160))
    page = visitor.read("/thread", at=messages[70].id)
    assert said(page) == list(range(60, 110))
    assert re.search(r"<li[^>]*aria-current.*?>m(\d+)<", page.text, re.DOTALL)[1] == "70"
    for label, first in {"Start": 0, "Earlier": 10, "Later": 110, "End": 110}.items():
        assert said(visitor.follow(page, label)) == list(range(first, first + 50)), label
    assert not visitor.follow(visitor.follow(page, "End"), "Later")
    assert not visitor.follow(visitor.follow(page, "Start"), "Earlier")
    assert said(visitor.read("/thread", name="t", after=10**9))[-1] == 159

    user.forget(messages[70].id)
    page = visitor.read("/thread", name="t", at=messages[70].id)
    assert "no longer here" in page.text and said(page)[9:11] == [69, 71]
    assert visitor.read("/thread", at=user.log("Not a message").id).status_code == 404


def test_a_thread_names_its_tools_and_what_was_recalled(visitor, user):
    fact, thread = user.remember("Allergic to peanuts"), user.thread("t")
    thread.add("user", "Book dinner")
    thread.window(recall=300)
    thread.add("assistant", [{"type": "tool_use", "id": "1", "name": "book", "input": {"n": 2}}])
    thread.add("user", [{"type": "tool_result", "tool_use_id": "1", "content": "Table 12"}])
    page = visitor.read("/thread", name="t").text
    assert "Called <code>book</code>" in page and "Table 12" in page
    assert re.search(rf"Recalled 1 memory.*/items/{fact.id}\?[^>]*>Allergic", page, re.DOTALL)


def test_older_threads_stay_older_whatever_becomes_of_the_last_one(visitor, user, clock):
    for n in range(53):
        user.thread(f"t{n}").add("system", "Hello")
    page = visitor.read("/threads")
    clock.advance(minutes=1)
    for change in (lambda: user.thread("t3").add("system", "Again"), user.thread("t3").delete):
        change()
        assert re.findall(r"<b>t(\d+)<", visitor.follow(page, "Older").text) == ["2", "1", "0"]


def test_a_page_past_the_end_says_so(visitor, user):
    user.retire(user.remember("Owns a canoe").id)
    user.thread("t").add("system", "Hello")
    for path, place in [
        ("/users", {"page": 9}),
        ("/threads", {"after": "0_0"}),
        ("/facts/retired", {"after": 99}),
    ]:
        start = visitor.follow(visitor.read(path, **place), "<u>Go to its start")
        assert start.status_code == 200 and 'class="empty"' not in start.text


def test_the_time_to_live_is_rounded(visitor, user, clock):
    user.thread("t", ttl=timedelta(days=2)).add("system", "Hello")
    for hours, words in [(0.1, "2 days"), (12, "36 hours"), (35, "54 minutes")]:
        clock.advance(hours=hours)
        assert f"expires in {words}<" in visitor.read("/threads").text
