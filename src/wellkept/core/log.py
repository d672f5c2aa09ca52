"""The log: what happened, and when. Entries are never changed, only forgotten."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from wellkept import limits
from wellkept.core import checks
from wellkept.core.clock import When
from wellkept.core.engine import Scoped
from wellkept.core.filters import Labels, Where
from wellkept.core.versions import digest
from wellkept.records import LogEntry
from wellkept.storage import items
from wellkept.storage.store import Row


class Log(Scoped):
    def log(
        self,
        text: str,
        *,
        at: When | None = None,
        tags: Iterable[str] = (),
        source: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        allow_secrets: bool = False,
    ) -> LogEntry:
        """Note that something happened, now or at `at`."""
        entry = self._entry(
            text, at=at, tags=tags, source=source, metadata=metadata, allow_secrets=allow_secrets
        )
        return self._log([entry])[0]

    def log_many(self, entries: Iterable[Mapping[str, Any]]) -> list[LogEntry]:
        """Note all of these or none. Each dict holds the arguments of `log`."""
        return self._log(checks.each(self._entry, entries, "entry"))

    def logs(
        self,
        since: When | None = None,
        until: When | None = None,
        *,
        tags: Iterable[str] = (),
        where: Where | None = None,
        newest_first: bool = False,
        limit: int | None = None,
        after: int | None = None,
    ) -> list[LogEntry]:
        """Entries in time order, ends included. `after` is the last id of the page before."""
        size = checks.page_size(limit)
        first = self._engine.clock.start(since, "since")
        last = self._engine.clock.last(until, "until")
        period = {
            "first": -limits.ID if first is None else first,
            "last": limits.ID if last is None else last,
        }
        beyond, order = ("<", "DESC") if newest_first else (">", "ASC")
        sql = f"""
            SELECT * FROM items WHERE scope = :scope AND kind = 'log'
            AND (at, id) {beyond} (:at, :id) AND at BETWEEN :first AND :last
            ORDER BY at {order}, id {order} LIMIT 500
        """
        with self._read() as tx:
            if after is not None:
                start = {"at": items.to_micros(self._item(tx, after).at), "id": after}
            elif newest_first:
                start = {"at": period["last"], "id": limits.ID}
            else:
                start = {"at": period["first"], "id": 0}

            def rows_after(row: Row | None) -> list[Row]:
                return tx.rows(sql, at=(row or start)["at"], id=(row or start)["id"], **period)

            return [items.as_log_entry(row) for row in Labels(tags, where).page(rows_after, size)]

    def _entry(
        self,
        text: str,
        *,
        at: When | None = None,
        tags: Iterable[str] = (),
        source: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        allow_secrets: bool = False,
    ) -> Row:
        now = self._now()
        row = {
            "kind": "log",
            "text": checks.text(text),
            "digest": digest(text),
            "at": now if at is None else self._engine.clock.start(at, "at"),
            "created_at": now,
            "tags": checks.tags_json(tags),
            "source": checks.optional_name(source, "source"),
            "metadata": checks.metadata_json(metadata),
        }
        self._refuse_secrets(row, checks.flag(allow_secrets, "allow_secrets"))
        return row

    def _log(self, entries: Sequence[Row]) -> list[LogEntry]:
        if not entries:
            return []
        prepared = self._engine.index.prepare(entries)
        with self._write() as tx:
            return [items.as_log_entry(row) for row in self._append(tx, entries, prepared)]
