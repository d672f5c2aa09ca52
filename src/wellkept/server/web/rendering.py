"""The templates, and how values read in them. Whatever goes into a template is escaped."""

import hashlib
import json
import re
import secrets
from datetime import datetime, timedelta, tzinfo
from difflib import SequenceMatcher

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context

from wellkept import as_dict

AROUND_CHARS = 100
_SENTENCE_END = re.compile(r"(?<=[.!?…;:]\s)|(?<=[。！？\n])")


@pass_context
def local(context: Context, moment: datetime) -> datetime:
    return moment.astimezone(context["visit"].memory.timezone)


@pass_context
def day(context: Context, moment: datetime) -> str:
    return date_in(context["visit"].memory.timezone, moment)


def date_in(zone: tzinfo, moment: datetime) -> str:
    there = moment.astimezone(zone)
    return f"{there.day} {there:%b %Y}"


@pass_context
def clock(context: Context, moment: datetime) -> str:
    return f"{local(context, moment):%H:%M}"


def count(number: int, one: str, many: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def span(time: timedelta) -> str:
    """A length of time, rounded to the largest unit of which it holds about two or more."""
    for unit in ("day", "hour", "minute"):
        if (units := time / timedelta(**{f"{unit}s": 1})) > 1.9:
            return count(round(units), unit)
    return "under 2 minutes"


def excerpt(text: str, most: int = 400) -> str:
    return text if len(text) <= most else text[:most].rstrip() + "…"


def struck(before: str, after: str | None) -> list[tuple[str, bool]]:
    """A text in pieces, each with whether it is missing from what is left.

    Of a long piece that stays, only the words next to what goes are given.
    """
    pieces, left = _SENTENCE_END.split(before), _SENTENCE_END.split(after or "")
    matcher = SequenceMatcher(None, [*map(str.strip, pieces)], [*map(str.strip, left)])
    runs = []
    for tag, a, b, _, _ in matcher.get_opcodes():
        if piece := "".join(pieces[a:b]):
            if tag == "equal" and len(piece) > 3 * AROUND_CHARS:
                piece = _ends(piece, first=a > 0 or b == len(pieces), last=b < len(pieces))
            runs.append((piece, tag != "equal"))
    return runs


def _ends(text: str, *, first: bool, last: bool) -> str:
    """A text's first words, its last or both, with an ellipsis for the rest."""
    opening = text[:AROUND_CHARS].rsplit(" ", 1)[0] + " " if first else ""
    closing = " " + text[-AROUND_CHARS:].split(" ", 1)[-1] if last else ""
    return f"{opening}…{closing}"


def unlisted(line: str) -> str:
    """A line without the bullet that it had in a list."""
    return re.sub(r"\A[-*•] +", "", line)


def pretty(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2, default=as_dict)


def fingerprint(value: object) -> str:
    """Stands for a value in an address or a form, without spelling it out."""
    return hashlib.sha256(pretty(value).encode()).hexdigest()[:16]


TEMPLATES = Environment(
    loader=PackageLoader("wellkept.server.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters |= {
    function.__name__: function
    for function in (local, day, clock, count, span, excerpt, struck, unlisted, pretty, fingerprint)
}
TEMPLATES.globals["random_token"] = secrets.token_urlsafe
