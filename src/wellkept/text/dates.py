"""Find the days that a query names: "Tuesday", "last week", "in March", "29.12.2023".

Everything here is in calendar days. The caller says what day it is in the store's time zone, and
`Period.bounds` turns days back into instants there, so a day of 23 or 25 hours comes out right.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo

# "In March" may mean any March. This many of them are offered, the latest first.
_YEARS_BACK = 10

MONTHS = tuple(
    "january february march april may june july august september october november december".split()
)
_MONTHS = [name[:3] for name in MONTHS]
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve".split()
_VAGUE_NUMBERS = {"a": 1, "an": 1, "couple": 2, "few": 3}
_SEASON_STARTS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_RANGE_LINKS = ("to", "until", "through", "onwards", "-")
_DAYS_IN = {"day": 1, "week": 7, "month": 31, "year": 366}

MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_WEEKDAY = f"(?P<weekday>{'|'.join(WEEKDAYS)})"
DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?\b"
YEAR = r"(?P<year>(?:19|20)\d\d)"
COUNT = rf"(?:a )?(?P<count>\d{{1,3}}|{'|'.join([*_NUMBERS, *_VAGUE_NUMBERS])})(?: of)?"
SEASON = f"(?P<season>{'|'.join(_SEASON_STARTS)})"
_UNIT = r"(?P<unit>day|week|month|year)s?"


@dataclass(frozen=True, slots=True, order=True)
class Period:
    """The days from `start` up to, and not including, `end`."""

    start: date
    end: date

    def bounds(self, zone: tzinfo | None) -> tuple[datetime, datetime]:
        """The midnights in `zone` at which the period starts and ends."""
        return datetime.combine(self.start, time(), zone), datetime.combine(self.end, time(), zone)


@dataclass(frozen=True, slots=True)
class Mention:
    """Where a query names a time, and the periods it may mean, the likeliest first."""

    span: tuple[int, int]
    periods: tuple[Period, ...]


Form = tuple[str, Callable[[re.Match[str], date], Iterator[Period]]]
"""A pattern, and the function that reads a match of it on a given day."""


def find_dates(query: str, today: date) -> list[Mention]:
    """Every time that `query` names, in the order written. An impossible date is plain text."""
    if not _ANY_CLUE.search(query):
        return []
    return list(_join_ranges(query, scan(query, today, _FORMS), today))


def scan(text: str, today: date, forms: Iterable[Form]) -> list[Mention]:
    """Read a text by each form in turn. The first form to claim a stretch of it keeps it."""
    found: list[Mention] = []
    claimed: set[int] = set()
    for pattern, read in forms:
        # ASCII, so that only plain letters and digits match, and Chinese text may touch a date.
        whole = re.compile(rf"(?<![\w./-])(?:{pattern})(?!\w|[./-]\d)", re.IGNORECASE | re.ASCII)
        for match in whole.finditer(text):
            if claimed.isdisjoint(place := range(*match.span())):
                with suppress(ValueError, OverflowError):
                    found.append(Mention(match.span(), tuple(read(match, today))))
                    claimed.update(place)
    return sorted((m for m in found if m.periods), key=lambda m: m.span)


def _join_ranges(query: str, mentions: list[Mention], today: date) -> Iterator[Mention]:
    """Read "since Monday" and "from 3 May to 9 May" as one period each."""
    while mentions:
        mention, *mentions = mentions
        begin, end = mention.span
        before = query[:begin].lower().split()[-1:]
        link = query[end : mentions[0].span[0]].strip().lower() if mentions else None
        after = query[end:].lower().split()[:1]
        if link in _RANGE_LINKS or (link == "and" and before == ["between"]):
            last = mentions[0].periods[0]
            if first := next((p for p in mention.periods if p.start < last.end), None):
                mention = Mention(
                    (begin, mentions.pop(0).span[1]), (Period(first.start, last.end),)
                )
        elif (before == ["since"] or after == ["onwards"]) and mention.periods[0].start <= today:
            mention = Mention(mention.span, (Period(mention.periods[0].start, day(today).end),))
        yield mention


def day(start: date) -> Period:
    return Period(start, start + timedelta(1))


def month(year: int, month: int) -> Period:
    """`month` may run past either end of the year."""
    first, following = divmod(year * 12 + month - 1, 12), divmod(year * 12 + month, 12)
    return Period(date(first[0], first[1] + 1, 1), date(following[0], following[1] + 1, 1))


def month_number(name: str) -> int:
    return int(name) if name.isdigit() else _MONTHS.index(name[:3].lower()) + 1


def season(year: int, name: str) -> Period:
    """Return the three months of the northern season that starts in this year."""
    first = _SEASON_STARTS[name.lower()]
    return Period(month(year, first).start, month(year, first + 2).end)


def _year(year: int) -> Period:
    return Period(date(year, 1, 1), date(year + 1, 1, 1))


def back(today: date, unit: str, ago: int) -> Period:
    """The calendar day, week, weekend, month or year `ago` before the present one."""
    if unit == "day":
        return day(today - timedelta(ago))
    if unit == "month":
        return month(today.year, today.month - ago)
    if unit == "year":
        return _year(today.year - ago)
    monday = today - timedelta(today.weekday() + 7 * ago)
    return Period(monday + timedelta(5 if unit == "weekend" else 0), monday + timedelta(7))


def count(match: re.Match[str]) -> int:
    word = (match["count"] or "1").lower()
    return int(word) if word.isdigit() else _VAGUE_NUMBERS.get(word) or _NUMBERS.index(word) + 1


def _calendar(match: re.Match[str], today: date) -> Iterator[Period]:
    parts = match.groupdict()
    number, year, nth = month_number(parts["month"]), parts.get("year"), parts.get("day")
    if not 1 <= number <= len(MONTHS):
        return
    for candidate in [int(year)] if year else range(today.year, today.year - _YEARS_BACK, -1):
        with suppress(ValueError):  # 29 February is in some years only, 31 April in none
            period = day(date(candidate, number, int(nth))) if nth else month(candidate, number)
            ongoing = parts.get("last") and today < period.end
            if year or (period.start <= today and not ongoing):
                yield period


def _seasons(match: re.Match[str], today: date) -> Iterator[Period]:
    which = (match["which"] or "").lower()
    each = [season(today.year - ago, match["season"]) for ago in range(_YEARS_BACK)]
    if match["year"]:
        yield season(int(match["year"]), match["season"])
    elif which == "this":
        yield min(each, key=lambda p: max(p.start - today, today - p.end))
    elif which == "last":
        yield next(period for period in each if period.end <= today)
    else:
        yield from (period for period in each if period.start <= today)


def _months(match: re.Match[str], today: date) -> Iterator[Period]:
    first, last = (_MONTHS.index(match[name].lower()[:3]) for name in ("month", "until"))
    for period in _calendar(match, today):
        # A year written after "November to February" is February's.
        year = period.start.year - (last < first and bool(match["year"]))
        yield Period(month(year, first + 1).start, month(year + (last < first), last + 1).end)


def numeric(match: re.Match[str], today: date) -> Iterator[Period]:
    """03/04/2024 is 3 April to some and 4 March to others. With dots, the day comes first."""
    first, second = int(match["first"]), int(match["second"])
    readings = [(second, first)] if match["mark"] == "." else [(first, second), (second, first)]
    for number, nth in dict.fromkeys(readings):
        with suppress(ValueError):
            yield day(date(int(match["year"]), number, nth))


def _whole_year(match: re.Match[str], today: date) -> Iterator[Period]:
    yield _year(int(match["year"]))


def _named_day(match: re.Match[str], today: date) -> Iterator[Period]:
    words = match[0].lower()
    ago = 2 if "before" in words else 1 if words.startswith(("yesterday", "last")) else 0
    yield back(today, "day", ago)


def _weekday(match: re.Match[str], today: date) -> Iterator[Period]:
    weekday = WEEKDAYS.index(match["weekday"].lower())
    ago = (today.weekday() - weekday) % 7
    if match["week"]:
        ago = today.weekday() + 7 - weekday
    elif ago == 0:
        if not match["last"]:
            yield day(today)
        ago = 7
    yield back(today, "day", ago)


def _ago(match: re.Match[str], today: date) -> Iterator[Period]:
    yield back(today, match["unit"].lower(), count(match))


def _trailing(match: re.Match[str], today: date) -> Iterator[Period]:
    days = count(match) * _DAYS_IN[match["unit"].lower()]
    yield Period(today - timedelta(days), day(today).end)


def _this_or_last(match: re.Match[str], today: date) -> Iterator[Period]:
    yield back(today, match["unit"].lower(), 0 if match["which"].lower() == "this" else 1)


# The more exact forms come first.
_FORMS: tuple[Form, ...] = (
    (rf"{YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?:T[\d:.]+Z?)?", _calendar),
    (rf"(?:{YEAR} ?[年년] ?)?(?P<month>\d\d?) ?[月월](?: ?(?P<day>\d\d?) ?[日号號일])?",
     _calendar),
    (rf"{YEAR}[年년]", _whole_year),
    (rf"(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark){YEAR}", numeric),
    (rf"(?:{_WEEKDAY},? (?:the )?)?{DAY}\.? (?:of )?{MONTH}(?:,? ?(?:of )?{YEAR})?",
     _calendar),
    (rf"(?:{_WEEKDAY},? )?{MONTH} (?:the )?{DAY}(?:,? ?{YEAR})?", _calendar),
    (rf"(?:from|between|of) {MONTH} (?:to|and|until) {MONTH.replace('month', 'until')}"
     rf"(?:,? {YEAR})?", _months),
    (rf"{MONTH},? (?:of )?{YEAR}", _calendar),
    (rf"{YEAR}-(?P<month>\d\d)", _calendar),
    # Alone, "may", "march" and "June" are as often a verb or a name.
    (rf"(?:in|during|until|(?:end|start|beginning|middle|week|weekend|month) of|early|late|mid"
     rf"|this(?! may)|(?P<last>last))[ -]{MONTH}(?!'s)", _calendar),
    (rf"(?:^|(?<=since )){MONTH}\W*$", _calendar),
    (rf"(?=\w+(?:ary|ber)\b){MONTH}", _calendar),
    (rf"(?:(?P<which>this|last)|in|during|over|(?<=since )the)(?: the| past)? {SEASON}"
     rf"(?: (?:of )?{YEAR})?", _seasons),
    (rf"(?:^|(?<=\bin )|(?<=\bof )|(?<=during )|(?<=since )){YEAR}", _whole_year),
    (r"(?:the )?day before yesterday|yesterday|last night|today|tonight"
     r"|this (?:morning|afternoon|evening)", _named_day),
    (rf"(?P<week>last week,? (?:on )?){_WEEKDAY}", _weekday),
    (rf"(?<!next )(?<!every )(?P<last>last )?{_WEEKDAY}"
     r"(?P<week>,? (?:of )?last week)?", _weekday),
    (rf"{COUNT} {_UNIT} ago", _ago),
    (rf"(?:last|past|previous) {COUNT} {_UNIT}", _trailing),
    (rf"(?:past|in the last) (?:{COUNT} )?{_UNIT}(?! of)", _trailing),
    (r"(?P<which>over|at|on) the (?P<unit>weekend)(?! of)", _this_or_last),
    (r"(?P<which>this|last|previous) (?P<unit>weekend|week|month|year)(?! of)", _this_or_last),
)  # fmt: skip

# Most queries name no time. They pay for this one pattern, and the others are never compiled.
_ANY_CLUE = re.compile(
    rf"\d{{4}}|[月월]|day|night|morning|noon|evening|week|month|year|{SEASON}|\b{MONTH}", re.I
)
