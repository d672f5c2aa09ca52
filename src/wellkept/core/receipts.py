"""Writes that happen once, however often and wherever they are tried.

A receipt is committed in the write's own transaction. So there is never a write without its
receipt or a receipt without its write, and no "in progress" state for a crash to leave behind.
"""

import hashlib
import hmac
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Literal

from wellkept.core import checks, facts, undo
from wellkept.core.engine import Scoped
from wellkept.core.expectations import Expectations
from wellkept.errors import Conflict, NotFound
from wellkept.records import Fact, Item, Scope
from wellkept.storage import Store, Transaction, items, receipts
from wellkept.storage.receipts import StoredReceipt
from wellkept.storage.stored import NEVER

UNDO_KEPT = timedelta(days=1)  # for so long, asking for the same undo again is harmless


@dataclass(frozen=True, slots=True)
class Receipt:
    """What a write gave. When it is `repeated`, `items` holds those that still exist, as now."""

    ids: tuple[int, ...]
    items: tuple[Item, ...]
    repeated: bool
    undoable: bool = False


class Once:
    """One try at a write. If it is `due`, make it inside `writing`, and `record` it there."""

    def __init__(
        self,
        scoped: Scoped,
        token: str,
        request: bytes,
        keep: timedelta | None,
        expect: Iterable[str] | None = None,
    ) -> None:
        self._scoped, self._now = scoped, scoped.now()
        self._until = NEVER if keep is None else self._now + checks.span(keep, "keep")
        self._secret, self._hashed = _secret_and_hash(token)
        # Keyed by a token that is not stored, so that the store cannot confirm a guess at the text.
        self._signed = hmac.new(self._secret, request, "sha256").hexdigest()
        self._guard = None if expect is None else Expectations(expect)
        self._joint = _JointWrite(scoped.engine.store, scoped.scope, self._admit)
        self.receipt: Receipt

    def due(self) -> bool:
        """Whether the write has yet to be done. The check that counts is under the lock."""
        try:
            with self._scoped.read() as tx:
                self._admit(tx)
        except _Repeat as repeat:
            self.receipt = repeat.receipt
            return False
        return True

    @contextmanager
    def writing(self) -> Iterator[Scoped]:
        """Yield the scope, with all that is written to it held for one commit at the end."""
        try:
            with self._joint.commit:
                yield replace(self._scoped, engine=replace(self._scoped.engine, store=self._joint))
        except _Repeat as repeat:
            self.receipt = repeat.receipt
        except (Conflict, NotFound):
            if self.due():  # or else the write ran into its own repeat, which got there first
                raise

    def record(self, written: Iterable[Item]) -> None:
        written, way_back = tuple(written), None
        ids = [item.id for item in written]
        if tx := self._joint.tx:
            way_back = self._guard.finish(tx, self._secret) if self._guard else None
            stored = StoredReceipt(self._signed, ids, way_back)
            receipts.add(tx, self._hashed, stored, self._now, self._until)
        self.receipt = Receipt(tuple(ids), written, repeated=False, undoable=bool(way_back))

    def _admit(self, tx: Transaction) -> None:
        if earlier := receipts.find(tx, self._hashed, self._now):
            if earlier.request != self._signed:
                raise Conflict("This idempotency key was used for a different request.")
            written = tuple(items.fetch(tx, earlier.ids, self._now))
            raise _Repeat(Receipt(tuple(earlier.ids), written, True, bool(earlier.undo)))
        if self._guard:
            self._guard.begin(tx, self._scoped.now())


def take_back(scoped: Scoped, token: str) -> list[Fact]:
    """Undo the write that was made with a token, once."""
    secret, hashed = _secret_and_hash(token)
    with scoped.read() as tx:
        receipt = receipts.find(tx, hashed, scoped.now())
    if receipt is None or receipt.undo is None:
        raise NotFound("There is nothing to undo: that write is too old, or cannot be taken back.")
    once = Once(scoped, f"undo {hashed}", b"", UNDO_KEPT)
    if once.due():
        with once.writing() as held:
            ids = undo.apply(held, receipt.undo, secret)
            with held.read() as tx:
                once.record(facts.fetch(tx, ids, held.now()))
    return [item for item in once.receipt.items if isinstance(item, Fact)]


def _secret_and_hash(token: str) -> tuple[bytes, str]:
    secret = checks.name(token, "An idempotency key").encode()
    return secret, hashlib.sha256(secret).hexdigest()


class _Repeat(Exception):
    def __init__(self, receipt: Receipt) -> None:
        self.receipt = receipt


class _JointWrite:
    """Makes one transaction of a scope's writes, which ends when `commit` closes.

    It begins with the first write, so that embedding holds no lock. From then on, work in other
    scopes joins it too. `admit` runs first under the lock, and may refuse.
    """

    def __init__(self, store: Store, scope: Scope, admit: Callable[[Transaction], None]) -> None:
        self.location, self.encrypted = store.location, store.encrypted
        self.check, self.close = store.check, store.close
        self.tx: Transaction | None = None
        self.commit = ExitStack()
        self._store, self._scope, self._admit = store, scope, admit

    def read(self, scope: Scope | None = None) -> AbstractContextManager[Transaction]:
        return self._joined(self.tx, scope) if self.tx else self._store.read(scope)

    def write(
        self, scope: Scope | None = None, *, wait: bool = True
    ) -> AbstractContextManager[Transaction]:
        return self._hold(scope, self._store.write(scope, wait=wait))

    def erasing(self, scope: Scope | None = None) -> AbstractContextManager[Transaction]:
        return self._hold(scope, self._store.erasing(scope))

    def _hold(
        self, scope: Scope | None, transaction: AbstractContextManager[Transaction]
    ) -> AbstractContextManager[Transaction]:
        if self.tx is None:
            if scope not in (None, self._scope):
                return transaction
            self.tx = self.commit.enter_context(transaction)
            self._admit(self.tx)
        return self._joined(self.tx, scope, "UPDATE")

    @contextmanager
    def _joined(
        self, tx: Transaction, scope: Scope | None, hold: Literal["UPDATE"] | None = None
    ) -> Iterator[Transaction]:
        with tx.visiting(scope, hold) if scope and scope != self._scope else nullcontext():
            yield tx
