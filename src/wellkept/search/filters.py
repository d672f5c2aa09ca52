"""Which items a search may return."""

from dataclasses import dataclass, field

from wellkept.records import Kind
from wellkept.search.labels import Labels
from wellkept.storage import Transaction, items
from wellkept.storage.stored import NEVER, Selection


@dataclass(frozen=True)
class Filter:
    """A caller's conditions. `among`, if given, holds the only ids allowed."""

    kinds: tuple[Kind, ...]
    labels: Labels = field(default_factory=Labels)
    since: int = -NEVER
    until: int = NEVER
    as_of: int = NEVER
    among: frozenset[int] | None = None
    exclude: frozenset[int] = frozenset()

    def selection(self, tx: Transaction, now: int) -> Selection:
        """The same in kinds, times and ids, which a corpus and a database can both test."""
        among = self.among
        if self.labels:
            groups = items.by_labels(tx, self.kinds)
            passed = frozenset(
                id for tags, data, ids in groups if self.labels.passes(tags, data) for id in ids
            )
            among = passed if among is None else among & passed
        return Selection(
            kinds=list(self.kinds),
            now=now,
            # A fact is current until something ends it, whatever date that is given.
            true_at=min(self.as_of, NEVER - 1),
            since=self.since,
            latest=min(self.until, self.as_of),
            exclude=list(self.exclude),
            among=None if among is None else list(among),
        )
