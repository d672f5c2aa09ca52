"""A scope's current facts as a person browses them: by section, a page at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

from wellkept.core.engine import Scoped
from wellkept.records import Fact
from wellkept.storage import items

CURRENT = "FROM items WHERE scope = :scope AND kind = 'fact' AND until IS NULL"


@dataclass(frozen=True, slots=True)
class Section:
    """A heading, and how many current facts stand under it. Those under none have no `name`."""

    name: str | None
    facts: int


def sections_of(user: Scoped) -> list[Section]:
    """In order of name, the nameless one last. Sorted here, as each database collates its way."""
    with user._read() as tx:
        rows = tx.tuples(f"SELECT section, count(*) {CURRENT} GROUP BY section")
    rows.sort(key=lambda row: (row[0] is None, (row[0] or "").casefold(), row[0]))
    return [Section(*row) for row in rows]


def facts_under(user: Scoped, sections: Sequence[Section], *, skip: int, limit: int) -> list[Fact]:
    """A run of these sections' facts: section by section, and oldest first within each."""
    facts: list[Fact] = []
    with user._read() as tx:
        for section in sections:
            if skip < section.facts and len(facts) < limit:
                rows = tx.rows(
                    f"SELECT * {CURRENT} AND coalesce(section, '') = :section "
                    "ORDER BY id LIMIT :limit OFFSET :skip",
                    section=section.name or "",
                    limit=limit - len(facts),
                    skip=skip,
                )
                facts += map(items.as_fact, rows)
            skip = max(0, skip - section.facts)
    return facts
