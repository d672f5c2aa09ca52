"""Writes that happen once, however often and wherever they are tried.

A receipt is committed in the write's own transaction. So there is never a write without its
receipt or a receipt without its write, and no "in progress" state for a crash to leave behind.
"""

import hashlib
import hmac
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace
from datetime import timedelta

from wellkept import limits
from wellkept.core import checks
from wellkept.core.user import User
from wellkept.errors import Conflict
from wellkept.records import Check, Item, Scope
from wellkept.storage import Store, Transaction, items
from wellkept.storage.store import Row

FIND = "SELECT request, ids FROM receipts WHERE scope = :scope AND token = :token AND until > :now"


@dataclass(frozen=True, slots=True)
class Receipt:
    """What a write gave. When it is `repeated`, `items` holds those that still exist, as now."""

    ids: tuple[int, ...]
    items: tuple[Item, ...]
    repeated: bool


def write_once(
    user: User,
    token: str,
    write: Callable[[User], Sequence[Item]],
    *,
    request: bytes = b"",
    keep: timedelta | None = None,
) -> Receipt:
    """Call `write`, unless a write with this token has already been done in the user's scope.

    `write` makes one call, such as `log`, on the `User` it is given. The token is remembered for
    `keep`, or until the scope is erased, and using it for another `request` is a `Conflict`.
    """
    engine, now = user._engine, user._now()
    secret = checks.name(token, "An idempotency key").encode()
    hashed = hashlib.sha256(secret).hexdigest()
    # Keyed by a token that is not stored, so that the store cannot confirm a guess at the text.
    signed = hmac.new(secret, request, "sha256").hexdigest()

    def refuse_repeat(tx: Transaction) -> None:
        if earlier := tx.row(FIND, token=hashed, now=now):
            raise _Repeat(earlier)

    try:
        with user._read() as tx:
            refuse_repeat(tx)  # before any embedding; the check that counts is under the lock
        with ExitStack() as commit:
            held = _HeldOpen(engine.store, commit, refuse_repeat)
            written = tuple(write(User(replace(engine, store=held), user.scope)))
            ids = tuple(item.id for item in written)
            if held.tx:
                held.tx.run("DELETE FROM receipts WHERE scope = :scope AND until <= :now", now=now)
                held.tx.run(
                    "INSERT INTO receipts VALUES (:scope, :token, :request, :ids, :until)",
                    token=hashed,
                    request=signed,
                    ids=json.dumps(ids),
                    until=limits.ID if keep is None else now + keep // items.MICROSECOND,
                )
        return Receipt(ids, written, repeated=False)
    except _Repeat as repeat:
        if repeat.receipt["request"] != signed:
            raise Conflict("This idempotency key was used for a different request.") from None
        ids = tuple(json.loads(repeat.receipt["ids"]))
    with user._read() as tx:
        return Receipt(ids, tuple(items.fetch(tx, ids, now)), repeated=True)


class _Repeat(Exception):
    def __init__(self, receipt: Row) -> None:
        self.receipt = receipt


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
