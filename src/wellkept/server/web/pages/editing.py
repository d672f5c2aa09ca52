"""Adding, correcting, replacing, pinning, retiring and restoring facts."""

import re
from datetime import datetime
from typing import Any

from starlette.responses import Response

from wellkept import Fact, InvalidInput, NotFound, OutOfDate, Receipt, User
from wellkept.server.web import forms
from wellkept.server.web.page_request import PageRequest
from wellkept.server.web.rendering import fingerprint

FIELDS = ("text", "section", "key", "tags", "importance", "pinned")
SOURCE = "web"


def blank(visit: PageRequest) -> Response:
    return _form(visit, {})


def filled(visit: PageRequest) -> Response:
    return _form(visit, _opened(fact_of(visit.user, visit.id)))


def add(visit: PageRequest) -> Response:
    arguments = _arguments(visit)
    arguments.update(source=SOURCE, allow_secrets=_allowed(visit))
    if not visit.typed("importance"):  # a fact that is said again keeps its own
        del arguments["importance"]
    return forms.perform(visit, lambda user: [user.remember(**arguments)], "saved")


def save(visit: PageRequest) -> Response:
    """Only the fields that were edited count. So what another tab did to the rest stays, and a
    value that a form cannot hold as it is, such as a tag with a comma, is not spoilt."""
    fact, arguments = fact_of(visit.user, visit.id), _arguments(visit)
    edited = [
        name for name in FIELDS if fingerprint(visit.typed(name)) != visit.typed(f"was_{name}")
    ]
    edits = {name: arguments[name] for name in edited}

    def correct(user: User) -> list[Fact]:
        return [user.update(fact.id, **edits, allow_secrets=_allowed(visit))]

    def replace(user: User) -> list[Fact]:
        successor = user.remember(
            **{name: getattr(fact, name) for name in FIELDS} | edits,
            metadata=fact.metadata,
            source=SOURCE,
            replaces=fact.id,
            until=_end_date(user, fact),
            allow_secrets=_allowed(visit),
        )
        if successor.id == fact.id:  # the same words, with other spacing or capitals
            return correct(user)
        # A replacement inherits these when they are left out, but here they were taken off.
        cleared = {n: edits[n] for n in ("key", "section", "pinned") if not edits.get(n, True)}
        return [user.update(successor.id, **cleared) if cleared else successor]

    def outcome(receipt: Receipt) -> str:
        return "saved" if fact.id in receipt.ids else "replaced"

    try:
        if visit.typed("how") == "replace" and "text" in edits:
            return forms.perform(visit, replace, outcome)
        return forms.perform(visit, correct, "saved")
    except OutOfDate as error:
        fact = fact_of(visit.user, visit.id)
        if error.ids != (fact.id,) or (fact.status == "past") != bool(visit.typed("ended")):
            raise  # the edit was meant for a fact that held, and must not rewrite history
    values = _opened(fact) | {name: visit.typed(name) for name in (*edited, "how")}
    problem = "This fact has changed since you opened it, so nothing was saved. Look it over again."
    return visit.show("fact_form", 409, values=values, error=problem, changed=fact)


def pin(visit: PageRequest) -> Response:
    pinned = bool(visit.typed("pinned"))
    done = "pinned" if pinned else "unpinned"
    return forms.perform(visit, lambda user: [user.update(visit.id, pinned=pinned)], done)


def retire(visit: PageRequest) -> Response:
    return forms.perform(visit, lambda user: [user.retire(visit.id)], "retired")


def restore(visit: PageRequest) -> Response:
    return forms.perform(visit, lambda user: [user.restore(visit.id)], "restored")


def fact_of(user: User, id: int) -> Fact:
    if not isinstance(found := user.get(id), Fact):
        raise NotFound("That is not a fact, and only facts can be edited.")
    return found


def _end_date(user: User, fact: Fact) -> datetime | None:
    """The end that lies ahead of a fact, unless that is just when its next version begins."""
    starts = {version.at for version in user.history(fact.id)}
    return None if fact.status == "past" or fact.until in starts else fact.until


def _form(visit: PageRequest, values: dict[str, str]) -> Response:
    return visit.show("fact_form", values=values, sections=visit.user.sections())


def _opened(fact: Fact) -> dict[str, str]:
    """The fields of a form that has just been opened on a fact."""
    shown = _as_typed(fact)
    was = {f"was_{name}": fingerprint(value) for name, value in shown.items()}
    return shown | was | {"seen": fact.fingerprint, "ended": "yes" * (fact.status == "past")}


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
