"""What the functions of the core are given to work with."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

from wellkept import secrets
from wellkept.core import checks
from wellkept.core.clock import Clock
from wellkept.core.last_used import References
from wellkept.core.meter import Meter
from wellkept.core.tokens import TokenCounter
from wellkept.errors import NotFound
from wellkept.models.language import LanguageModel
from wellkept.records import Item, Scope, Stats
from wellkept.search.index import SearchIndex
from wellkept.storage import Store, Transaction, items, scopes
from wellkept.storage.stored import StoredItem


@dataclass(frozen=True)
class Engine:
    """The parts that every scope of one open store shares."""

    store: Store
    index: SearchIndex
    clock: Clock
    last_used: References
    meter: Meter
    model: LanguageModel | None
    count_tokens: TokenCounter
    allow_secrets: bool
    topics: frozenset[str]  # that promotion may keep

    def refuse_secrets(self, note: StoredItem, allowed: bool, fields: Sequence[str] = ()) -> None:
        """Raise if a fact or log entry holds a credential, in these fields or in any."""
        if not (checks.flag(allowed, "allow_secrets") or self.allow_secrets):
            names = fields or ("text", "key", "section", "tags", "source", "metadata", "reason")
            secrets.refuse({name: getattr(note, name) for name in names})


@dataclass(frozen=True)
class Scoped:
    """An engine, and the one scope in which it may read and write.

    `included` holds the scopes that are read together with it.
    """

    engine: Engine
    scope: Scope
    included: tuple[Scope, ...] = ()

    @property
    def index(self) -> SearchIndex:
        return self.engine.index

    @property
    def clock(self) -> Clock:
        return self.engine.clock

    def now(self) -> int:
        return self.engine.clock.now()

    def read(self) -> AbstractContextManager[Transaction]:
        return self.engine.store.read(self.scope)

    def write(self) -> AbstractContextManager[Transaction]:
        return self.engine.store.write(self.scope)

    def erasing(self) -> AbstractContextManager[Transaction]:
        return self.engine.store.erasing(self.scope)

    def stats(self) -> Stats:
        with self.read() as tx:
            return scopes.stats(tx, self.now())

    def get(self, id: int) -> Item:
        with self.read() as tx:
            return self.item(tx, id)

    def item(self, tx: Transaction, id: int) -> Item:
        for item in items.fetch(tx, [checks.item_id(id)], self.now()):
            return item
        raise self.not_found(tx, id)

    def not_found(self, tx: Transaction, id: int) -> NotFound:
        """Return the error for an id that cannot be changed from here."""
        for scope in self.included:
            with tx.visiting(scope):
                if items.fetch(tx, [id], self.now()):
                    is_theirs = scope.shared or scope.user == self.scope.user
                    place = scope.origin if is_theirs else "another person's memory"
                    return NotFound(f"{id} is in {place}, which is only read from here.")
        return NotFound(f"Nothing has the id {id}.")
