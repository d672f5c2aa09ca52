"""Writes that happen once, however often and wherever they are tried.

A receipt is committed in the write's own transaction. So there is never a write without its
receipt or a receipt without its write, and no "in progress" state for a crash to leave behind.
"""

import hashlib
import hmac
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace
from datetime import timedelta

from wellkept.core import checks
from wellkept.core.engine import Scoped
from wellkept.errors import Conflict
from wellkept.records import Check, Item, Scope
from wellkept.storage import Store, Transaction, items, receipts
from wellkept.storage.stored import MICROSECOND, NEVER


@dataclass(frozen=True, slots=True)
class Receipt:
    """What a write gave. When it is `repeated`, `items` holds those that still exist, as now."""

    ids: tuple[int, ...]
    items: tuple[Item, ...]
    repeated: bool


def write_once(
    scoped: Scoped,
    token: str,
    write: Callable[[Scoped], Sequence[Item]],
    request: bytes,
    keep: timedelta | None,
) -> Receipt:
    engine, now = scoped.engine, scoped.now()
    secret = checks.name(token, "An idempotency key").encode()
    hashed = hashlib.sha256(secret).hexdigest()
    # Keyed by a token that is not stored, so that the store cannot confirm a guess at the text.
    signed = hmac.new(secret, request, "sha256").hexdigest()

    def refuse_repeat(tx: Transaction) -> None:
        if earlier := receipts.find(tx, hashed, now):
            raise _Repeat(*earlier)

    try:
        with scoped.read() as tx:
            refuse_repeat(tx)  # before any embedding; the check that counts is under the lock
        with ExitStack() as commit:
            held = _HeldOpen(engine.store, commit, refuse_repeat)
            written = tuple(write(Scoped(replace(engine, store=held), scoped.scope)))
            ids = tuple(item.id for item in written)
            if held.tx:
                until = NEVER if keep is None else now + keep // MICROSECOND
                receipts.add(held.tx, hashed, signed, list(ids), now, until)
        return Receipt(ids, written, repeated=False)
    except _Repeat as repeat:
        if repeat.request != signed:
            raise Conflict("This idempotency key was used for a different request.") from None
        ids = tuple(repeat.ids)
    with scoped.read() as tx:
        return Receipt(ids, tuple(items.fetch(tx, ids, now)), repeated=True)


class _Repeat(Exception):
    def __init__(self, request: str, ids: list[int]) -> None:
        self.request, self.ids = request, ids


class _HeldOpen:
    """A store whose write stays uncommitted until `commit` closes, so that more can join it."""

    def __init__(self, store: Store, commit: ExitStack, first: Callable[[Transaction], None]):
        self.location, self.encrypted = store.location, store.encrypted
        self.tx: Transaction | None = None
        self._store, self._commit, self._first = store, commit, first

    def read(self, scope: Scope | None = None) -> AbstractContextManager[Transaction]:
        return nullcontext(self.tx) if self.tx else self._store.read(scope)

    def write(
        self, scope: Scope | None = None, *, wait: bool = True
    ) -> AbstractContextManager[Transaction]:
        return self._hold(self._store.write(scope, wait=wait))

    def erasing(self, scope: Scope | None = None) -> AbstractContextManager[Transaction]:
        return self._hold(self._store.erasing(scope))

    def check(self) -> list[Check]:
        return self._store.check()

    def close(self) -> None:
        self._store.close()

    @contextmanager
    def _hold(self, transaction: AbstractContextManager[Transaction]) -> Iterator[Transaction]:
        if self.tx is None:
            self.tx = self._commit.enter_context(transaction)
            self._first(self.tx)
        yield self.tx
