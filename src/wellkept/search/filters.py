"""Which items a search may return."""

from dataclasses import dataclass, field, replace

from wellkept.records import Kind
from wellkept.search.labels import Labels
from wellkept.storage import Transaction, facts, items, links, threads
from wellkept.storage.stored import NEVER, Selection


@dataclass(frozen=True)
class Filter:
    """A caller's conditions. `among`, if given, holds the only ids allowed.

    Facts must be current, or true at `as_of`, or among the ids in `also`. Of the private
    threads, only `thread` is searched.
    """

    kinds: tuple[Kind, ...]
    labels: Labels = field(default_factory=Labels)
    since: int = -NEVER
    until: int = NEVER
    as_of: int = NEVER
    among: frozenset[int] | None = None
    exclude: frozenset[int] = frozenset()
    also: frozenset[int] = frozenset()
    thread: int | None = None

    def with_labels_as_ids(self, tx: Transaction) -> "Filter":
        """For a scope that is not held in memory. It reads the labels of every item."""
        if not self.labels:
            return self
        groups = (each for each in items.by_labels(tx) if self.labels.passes(*each[:2]))
        passed = frozenset(id for group in groups for id in group.ids)
        among = passed if self.among is None else self.among & passed
        return replace(self, labels=Labels(), among=among)

    def selection(self, tx: Transaction, now: int) -> Selection:
        """The same in kinds, times and ids, which a corpus and a database can both test.

        It leaves out the labels, which a corpus tests by itself.
        """
        also, exclude = self.also, self.exclude
        if "fact" in self.kinds and self.as_of == NEVER:
            ending, upcoming = facts.waiting(tx, now)
            also, exclude = also | ending, exclude | (upcoming - also)
        if "message" in self.kinds or also or self.as_of != NEVER:
            exclude = exclude.union(links.off_record(tx))
        hidden = []
        if "message" in self.kinds:
            hidden = threads.expired(tx, now) + [t for t in threads.private(tx) if t != self.thread]
        return Selection(
            hidden=hidden,
            kinds=list(self.kinds),
            now=now,
            true_at=min(self.as_of, NEVER - 1),
            also=list(also),
            since=self.since,
            latest=min(self.until, self.as_of),
            exclude=list(exclude),
            among=None if self.among is None else list(self.among),
        )
