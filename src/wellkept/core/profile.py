"""The profile: what holds now and what is open, by topic."""

from wellkept import limits, storage
from wellkept.core import included, topics
from wellkept.core.engine import Scoped
from wellkept.records import Fact

OTHER = "other"  # for facts that were saved with no topic


def by_topic(scoped: Scoped) -> dict[str, list[Fact]]:
    """Return the current and upcoming facts of each topic that has any, the earliest first."""
    grouped: dict[str, list[Fact]] = {name: [] for name in (*topics.TOPICS, OTHER)}
    now = scoped.now()
    with scoped.read() as tx:
        found = [
            fact.as_fact(now)
            for _ in included.visit(tx, scoped)
            for fact in storage.facts.unended(tx, limits.ID, now)
        ]
    for fact in sorted(found, key=lambda fact: (fact.at, fact.id)):
        grouped[topics.of(fact) or OTHER].append(fact)
    return {name: facts for name, facts in grouped.items() if facts}
