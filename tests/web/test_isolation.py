"""Generated from the route table, so that a new page cannot be missed."""

import pytest

from wellkept.server.web import create_web
from wellkept.server.web.routes import BY_KEY, PAGES

OWNER = {"user": "u-42", "project": "shop", "environment": "live"}
OUTSIDERS = {
    "another user's key": OWNER | {"user": "u-4"},
    "another project's key": {"project": "blog", "environment": "live"},
    "another environment's key": {"project": "shop", "environment": "test"},
}


@pytest.fixture
def owner(memory, clock):
    owner = memory.user(*OWNER.values())
    owner.retire(owner.remember("Disliked marzipan").id)
    owner.remember("The codeword is marzipan", section="Marzipan")
    owner.remember("The codeword is marzipan!")
    owner.log("Baked marzipan")
    owner.thread("talk").add("user", "More marzipan")
    clock.advance(days=40)
    change(owner)
    return owner


def ask(client, page, owner, scope, **options):
    """A request about the owner's items that would succeed if the owner sent it."""
    fact, other = owner.facts()
    fields = {
        "token": client.token,
        "text": "Overwritten",
        "query": "codeword",
        "pinned": "yes",
        "verdict": "merge",
        "other": other.id,
        "undo": "a change",
    }
    path, query = page.path.format(id=fact.id), scope | {"name": "talk"}
    if page.method == "POST" and path.endswith(("forget", "delete", "erase")):
        fields["seen"] = client.fields(client.get(path, params=query)).get("seen", "")
    data = fields if page.method == "POST" else None
    return client.request(page.method, path, params=query, data=data, **options)


def change(owner):
    """Something for /undo to take back."""
    fact = owner.facts()[0]
    owner.write_once(
        "a change", lambda user: [user.update(fact.id, importance=0.9)], expect=[fact.fingerprint]
    )


def test_the_table_holds_every_route(memory):
    routes = {route.path for route in create_web(memory).routes}
    assert routes == {page.path for page in (*PAGES, *BY_KEY)} | {"/static"}
    assert all(page.needs != "nothing" for page in PAGES)


@pytest.mark.parametrize("target", ["sqlite"], indirect=True)
def test_each_request_works_for_its_owner(memory, sign_in, owner):
    """Without this, the refusals below could be of requests that were merely malformed."""
    client = sign_in(**OWNER)
    for page in PAGES:
        owner.erase()
        owner.remember_many([{"text": "The codeword is marzipan"}, {"text": "Likes marzipan"}])
        owner.thread("talk").add("user", "More marzipan")
        change(owner)
        answer = ask(client, page, owner, OWNER)
        assert answer.status_code == 200, page
        assert answer.headers["cache-control"] == "no-store"
        assert "default-src 'none'" in answer.headers["content-security-policy"]


@pytest.mark.parametrize("key", OUTSIDERS.values(), ids=OUTSIDERS)
def test_another_scope_is_out_of_reach(sign_in, owner, key):
    client, before = sign_in(**key), list(owner.records())
    for page in PAGES:
        named = ask(client, page, owner, OWNER)
        assert named.status_code == (200 if page.path in ("/", "/users") else 404), page
        from_own_scope = ask(client, page, owner, {"user": key.get("user", "u-42")})
        if "{id}" in page.path or page.path == "/thread":
            assert from_own_scope.status_code == 404, page
        assert "marzipan" not in (named.text + from_own_scope.text).lower(), page
    assert list(owner.records()) == before


def test_another_scopes_id_reads_like_one_never_given(sign_in, owner):
    client, id = sign_in(), owner.facts()[0].id
    theirs = client.read(f"/items/{id}").text
    assert theirs == client.read("/items/999").text


def test_the_list_of_users_stops_at_the_key(memory, sign_in):
    for scope in [("u-42",), ("neighbour",), ("stranger", "blog"), ("tester", "default", "test")]:
        memory.user(*scope).log("Signed up")
    for key, listed in [({}, ["u-42", "neighbour"]), ({"user": "u-42"}, ["u-42"])]:
        page = sign_in(**key).get("/users").text
        assert [n for n in ("u-42", "neighbour", "stranger", "tester") if n in page] == listed


def test_a_grant_opens_no_shared_scope_of_another_project(memory, sign_in):
    for project in ("shop", "payroll"):
        memory.shared("team", project).remember(f"A rule of {project}")
    client = sign_in(project="shop", any_project=True, write_shared=["team"])
    assert "A rule of shop" in client.get("/facts?shared=team").text
    assert client.get("/facts?shared=team&project=payroll").status_code == 404
    assert "payroll" not in client.get("/users").text


def test_an_unbound_key_is_given_no_user_that_it_did_not_pick(memory, sign_in):
    client = sign_in()
    assert "user=default" not in client.get("/users").text
    memory.user("ana").remember("Owns a canoe")
    assert "canoe" not in client.get("/", follow_redirects=True).text


def test_a_revoked_or_missing_key_opens_nothing(memory, sign_in, owner):
    revoked, absent, before = sign_in(**OWNER), sign_in(**OWNER), list(owner.records())
    for key in memory.keys.list():
        memory.keys.revoke(key.id)
    absent.cookies.clear()
    for client in (revoked, absent):
        for page in PAGES:
            answer = ask(client, page, owner, OWNER)
            assert answer.status_code in (401, 429), page  # a wrong key is soon slowed down
            assert "marzipan" not in answer.text.lower()
    assert list(owner.records()) == before


def test_a_read_only_key_changes_nothing(sign_in, owner):
    client, before = sign_in(**OWNER, read_only=True), (owner.facts(), owner.stats())
    for page in PAGES:
        answer = ask(client, page, owner, OWNER)
        searches = page.path in ("/search", "/prompt", "/facts")
        reads = searches or (page.method, page.needs) == ("GET", "read")
        assert answer.status_code == (200 if reads else 403), page
        shown = answer.text.partition("<header")[2]
        assert not any(f"/{verb}?" in shown for verb in ("edit", "new", "pin", "forget"))
    assert (owner.facts(), owner.stats()) == before


def test_no_form_is_taken_from_another_site(sign_in, owner):
    client, before = sign_in(**OWNER), list(owner.records())
    forms = [page for page in PAGES if page.method == "POST"]
    for headers in (
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "http://testserver:81"},
        {"Origin": "null"},
    ):
        for page in (*forms, *BY_KEY):
            assert ask(client, page, owner, OWNER, headers=headers).status_code == 403, page
    for token in ("", "é", sign_in(**OWNER).token):
        client.token = token
        for page in forms:
            assert ask(client, page, owner, OWNER).status_code == 403, page
    assert list(owner.records()) == before
