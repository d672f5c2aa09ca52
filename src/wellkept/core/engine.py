"""The parts that every scope of one open store shares."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

from wellkept.core import checks, secrets
from wellkept.core.clock import Clock
from wellkept.core.indexing import Index, Prepared
from wellkept.core.references import References
from wellkept.core.tokens import TokenCounter
from wellkept.errors import NotFound
from wellkept.models.language import LanguageModel
from wellkept.records import Item, Scope
from wellkept.storage import Store, Transaction, items
from wellkept.storage.store import Row


@dataclass(frozen=True)
class Engine:
    store: Store
    index: Index
    clock: Clock
    references: References
    model: LanguageModel | None
    count_tokens: TokenCounter
    allow_secrets: bool


class Opened:
    """The base of each group of a `Memory`'s methods."""

    _engine: Engine


class Scoped:
    """The base of each group of a `User`'s methods: an engine, and the one scope it may touch."""

    def __init__(self, engine: Engine, scope: Scope) -> None:
        self._engine = engine
        self._scope = scope

    def _read(self) -> AbstractContextManager[Transaction]:
        return self._engine.store.read(self._scope)

    def _write(self) -> AbstractContextManager[Transaction]:
        return self._engine.store.write(self._scope)

    def _erasing(self) -> AbstractContextManager[Transaction]:
        return self._engine.store.erasing(self._scope)

    def _now(self) -> int:
        return self._engine.clock.now()

    def _refuse_secrets(self, row: Row, allowed: bool) -> None:
        if not (allowed or self._engine.allow_secrets):
            secrets.refuse(row)

    def _append(
        self, tx: Transaction, rows: Sequence[Row], prepared: Sequence[Prepared]
    ) -> list[Row]:
        """Give new rows their ids, and store them with their passages."""
        ids = tx.new_ids(len(rows))
        stored = [items.DEFAULTS | row | {"id": id} for row, id in zip(rows, ids, strict=True)]
        items.insert(tx, stored)
        self._engine.index.save(tx, dict(zip(ids, prepared, strict=True)))
        return stored

    def _item(self, tx: Transaction, id: int) -> Item:
        for item in items.fetch(tx, [checks.item_id(id)], self._now()):
            return item
        raise NotFound(f"Nothing has the id {id}.")
