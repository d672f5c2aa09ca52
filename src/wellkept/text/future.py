"""Finds the days ahead that a statement names: "on friday", "the 14th", "until April"."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta

from wellkept.text import dates
from wellkept.text.dates import COUNT, DAY, MONTH, SEASON, YEAR, Form, Mention, Period
from wellkept.text.translation import translate

_WEEKDAY = (
    r"(?P<weekday>(?:mon|tues|wednes|thurs|fri|satur|sun)day|tues?|weds|thu(?:rs?)?|fri"
    # Alone, these four are other words.
    r"|(?:(?<=\bon )|(?<=\bby )|(?<=next )|(?<=this )|(?<=til )|(?<=till )|(?<=from )|(?<=\bto ))"
    r"(?:mon|wed|sat|sun)|(?:mon|wed|sat|sun)(?= (?:the )?\d))\b"
)
_ON_WEEKDAY = rf"(?:{_WEEKDAY}\.?,? )?"
_UNIT = r"(?P<unit>day|week|wk|fortnight|month|year|yr)s?"
_DAYS_IN = {"day": 1, "week": 7, "wk": 7, "fortnight": 14}
_PART = r"(?:(?P<part>end|start|beginning|middle|early|mid|late)(?: of)?[ -])"
_LINK = r"(?:to|until|till?|and|or|-|–)"
# "The 3rd" is a date before these, and not before "floor" or "time".
_NO_NOUN = (
    r"(?=\s*(?:[^\w\s]|$|\d)|\s+(?:at|in|on|to|for|from|and|or|but|so|until|till?|with|if|as|i|we"
    r"|is|now|then|instead|not|btw|around|because|though|after|before|next|this|of this)\b)"
)
_UNTIL = re.compile(r"\b(?:until|till?|through|thru|up to|for the rest of) (?:the )?\Z", re.I)
_FOR = re.compile(
    rf"\b(?:for (?:the next |the coming |another |about |around )?|(?:the next|another) )"
    rf"(?:{COUNT} (?:more )?|(?<=next )|(?<=coming )|(?<=another )){_UNIT}\b(?! now| already| ago)",
    re.IGNORECASE | re.ASCII,
)
_SO_FAR = re.compile(r"(?:\b(?:have|has|had|ive)|['’]ve) (?!to\b|an?\b)\w+(?:ed|en|ad)\b", re.I)
_MONTH_AND_DAY = re.compile(
    rf"\b(?:(?P<ahead>\d\d?)\w* (?:of )?)?{MONTH}(?(ahead)| (?:the )?{DAY})[^.!?\n]*\Z", re.I | re.A
)
_PRESENT = re.compile(r"this |today|tonight", re.IGNORECASE)


def days_ahead(text: str, today: date) -> list[Mention]:
    """Return the days that a statement made `today` names, in the order written.

    Each mention has one period: a day, or more for the likes of "next week". A date with no year
    is its next occurrence. What is over, recurs or could be either of two days is left out.
    """
    english = translate(text).on(today)
    return [Mention(english.origin(m.span), m.periods) for m in _ahead(english.text, today)]


def _ahead(english: str, today: date) -> list[Mention]:
    found = dates.scan(english, today, _FORMS)
    return [m for m in found if len(m.periods) == 1 and m.periods[0].end > today]


def lasts_until(text: str, today: date) -> date | None:
    """Return the first day on which something said `today` no longer holds, if it says so.

    "Until Friday" includes Friday, and "until April" April. "For two weeks" counts from the day
    that the text names, or else from today.
    """
    text = translate(text).on(today).text
    named = _ahead(text, today)
    for mention in reversed(named):
        start, period = mention.span[0], mention.periods[0]
        before = text[max(start - 30, 0) : start]
        if link := _UNTIL.search(before):
            is_far = period.start > today and (period.end - period.start).days > 31
            return period.start if is_far and "til" in link[0].lower() else period.end
    if (length := _FOR.search(text)) and not _SO_FAR.search(text, 0, length.start()):
        others = (m.periods[0].start for m in named if m.span[0] not in range(*length.span()))
        with suppress(ValueError, OverflowError):
            return _later(max(next(others, today), today), length) + timedelta(1)
    return max((m.periods[0].end for m in named if _PRESENT.match(text, m.span[0])), default=None)


def _later(day: date, length: re.Match[str]) -> date:
    count, unit = dates.count(length), length["unit"].lower()
    if unit in _DAYS_IN:
        return day + timedelta(count * _DAYS_IN[unit])
    month = dates.month(day.year, day.month + count * (1 if unit == "month" else 12))
    return min(month.start + timedelta(day.day - 1), month.end - timedelta(1))


def _next_date(today: date, month: int | None, day: int) -> Iterator[Period]:
    """Yield the first such day from today on, if there is one. 29 February may be 8 years off."""
    for ahead in range(12 * 8 + 1):
        within = dates.month(today.year, today.month + ahead)
        found = within.start + timedelta(day - 1)
        if month in (None, found.month) and max(today, within.start) <= found < within.end:
            yield dates.day(found)
            return


def _date(match: re.Match[str], today: date) -> Iterator[Period]:
    parts, day = match.groupdict(), int(match["day"])
    month = dates.month_number(match["month"]) if parts.get("month") else None
    if month and parts.get("year"):
        yield dates.day(date(int(match["year"]), month, day))
    else:
        start = dates.month(today.year, today.month + 1).start if parts.get("next") else today
        yield from _next_date(start, month, day)


def _ordinal(match: re.Match[str], today: date) -> Iterator[Period]:
    """After "May 3rd", "the 10th" is in May. After "May 28th", "the 2nd" is in June."""
    before, day = match.string[max(match.start() - 40, 0) : match.start()], int(match["day"])
    first = _MONTH_AND_DAY.search(before)
    if first and not match["next"]:
        wraps = day + 15 < int(first["day"] or first["ahead"])
        yield from _next_date(today, (dates.month_number(first["month"]) + wraps - 1) % 12 + 1, day)
    else:
        yield from _date(match, today)


def _numeric(match: re.Match[str], today: date) -> Iterator[Period]:
    first, second = int(match["first"]), int(match["second"])
    if match["year"]:
        yield from dates.numeric(match, today)
    elif match["mark"] == "/" and max(first, second) > 12 and match[0] != "24/7":
        yield from _next_date(today, min(first, second), max(first, second))


def _named_day(match: re.Match[str], today: date) -> Iterator[Period]:
    yield dates.day(today + timedelta(bool(match["tomorrow"]) + bool(match["after"])))


def _weekday(match: re.Match[str], today: date) -> Iterator[Period]:
    """Said on a Monday, "Tuesday" is tomorrow and "next Tuesday" is in the following week."""
    words, short = match[0].lower(), match["weekday"][:3].lower()
    ahead = [name[:3] for name in dates.WEEKDAYS].index(short) - today.weekday()
    if "next" in words:
        ahead += 7
    else:
        ahead = (ahead % 7 or (0 if "this" in words else 7)) + 7 * words.startswith("a week")
    yield dates.day(today + timedelta(ahead))


def _after(match: re.Match[str], today: date) -> Iterator[Period]:
    yield dates.day(_later(today, match))


def _stretch(match: re.Match[str], today: date) -> Iterator[Period]:
    """Read a week, weekend, month, season or year, or the first, middle or last third of one."""
    parts = {name: value.lower() for name, value in match.groupdict("").items()}
    is_next = parts.get("which") == "next"
    if parts.get("unit"):
        whole = dates.back(today, parts["unit"], -is_next)
    else:
        years = [int(parts["year"])] if parts["year"] else range(today.year - 1, today.year + 2)
        each = (
            dates.season(year, parts["season"])
            if parts["season"]
            else dates.month(year, dates.month_number(parts["month"]))
            for year in years
        )
        whole = min(p for p in each if (p.start if is_next else p.end) > today or parts["year"])
    third = timedelta((whole.end - whole.start).days // 3 or 1)
    if parts["part"] in ("end", "late"):
        yield Period(whole.end - third, whole.end)
    elif parts["part"].startswith("mid"):
        yield Period(whole.start + third, max(whole.end - third, whole.start + 2 * third))
    else:
        yield Period(whole.start, whole.start + third) if parts["part"] else whole


def _not_ahead(match: re.Match[str], today: date) -> Iterator[Period]:
    yield dates.day(today - timedelta(1))


# The more exact forms come first, after those that rule a day out.
_FORMS: tuple[Form, ...] = (
    (rf"(?:last|since|every|each)(?: other)? (?:the )?(?:{DAY} (?:of )?)?"
     rf"(?:{_WEEKDAY}|{MONTH}(?: \d\d?(?:st|nd|rd|th)?)?|{SEASON})", _not_ahead),
    (rf"{_WEEKDAY},? (?:of )?last week", _not_ahead),
    (rf"{YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?:T[\d:.]+Z?)?", _date),
    (rf"(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?:(?P=mark){YEAR})?(?![-\d]| {MONTH})",
     _numeric),
    (rf"{_ON_WEEKDAY}(?:the )?(?:\d\d?-)?(?<!:){DAY}\.? ?(?:of )?{MONTH}"
     rf"(?!(?<=may) (?:be|have|not)\b)(?! \d\d?(?:st|nd|rd|th))(?:,? {YEAR})?", _date),
    (rf"{_ON_WEEKDAY}{MONTH} ?(?:the )?{DAY}(?!:\d)(?:,? {YEAR})?", _date),
    (rf"(?:the )?{DAY}(?= {_LINK} (?:the )?\d\d?(?:st|nd|rd|th)? (?:of )?{MONTH})", _date),
    (rf"(?:{_WEEKDAY},? (?:the )?|the |(?<=\bon )|(?<=til )|(?<=till ))(?=\d\d?[snrt]){DAY}"
     rf"(?:(?P<next> (?:of )?next month)|{_NO_NOUN})", _ordinal),
    (r"(?P<after>(?:the )?day after )?(?P<tomorrow>tomm?orr?ow|tmrw?|tmw|tomoz|2moro)"
     r"|today|tonight|this (?:morning|afternoon|evening)", _named_day),
    (rf"(?:next week,? (?:on )?|a week (?:on|from) |next |this (?:coming )?)?{_WEEKDAY}"
     r"(?:,? (?:of )?(?:next|this) week)?", _weekday),
    (rf"in (?:about |around )?{COUNT} {_UNIT}", _after),
    (rf"{COUNT} {_UNIT} from now", _after),
    (rf"{_PART}?(?:(?P<which>this|next) |(?(part)(?:the )?|(?:(?<=rest of )the |the (?=weekend))))"
     r"(?P<unit>weekend|week|month|year)", _stretch),
    (rf"(?:{_PART}|(?P<which>this(?! may)|next) |(?<=\bin )|(?<=til )|(?<=till )|(?<=through )"
     rf"|(?<=\bby )|(?<=from )|(?<=\bto )(?!march|spring|fall)|(?<=rest of ))"
     rf"(?:{MONTH}|(?:the )?{SEASON})(?!'s)(?: {YEAR})?", _stretch),
)  # fmt: skip
