"""Times as other tools and people write them."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from wellkept.errors import InvalidInput

# As seconds, these are the years 1973 and 5138; as milliseconds, the second is 1973 again.
FEWEST_SECONDS, FEWEST_MILLISECONDS = 1e8, 1e11
# Parsing against both shows up a part of the date that was left out.
DEFAULTS = datetime(2000, 1, 1), datetime(2004, 3, 3)  # noqa: DTZ001


def moment(value: object, what: str) -> datetime | None:
    """The time meant, with no zone if none was written. One that could mean two is refused."""
    if value is None or (isinstance(value, str) and not value.strip()):
        return None
    written = str(value).strip()[:100]
    with suppress(ValueError, OverflowError, OSError):
        if re.fullmatch(r"[\d.]+(e\+?\d+)?", written, re.I) and written.count(".") < 2:
            if (number := float(written)) >= FEWEST_SECONDS:
                per_second = 1000 if number >= FEWEST_MILLISECONDS else 1
                return datetime.fromtimestamp(number / per_second, UTC)
        elif isinstance(value, str):
            return _spelled(written)
    raise InvalidInput(
        f"{what} is {written[:40]!r}, which is not one certain time. "
        "Write it as 2026-03-01T09:30:00Z, or as milliseconds since 1970."
    )


def _spelled(written: str) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(written)
    from dateutil import parser

    # JavaScript writes GMT+0100 (a name) for one hour ahead, which dateutil takes as behind.
    written = re.sub(r"(?:GMT|UTC)([+-][\d:]+)( \(.*\))?", r"\1", written)
    year_leads = bool(re.match(r"\d{4}\D", written))
    [only] = {
        parser.parse(written, default=default, dayfirst=day_leads, tzinfos=_zone)
        for default, day_leads in zip(DEFAULTS, (False, not year_leads), strict=True)
    }
    return only


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    if offset is not None:
        return timezone(timedelta(seconds=offset))
    if name:
        raise ValueError("An abbreviation such as CST stands for several zones.")
    return None
