"""Adding, correcting, replacing, pinning, retiring and restoring facts."""

import re
from datetime import datetime
from typing import Any

from starlette.responses import Response

from wellkept import Fact, InvalidInput, NotFound
from wellkept.server.web.page_request import PageRequest
from wellkept.server.web.rendering import fingerprint

FIELDS = ("text", "section", "key", "tags", "importance", "pinned")
SOURCE = "web"


def blank(visit: PageRequest) -> Response:
    return _form(visit, {})


def filled(visit: PageRequest) -> Response:
    fact = _fact(visit)
    ended = "yes" if fact.status == "past" else ""
    return _form(visit, _as_typed(fact) | {"seen": fingerprint(fact), "ended": ended})


def add(visit: PageRequest) -> Response:
    arguments = _arguments(visit)
    if not visit.typed("importance"):  # a fact that is said again keeps its own
        del arguments["importance"]
    return _show(
        visit, visit.user.remember(**arguments, source=SOURCE, allow_secrets=_allowed(visit))
    )


def save(visit: PageRequest) -> Response:
    fact, arguments = _fact(visit), _arguments(visit)
    if visit.typed("seen") != fingerprint(fact):
        values = {**visit.form, "seen": fingerprint(fact)}
        error = "This fact has changed since you opened it. Save again to write over that change."
        return visit.show("fact_form", 409, values=values, error=error, changed=fact)

    # A form cannot hold every value as it is, such as a tag with a comma, so only edits count.
    before = _as_typed(fact)
    edits = {name: arguments[name] for name in FIELDS if visit.typed(name) != before[name]}
    if visit.typed("how") != "replace":
        return _show(visit, visit.user.update(fact.id, **edits, allow_secrets=_allowed(visit)))
    if "text" not in edits:
        raise InvalidInput("A new version needs new text. To change the rest, save a correction.")
    successor = visit.user.remember(
        **{name: getattr(fact, name) for name in FIELDS} | edits,
        metadata=fact.metadata,
        source=SOURCE,
        replaces=fact.id,
        until=_end_date(visit, fact),
        allow_secrets=_allowed(visit),
    )
    # A replacement inherits these when they are left out, but here they were taken off.
    cleared = {name: edits[name] for name in ("key", "section", "pinned") if not edits.get(name, 1)}
    if cleared:
        visit.user.update(successor.id, **cleared)
    return _show(visit, successor, "replaced")


def pin(visit: PageRequest) -> Response:
    fact = visit.user.update(visit.id, pinned=bool(visit.typed("pinned")))
    return visit.go_back(visit.url(f"/items/{fact.id}"))


def retire(visit: PageRequest) -> Response:
    fact = visit.user.retire(visit.id)
    return visit.go_back(visit.url(f"/items/{fact.id}", done="retired", about=fact.id))


def restore(visit: PageRequest) -> Response:
    fact = visit.user.restore(visit.id)
    return visit.go_back(visit.url(f"/items/{fact.id}", done="restored"))


def _fact(visit: PageRequest) -> Fact:
    found = visit.user.get(visit.id)
    if not isinstance(found, Fact):
        raise NotFound(f"{found.id} is not a fact, and only facts can be edited.")
    return found


def _end_date(visit: PageRequest, fact: Fact) -> datetime | None:
    """The end that lies ahead of a fact, unless that is just when its next version begins."""
    starts = {version.at for version in visit.user.history(fact.id)}
    return None if fact.status == "past" or fact.until in starts else fact.until


def _form(visit: PageRequest, values: dict[str, str]) -> Response:
    return visit.show("fact_form", values=values, sections=visit.user.sections())


def _show(visit: PageRequest, fact: Fact, done: str = "saved") -> Response:
    return visit.go(visit.url(f"/items/{fact.id}", done=done))


def _as_typed(fact: Fact) -> dict[str, str]:
    """What the form sends back if nobody touches it."""
    one_line = {"section": fact.section or "", "key": fact.key or "", "tags": ", ".join(fact.tags)}
    return {
        "text": re.sub("\r\n?", "\n", fact.text),
        **{name: re.sub("[\r\n]", "", value) for name, value in one_line.items()},
        "importance": f"{fact.importance:g}",
        "pinned": "yes" if fact.pinned else "",
    }


def _arguments(visit: PageRequest) -> dict[str, Any]:
    try:
        importance = float(visit.typed("importance") or 0.5)
    except ValueError:
        raise InvalidInput("Importance must be a number from 0 to 1.") from None
    return {
        "text": visit.typed("text").strip(),
        "section": visit.typed("section").strip() or None,
        "key": visit.typed("key").strip() or None,
        "tags": [tag.strip() for tag in visit.typed("tags").split(",") if tag.strip()],
        "importance": importance,
        "pinned": bool(visit.typed("pinned")),
    }


def _allowed(visit: PageRequest) -> bool:
    return bool(visit.typed("allow_secrets"))
