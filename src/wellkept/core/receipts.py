"""Writes that happen once, however often and wherever they are tried.

A receipt is committed in the write's own transaction. So there is never a write without its
receipt or a receipt without its write, and no "in progress" state for a crash to leave behind.
"""

import hashlib
import hmac
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Literal

from wellkept.core import checks, facts, undo
from wellkept.core.engine import Scoped
from wellkept.core.expectations import Expectations
from wellkept.errors import Conflict, NotFound
from wellkept.records import Check, Fact, Item, Scope
from wellkept.storage import Store, Transaction, items, receipts
from wellkept.storage.receipts import StoredReceipt
from wellkept.storage.stored import MICROSECOND, NEVER

UNDO_KEPT = timedelta(days=1)  # for so long, asking for the same undo again is harmless


@dataclass(frozen=True, slots=True)
class Receipt:
    """What a write gave. When it is `repeated`, `items` holds those that still exist, as now."""

    ids: tuple[int, ...]
    items: tuple[Item, ...]
    repeated: bool
    undoable: bool = False


def write_once(
    scoped: Scoped,
    token: str,
    write: Callable[[Scoped], Sequence[Item]],
    request: bytes,
    keep: timedelta | None,
    expect: Iterable[str] | None = None,
) -> Receipt:
    engine, now = scoped.engine, scoped.now()
    secret, hashed = _secret_and_hash(token)
    # Keyed by a token that is not stored, so that the store cannot confirm a guess at the text.
    signed = hmac.new(secret, request, "sha256").hexdigest()
    guard = None if expect is None else Expectations(expect)

    def admit(tx: Transaction) -> None:
        if earlier := receipts.find(tx, hashed, now):
            raise _Repeat(earlier)
        if guard:
            guard.begin(tx, scoped.now())

    try:
        try:
            with scoped.read() as tx:
                admit(tx)  # before any embedding; the check that counts is under the lock
            with ExitStack() as commit:
                held = _HeldOpen(engine.store, scoped.scope, commit, admit)
                written = tuple(write(replace(scoped, engine=replace(engine, store=held))))
                ids, way_back = [item.id for item in written], None
                if held.tx:
                    way_back = guard.finish(held.tx, secret) if guard else None
                    until = NEVER if keep is None else now + keep // MICROSECOND
                    receipts.add(held.tx, hashed, StoredReceipt(signed, ids, way_back), now, until)
            return Receipt(tuple(ids), written, repeated=False, undoable=bool(way_back))
        except (Conflict, NotFound):
            with scoped.read() as tx:
                admit(tx)  # what `write` ran into may be its own repeat, which got there first
            raise
    except _Repeat as repeat:
        earlier = repeat.receipt
    if earlier.request != signed:
        raise Conflict("This idempotency key was used for a different request.")
    with scoped.read() as tx:
        written = tuple(items.fetch(tx, earlier.ids, now))
    return Receipt(tuple(earlier.ids), written, repeated=True, undoable=bool(earlier.undo))


def take_back(scoped: Scoped, token: str) -> list[Fact]:
    """Undo the write that was made with a token, once."""
    secret, hashed = _secret_and_hash(token)
    with scoped.read() as tx:
        receipt = receipts.find(tx, hashed, scoped.now())
    if receipt is None or receipt.undo is None:
        raise NotFound("There is nothing to undo: that write is too old, or cannot be taken back.")

    def write(held: Scoped) -> list[Fact]:
        ids = undo.apply(held, receipt.undo, secret)
        with held.read() as tx:
            return facts.fetch(tx, ids, held.now())

    done = write_once(scoped, f"undo {hashed}", write, b"", UNDO_KEPT)
    return [item for item in done.items if isinstance(item, Fact)]


def _secret_and_hash(token: str) -> tuple[bytes, str]:
    secret = checks.name(token, "An idempotency key").encode()
    return secret, hashlib.sha256(secret).hexdigest()


class _Repeat(Exception):
    def __init__(self, receipt: StoredReceipt) -> None:
        self.receipt = receipt


class _HeldOpen:
    """A store whose write to one scope stays uncommitted until `commit` closes, so that more can
    join it. Once it has begun, work in other scopes joins it too."""

    def __init__(
        self, store: Store, scope: Scope, commit: ExitStack, first: Callable[[Transaction], None]
    ) -> None:
        self.location, self.encrypted = store.location, store.encrypted
        self.tx: Transaction | None = None
        self._store, self._scope, self._commit, self._first = store, scope, commit, first

    def read(self, scope: Scope | None = None) -> AbstractContextManager[Transaction]:
        return self._joined(self.tx, scope) if self.tx else self._store.read(scope)

    def write(
        self, scope: Scope | None = None, *, wait: bool = True
    ) -> AbstractContextManager[Transaction]:
        return self._hold(scope, self._store.write(scope, wait=wait))

    def erasing(self, scope: Scope | None = None) -> AbstractContextManager[Transaction]:
        return self._hold(scope, self._store.erasing(scope))

    def check(self) -> list[Check]:
        return self._store.check()

    def close(self) -> None:
        self._store.close()

    def _hold(
        self, scope: Scope | None, transaction: AbstractContextManager[Transaction]
    ) -> AbstractContextManager[Transaction]:
        if self.tx is None:
            if scope not in (None, self._scope):
                return transaction
            self.tx = self._commit.enter_context(transaction)
            self._first(self.tx)
        return self._joined(self.tx, scope, "UPDATE")

    @contextmanager
    def _joined(
        self, tx: Transaction, scope: Scope | None, hold: Literal["UPDATE"] | None = None
    ) -> Iterator[Transaction]:
        with tx.visiting(scope, hold) if scope and scope != self._scope else nullcontext():
            yield tx
