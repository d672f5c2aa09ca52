"""One scope's memory. Each base class brings one group of methods."""

from wellkept.core.context import Contexts
from wellkept.core.documents import Documents
from wellkept.core.log import Log
from wellkept.core.sections import Sections
from wellkept.core.sync import Syncing
from wellkept.core.threads.thread import Threads
from wellkept.core.transfer import Transfer
from wellkept.core.upkeep import Upkeep
from wellkept.records import Item, Scope, Stats
from wellkept.storage import threads

COUNTS = f"""
    SELECT kind, count(*), count(until) FROM items
    LEFT JOIN threads ON threads.scope = items.scope AND threads.id = items.thread
    WHERE items.scope = :scope AND {threads.LIVE}
      AND (kind <> 'document' OR until IS NULL OR until > :now)
    GROUP BY kind
    UNION ALL
    SELECT 'thread', count(*), 0 FROM threads
    WHERE scope = :scope AND {threads.LIVE}
"""


class User(Upkeep, Transfer, Log, Syncing, Threads, Contexts, Sections, Documents):
    """All that is remembered in one (user, project, environment). Get one from `Memory.user`."""

    @property
    def scope(self) -> Scope:
        return self._scope

    def get(self, id: int) -> Item:
        """The fact, log entry, message or document with this id."""
        with self._read() as tx:
            return self._item(tx, id)

    def stats(self) -> Stats:
        """How many of each kind there are."""
        with self._read() as tx:
            rows = tx.tuples(COUNTS, now=self._now())
        count = {kind: total for kind, total, _ in rows}
        past = sum(ended for kind, _, ended in rows if kind == "fact")
        return Stats(
            facts=count.get("fact", 0) - past,
            past_facts=past,
            log_entries=count.get("log", 0),
            threads=count["thread"],
            messages=count.get("message", 0),
            documents=count.get("document", 0),
        )

    def __repr__(self) -> str:
        return f"User({self._scope})"
