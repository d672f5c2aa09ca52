"""The templates, and how values read in them. Whatever goes into a template is escaped."""

import hashlib
import json
from datetime import datetime, timedelta

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context

from wellkept import SecretRefused, as_dict


@pass_context
def local(context: Context, moment: datetime) -> datetime:
    return moment.astimezone(context["visit"].memory.timezone)


@pass_context
def day(context: Context, moment: datetime) -> str:
    there = local(context, moment)
    return f"{there.day} {there:%b %Y}"


@pass_context
def clock(context: Context, moment: datetime) -> str:
    return f"{local(context, moment):%H:%M}"


def count(number: int, one: str, many: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def span(time: timedelta) -> str:
    """A length of time, in the largest unit that it fills."""
    for unit in ("day", "hour", "minute"):
        if whole := time // timedelta(**{f"{unit}s": 1}):
            return count(whole, unit)
    return "under a minute"


def excerpt(text: str, most: int = 400) -> str:
    return text if len(text) <= most else text[:most].rstrip() + "…"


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
    for function in (local, day, clock, count, span, excerpt, pretty, fingerprint)
}
TEMPLATES.tests["secret_refused"] = lambda error: isinstance(error, SecretRefused)
