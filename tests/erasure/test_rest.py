FACT = "Has type 2 diabetes"


def test_a_dry_run_gives_the_edits_and_the_call_takes_the_choices(api, user):
    fact, entry, thread = user.remember(FACT), user.log("Bought a canoe"), user.thread("t")
    said = (f"{FACT}. Call Bo.", f"Hi. {FACT}.", "My diabetes is type 2. Buy stamps.")
    first, second, restated = (thread.add("user", text) for text in said)
    plan = api.delete(f"/v1/items/{fact.id}", params={"dry_run": True}).json()
    assert plan["edits"][0] == {
        "id": first.id,
        "kind": "message",
        "thread": "t",
        "before": first.text,
        "after": "Call Bo.",
        "parts": [],
    }
    assert plan["resembling"][0]["id"] == restated.id

    choices = {"more": [entry.id], "also": [restated.id], "keep": [second.id]}
    assert api.delete(f"/v1/items/{fact.id}", params=choices).status_code == 200
    assert [m.text for m in thread.messages()] == ["Call Bo.", second.text, "Buy stamps."]
    assert user.logs() == []


def test_another_users_id_among_the_choices_erases_nothing(api, memory, user):
    fact, theirs = user.remember(FACT), memory.user("other").remember(FACT)
    for name in ("more", "also", "keep"):
        assert api.delete(f"/v1/items/{fact.id}", params={name: theirs.id}).status_code == 404
    assert (user.facts(), memory.user("other").facts()) == ([fact], [theirs])
