"""The present, and times as callers give them, in the store's time zone."""

from collections.abc import Callable
from datetime import UTC, date, datetime, time, tzinfo
from functools import cached_property
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from wellkept.errors import InvalidInput
from wellkept.storage.stored import NEVER, from_micros, to_micros

When = datetime | date | str
"""A moment or a day. Strings are ISO 8601, and a time with no zone is in the store's."""

YEARS = range(2, 9999)  # so that every stored time can be shown in every zone


class Clock:
    def __init__(self, timezone: tzinfo | str | None, source: Callable[[], datetime] | None):
        self._source = source or (lambda: datetime.now(UTC))
        self._chosen = timezone if isinstance(timezone, tzinfo | None) else _zone(timezone)

    @cached_property
    def timezone(self) -> tzinfo:
        if self._chosen is not None:
            return self._chosen
        from tzlocal import get_localzone

        try:
            return get_localzone()
        except (ZoneInfoNotFoundError, ValueError) as error:
            raise InvalidInput(
                "This machine's time zone has no name. Set WELLKEPT_TIMEZONE, as in Europe/Lisbon."
            ) from error

    def now(self) -> int:
        moment = self._source()
        if not isinstance(moment, datetime) or moment.utcoffset() is None:
            raise InvalidInput("clock must return a datetime with a time zone.")
        return to_micros(moment)

    def local(self, micros: int) -> datetime:
        return from_micros(micros).astimezone(self.timezone)

    def start(self, when: When | None, what: str, default: int) -> int:
        """The moment, or the first instant of the day."""
        return default if when is None else self._micros(_parse(when, what), time.min)

    def last(self, when: When | None, what: str, default: int) -> int:
        """The moment, or the last instant of the day."""
        return default if when is None else self._micros(_parse(when, what), time.max)

    def period(self, since: When | None, until: When | None) -> tuple[int, int]:
        """The first and the last instant of a span that includes its ends, and may lack either."""
        return self.start(since, "since", -NEVER), self.last(until, "until", NEVER)

    def _micros(self, when: date, time_of_day: time) -> int:
        moment = when if isinstance(when, datetime) else datetime.combine(when, time_of_day)
        return to_micros(moment if moment.tzinfo else moment.replace(tzinfo=self.timezone))


def _zone(name: str) -> tzinfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, TypeError, OSError):
        raise InvalidInput(f"Unknown time zone {name!r}. Use a name like Europe/Lisbon.") from None


def _parse(when: object, what: str) -> date:
    if isinstance(when, str):
        written = when.strip()
        try:
            when = (datetime if len(written) > len("2026-03-01") else date).fromisoformat(written)
        except ValueError:
            raise InvalidInput(
                f"{what} is {written[:40]!r}. Write it as 2026-03-01 or 2026-03-01T09:30."
            ) from None
    if not isinstance(when, date):
        raise InvalidInput(f"{what} must be a datetime, a date or an ISO 8601 string.")
    if when.year not in YEARS:
        raise InvalidInput(f"{what} must be in the years {YEARS[0]} to {YEARS[-1]}.")
    return when
