"""Rate limits, counted in a table of fixed size that the workers of one server can share."""

from ctypes import Array, c_double
from hashlib import blake2b
from threading import Lock
from time import monotonic

from starlette.types import Scope

from wellkept import ApiKey
from wellkept.server.errors import Refusal

FAILED_SIGN_INS = 30  # a minute
ROWS, PLACES = 4_096, 8  # a caller's hash chooses a row, in which they may take any place
CELLS = 2 * ROWS * PLACES  # a place holds the hash, and the time when that bucket is full again


class RateLimit:
    """Limits the requests of each user of each key, and the failed sign-ins of each address.

    Each caller has a token bucket that holds a minute's worth. Processes that share a `table` take
    no lock on it, since one that was killed would never give it back. If two count the same caller
    at the same instant, one request may go uncounted.
    """

    def __init__(self, per_minute: int, table: "Array[c_double] | None" = None) -> None:
        self._per_minute = per_minute
        self._table = (c_double * CELLS)() if table is None else table
        self._lock = Lock()  # the web page calls from worker threads

    def take(self, key: ApiKey, named: str | None) -> None:
        if self._per_minute:
            self._take((key.id, key.user or named), self._per_minute, "requests")

    def note_failure(self, connection: Scope) -> None:
        """Call this for a wrong key only. Behind a proxy, good keys may share its address."""
        host, _ = connection.get("client") or ("", 0)
        self._take(host, FAILED_SIGN_INS, "failed sign-ins")

    def _take(self, caller: object, per_minute: int, what: str) -> None:
        # Six bytes fit a float exactly. Python's own hash differs from process to process.
        digest = int.from_bytes(blake2b(ascii(caller).encode(), digest_size=6).digest())
        with self._lock:
            cell, now = self._place(digest), monotonic()
            full_at = self._table[cell + 1] if self._table[cell] == digest else now
            refill = max(full_at - now, 0) + 60 / per_minute
            if refill > 60:
                detail = f"The limit is {per_minute:,} {what} a minute."
                raise Refusal(429, "rate_limited", detail, round(refill - 60, 3) + 0.001)
            self._table[cell : cell + 2] = [digest, now + refill]

    def _place(self, digest: int) -> int:
        """The caller's own place, or else that of the fullest bucket in their row."""
        start = digest % ROWS * 2 * PLACES
        row = self._table[start : start + 2 * PLACES]
        digests, times = row[::2], row[1::2]
        return start + 2 * (digests.index(digest) if digest in digests else times.index(min(times)))
