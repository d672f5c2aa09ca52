"""A scope's current facts as a person browses them: by section, a page at a time."""

from dataclasses import dataclass

from wellkept import limits
from wellkept.core import checks
from wellkept.core.engine import Scoped
from wellkept.records import Fact
from wellkept.storage import items

CURRENT = "FROM items WHERE scope = :scope AND kind = 'fact' AND until IS NULL"


@dataclass(frozen=True, slots=True)
class Section:
    """A heading, and how many current facts stand under it. Those under none have no `name`."""

    name: str | None
    facts: int


class Sections(Scoped):
    def sections(self) -> list[Section]:
        """The headings of the current facts, by name, with the nameless one last."""
        with self._read() as tx:
            rows = tx.tuples(f"SELECT section, count(*) {CURRENT} GROUP BY section")
        # Sorted here, as each database collates its own way.
        rows.sort(key=lambda row: (row[0] is None, (row[0] or "").casefold(), row[0]))
        return [Section(*row) for row in rows]

    def facts_under(
        self, section: str | None, *, skip: int = 0, limit: int | None = None
    ) -> list[Fact]:
        """The current facts under a heading, or under none, by id and from any position."""
        with self._read() as tx:
            rows = tx.rows(
                f"SELECT * {CURRENT} AND coalesce(section, '') = :section "
                "ORDER BY id LIMIT :limit OFFSET :skip",
                section=checks.optional_name(section, "section") or "",
                limit=checks.page_size(limit),
                skip=checks.whole(skip, "skip", 0, limits.ID),
            )
        return [items.as_fact(row) for row in rows]
