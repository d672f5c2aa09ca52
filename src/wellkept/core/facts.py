"""Facts: curated, durable, and replaced when the truth changes."""

from collections.abc import Iterable, Mapping, Sequence
from types import EllipsisType
from typing import Any

from wellkept import limits
from wellkept.core import checks, versions
from wellkept.core.clock import When
from wellkept.core.engine import Scoped
from wellkept.core.filters import Labels, Where
from wellkept.core.indexing import Prepared
from wellkept.core.versions import Draft, fact_row
from wellkept.errors import Conflict
from wellkept.records import Fact
from wellkept.storage import Transaction, items
from wellkept.storage.store import Row

# A retired fact is the last version of its kind, and has ended.
RETIRED = """
    until IS NOT NULL AND NOT EXISTS (
        SELECT 1 FROM items later WHERE later.scope = :scope AND later.lineage = items.lineage
        AND (later.until IS NULL OR (later.until, later.id) > (items.until, items.id))
    )
"""


class Facts(Scoped):
    def remember(
        self,
        text: str,
        *,
        key: str | None = None,
        section: str | None = None,
        tags: Iterable[str] = (),
        importance: float = 0.5,
        pinned: bool = False,
        at: When | None = None,
        source: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        replaces: int | None = None,
        allow_secrets: bool = False,
    ) -> Fact:
        """Keep a fact. The same text again gives the same fact.

        The same `key`, or `replaces`, ends the older fact, whose key, section and pin carry over.
        A keyed fact dated before the current one goes into history instead.
        """
        draft = self._draft(
            text,
            key=key,
            section=section,
            tags=tags,
            importance=importance,
            pinned=pinned,
            at=at,
            source=source,
            metadata=metadata,
            replaces=replaces,
            allow_secrets=allow_secrets,
        )
        return self._keep([draft])[0]

    def remember_many(self, facts: Iterable[Mapping[str, Any]]) -> list[Fact]:
        """Keep all of these or none. Each dict holds the arguments of `remember`."""
        return self._keep(checks.each(self._draft, facts, "fact"))

    def facts(
        self,
        *,
        key: str | None = None,
        section: str | None = None,
        tags: Iterable[str] = (),
        where: Where | None = None,
        retired: bool = False,
        limit: int | None = None,
        after: int | None = None,
    ) -> list[Fact]:
        """Current facts, or the retired ones, by id. `after` is the last id of the page before."""
        size = checks.page_size(limit)
        start = checks.whole(after or 0, "after", 0, limits.ID)
        named = {
            column: checks.name(value, column)
            for column, value in {"key": key, "section": section}.items()
            if value is not None
        }
        sql = f"""
            SELECT * FROM items WHERE scope = :scope AND id > :after AND kind = 'fact'
            AND {RETIRED if retired else "until IS NULL"}
            {" ".join(f"AND {column} = :{column}" for column in named)}
            ORDER BY id LIMIT 500
        """
        with self._read() as tx:
            rows = Labels(tags, where).page(
                lambda last: tx.rows(sql, after=last["id"] if last else start, **named), size
            )
            return [items.as_fact(row) for row in rows]

    def history(self, id: int) -> list[Fact]:
        """Every version of a fact, oldest first."""
        with self._read() as tx:
            return [items.as_fact(row) for row in versions.versions_of(tx, fact_row(tx, id))]

    def update(
        self,
        id: int,
        text: str | None = None,
        *,
        key: str | EllipsisType | None = ...,
        section: str | EllipsisType | None = ...,
        tags: Iterable[str] | None = None,
        importance: float | None = None,
        pinned: bool | None = None,
        source: str | EllipsisType | None = ...,
        metadata: Mapping[str, Any] | None = None,
        allow_secrets: bool = False,
    ) -> Fact:
        """Correct a fact in place, with no new version. `None` clears a key, section or source.

        When the truth itself has changed, use `remember(..., replaces=id)`.
        """
        changes: Row = {
            column: checks.optional_name(value, column)
            for column, value in {"key": key, "section": section, "source": source}.items()
            if value is not ...
        }
        if text is not None:
            changes |= {"text": checks.text(text), "digest": versions.digest(text)}
        if tags is not None:
            changes["tags"] = checks.tags_json(tags)
        if importance is not None:
            changes["importance"] = checks.importance(importance)
        if pinned is not None:
            changes["pinned"] = int(checks.flag(pinned, "pinned"))
        if metadata is not None:
            changes["metadata"] = checks.metadata_json(metadata)

        with self._read() as tx:
            corrected = fact_row(tx, id) | changes
        if reworded := changes.keys() & {"text", "key"}:
            changes |= {column: corrected[column] for column in ("text", "digest", "key")}
        self._refuse_secrets(changes, checks.flag(allow_secrets, "allow_secrets"))
        prepared = self._engine.index.prepare([corrected])[0] if reworded else None
        with self._write() as tx:
            return self._correct(tx, id, changes, prepared)

    def retire(self, id: int) -> Fact:
        """Mark a fact as no longer true. It stays in history."""
        with self._write() as tx:
            return self._retire(tx, id)

    def restore(self, id: int) -> Fact:
        """Make a retired or replaced fact current again, as if it had never ended."""
        with self._write() as tx:
            fact = fact_row(tx, id)
            if fact["until"] is None:
                return items.as_fact(fact)
            twin = versions.current_twin(tx, fact)
            if twin and twin["lineage"] != fact["lineage"]:
                raise Conflict(f"Fact {twin['id']} is current and already says the same.")
            if holder := versions.latest_with_key(tx, fact["key"]):
                versions.join(tx, holder["lineage"], fact["lineage"])
            for other in versions.versions_of(tx, fact):
                if other["until"] is None or other["until"] > fact["at"]:
                    items.update(tx, [other["id"]], until=max(other["at"], fact["at"]))
            items.update(tx, [id], until=None, referenced_at=self._now())
            return items.as_fact(fact_row(tx, id))

    def _draft(
        self,
        text: str,
        *,
        key: str | None = None,
        section: str | None = None,
        tags: Iterable[str] = (),
        importance: float = versions.DEFAULT_IMPORTANCE,
        pinned: bool = False,
        at: When | None = None,
        source: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        replaces: int | None = None,
        allow_secrets: bool = False,
    ) -> Draft:
        row = {
            "kind": "fact",
            "text": checks.text(text),
            "digest": versions.digest(text),
            "key": checks.optional_name(key, "key"),
            "section": checks.optional_name(section, "section"),
            "tags": checks.tags_json(tags),
            "importance": checks.importance(importance),
            "pinned": int(checks.flag(pinned, "pinned")),
            "at": self._engine.clock.start(at, "at"),
            "source": checks.optional_name(source, "source"),
            "metadata": checks.metadata_json(metadata),
        }
        self._refuse_secrets(row, checks.flag(allow_secrets, "allow_secrets"))
        return Draft(row, None if replaces is None else checks.item_id(replaces))

    def _embed(self, drafts: Sequence[Draft]) -> list[Prepared]:
        if any(draft.replaces for draft in drafts):
            with self._read() as tx:
                drafts = [versions.inherit(tx, draft) for draft in drafts]
        return self._engine.index.prepare([draft.row for draft in drafts])

    def _keep(self, drafts: Sequence[Draft]) -> list[Fact]:
        if not drafts:
            return []
        embedded = self._embed(drafts)
        with self._write() as tx:
            now = self._now()
            ids = versions.place_all(tx, self._engine.index, drafts, embedded, now)
            return [item for item in items.fetch(tx, ids, now) if isinstance(item, Fact)]

    def _correct(self, tx: Transaction, id: int, changes: Row, prepared: Prepared | None) -> Fact:
        corrected = fact_row(tx, id) | changes
        if prepared is not None:
            if corrected["until"] is None:
                for other in (
                    versions.latest_with_key(tx, corrected["key"]),
                    versions.current_twin(tx, corrected),
                ):
                    if other and other["id"] != id and other["until"] is None:
                        raise Conflict(f"Fact {other['id']} already has that text or key.")
            self._engine.index.replace(tx, id, prepared)
        items.update(tx, [id], **changes, referenced_at=self._now())
        return items.as_fact(corrected)

    def _retire(self, tx: Transaction, id: int) -> Fact:
        fact = fact_row(tx, id)
        if fact["until"] is None:
            fact["until"] = max(fact["at"], self._now())
            items.update(tx, [id], until=fact["until"])
        return items.as_fact(fact)
