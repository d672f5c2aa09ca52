import re
from html import unescape


def test_the_preview_shows_each_edit_and_takes_choices(visitor, user):
    fact, thread = user.remember("Has type 2 diabetes"), user.thread("t")
    kept = thread.add("user", "<b>Hi</b>. Has type 2 diabetes.")
    thread.add("user", "My diabetes is type 2. Buy stamps.")
    page = visitor.read(f"/items/{fact.id}/forget")
    assert "After:</b> &lt;b&gt;Hi&lt;/b&gt;.</p>" in page.text

    page = visitor.follow(visitor.follow(page, "Take it too"), "Leave it")
    action = unescape(re.search(r'action="/ui([^"]*/forget[^"]*)"', page.text)[1])
    form = {"token": visitor.token, "seen": visitor.field(page, "seen")}
    assert "Erased 1 item" in visitor.post(action, data=form).text
    assert [message.text for message in thread.messages()] == [kept.text, "Buy stamps."]
