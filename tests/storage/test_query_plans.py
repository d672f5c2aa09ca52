"""The common calls read what they need by index, so their work does not grow with the store.

Work is counted in SQLite's virtual machine steps, which are the same on every run. That also
catches what `EXPLAIN` hides or flatters: cascades, and a range that covers the whole scope.
"""

from collections import Counter
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import apsw
import pytest
from storage.conftest import Hashed

from wellkept import Memory
from wellkept.core.erasure import resembling

NOW = datetime(2026, 7, 15, 12, tzinfo=UTC)
FEW, MANY = 160, 600  # of each kind of thing; both are more than a page


CALLS = {
    "remember": lambda s: s.user.remember("Owns a red canoe"),
    "remember again": lambda s: s.user.remember("Plays the oboe"),
    "remember by key": lambda s: s.user.remember("Lives in Porto", key="home"),
    "update": lambda s: s.user.update(s.fact.id, text="Plays the bassoon"),
    "history": lambda s: s.user.history(s.fact.id),
    "retire and restore": lambda s: s.user.restore(s.user.retire(s.fact.id).id),
    "get": lambda s: s.user.get(s.fact.id),
    "a page of facts": lambda s: s.user.facts(limit=5),
    "the last page of facts": lambda s: s.user.facts(after=s.last_fact.id),
    "log": lambda s: s.user.log("Watered the ferns"),
    "a page of the log": lambda s: s.user.logs(limit=5),
    "recall": lambda s: s.user.recall("oboe", k=3, kinds=["fact", "log", "message"]),
    "recall after a write": lambda s: (s.user.log("Tuned the oboe"), s.user.recall("oboe", k=3)),
    "add a message": lambda s: s.first.add("user", "And another thing"),
    "start a thread": lambda s: s.user.thread("new").add("user", "Hello"),
    "messages": lambda s: s.first.messages(),
    "last": lambda s: s.first.last(3),
    "info": lambda s: s.first.info(),
    "window": lambda s: s.first.window(),
    "promote": lambda s: s.first.promote(),
    "a page of threads": lambda s: s.user.threads(limit=5),
    "put a document": lambda s: s.user.documents.put("plans/trip", {"to": "Ghent"}),
    "get a document": lambda s: s.user.documents.get("plans/trip"),
    "list documents": lambda s: s.user.documents.list("plans/"),
    "pop": lambda s: s.first.pop(),
    "delete a document": lambda s: s.user.documents.delete("plans/trip"),
    "forget": lambda s: s.user.forget(s.user.remember("Keeps a key under the mat").id),
    "delete a thread": lambda s: s.user.thread("second").delete(),
    "erase another user": lambda s: s.memory.user("other 0").erase(),
}


class Steps:
    """Counts the steps of each statement, on every connection that is opened."""

    def __init__(self):
        self.by_statement, self._statement = Counter(), ""

    def watch(self, connection):
        connection.exec_trace = self._begin
        connection.set_progress_handler(self._step, 10)

    def _begin(self, _cursor, sql, _parameters):
        self._statement = " ".join(sql.split())
        return True

    def _step(self):
        if not self._statement.startswith("PRAGMA"):  # a new connection reads the schema there
            self.by_statement[self._statement] += 10
        return False


def filled(memory, size):
    """The things that the calls use come first, and all else lies after them."""
    user = memory.user("a")
    fact = user.remember("Plays the oboe")
    user.remember("Lives in Lisbon", key="home")
    user.documents.put("plans/trip", {"to": "Turin"})
    for name in ("first", "second"):
        user.thread(name).extend({"role": "user", "content": f"Turn {n}"} for n in range(6))
    earlier = NOW - timedelta(days=30)
    *_, last_fact = user.remember_many(
        {"text": f"Fact {n}", "key": f"key {n}"} for n in range(size)
    )
    user.log_many({"text": f"Entry {n}", "at": earlier} for n in range(size))
    for n in range(size // 2):
        user.thread(f"thread {n}").extend([{"role": "user", "content": f"Message {n}"}] * 2)
        user.documents.put(f"notes/{n}", {"number": n})
        memory.user(f"other {n}").log("Hello")
    user.recall("anything")
    return SimpleNamespace(
        memory=memory, user=user, fact=fact, last_fact=last_fact, first=user.thread("first")
    )


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    """The steps of each call, in a small store and in a large one."""
    steps, work = Steps(), {name: [] for name in CALLS}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(apsw, "connection_hooks", [steps.watch])
        patch.setattr(resembling, "NEARBY", 500)  # so that both stores reach this bound
        for size in FEW, MANY:
            path = tmp_path_factory.mktemp("plans") / "memory.db"
            with Memory(path, embedder=Hashed(), clock=lambda: NOW, timezone="UTC") as memory:
                store = filled(memory, size)
                for name, call in CALLS.items():
                    steps.by_statement = Counter()
                    call(store)
                    work[name].append(steps.by_statement)
    return work


@pytest.mark.parametrize("call", CALLS)
def test_work_does_not_grow_with_the_store(work, call):
    small, large = work[call]
    assert small
    # Passing over one kind of thing takes at least three steps for each.
    assert {sql: n for sql, n in (large - small).items() if n > MANY} == {}
