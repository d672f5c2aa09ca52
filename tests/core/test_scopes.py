import pytest

from wellkept import NotFound, Scope

pytestmark = pytest.mark.remote

SCOPES = [
    ("u_1",),
    ("ux1",),
    ("u_10",),
    ("u%",),
    ("U_1",),
    ("u_1", "/a/site"),
    ("u_1", "/b/site"),
    ("u_1", "default", "staging"),
]


@pytest.mark.local
def test_each_scope_sees_only_its_own_and_erasing_one_leaves_the_rest(memory):
    users = [memory.user(*scope) for scope in SCOPES]
    facts = [user.remember(f"Locker {n}", key="locker") for n, user in enumerate(users)]
    assert users[0].erase().ids == (facts[0].id,)
    assert users[0].recall("locker") == []
    for user, fact in zip(users[1:], facts[1:], strict=True):
        assert user.facts() == [hit.item for hit in user.recall("locker")] == [fact]
        assert user.context().ids == (fact.id,)
    assert set(memory.scopes()) == {Scope(*scope) for scope in SCOPES[1:]}
    assert memory.scopes(project="/a/site") == [Scope("u_1", "/a/site")]


@pytest.mark.parametrize(
    "call", ["get", "history", "related", "update", "retire", "restore", "forget"]
)
def test_another_scopes_id_is_not_found(memory, call):
    fact = memory.user("owner").remember("Private")
    with pytest.raises(NotFound):
        getattr(memory.user("other"), call)(fact.id)
    assert memory.user("owner").facts() == [fact]
