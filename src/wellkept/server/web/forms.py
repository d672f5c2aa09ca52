"""What every form that changes something goes through.

A form has a random `once`, so that sending it twice does the work once, and a `seen` for each fact
that its page showed. It is carried out only on those facts, and only as they were then.
"""

import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from urllib.parse import urlencode

from starlette.responses import Response

from wellkept import Fact, Item, NotFound, OutOfDate, Receipt, SideEffects, User
from wellkept.server.web.page_request import PageRequest
from wellkept.server.web.rendering import fingerprint

KEPT = timedelta(days=1)  # how long a form counts as sent, and can be undone


class NotAgreed(Exception):
    """Raised inside a write, and so takes it back, if it did more than its button says."""

    def __init__(self, consequences: Sequence[str]) -> None:
        self.consequences = consequences


def require_agreement(visit: PageRequest, consequences: Sequence[str]) -> None:
    if not {*map(fingerprint, consequences)} <= {*visit.ticked("agreed")}:
        raise NotAgreed(consequences)


def perform(
    visit: PageRequest,
    write: Callable[[User], Sequence[Item]],
    done: str | Callable[[Receipt], str],
    then: str | None = None,
) -> Response:
    """Do a form's work, and go to the page that it names, to `then`, or to what was written.

    `done` is the code of the notice there.
    """
    once, fields = visit.typed("once"), visit.form.multi_items()
    token = fingerprint([once or secrets.token_hex(), visit.path, fields])
    seen = visit.ticked("seen") if once else None
    receipt = visit.user.write_once(token, write, keep=KEPT, expect=seen)
    notice = done(receipt) if callable(done) else done
    return _onward(visit, receipt, then, done=notice, undo=token if receipt.undoable else "")


def undo(visit: PageRequest) -> Response:
    visit.user.undo(visit.typed("undo"))
    return visit.go(with_notice(visit.back or visit.url("/facts"), done="undone"))


def out_of_date(visit: PageRequest, error: OutOfDate) -> Response:
    """Say that nothing was done, and show each fact that has changed as it is now."""
    now: dict[int, Fact] = {}
    for id in error.ids:
        with suppress(NotFound):
            versions = visit.user.history(id)
            now |= {fact.id: fact for fact in versions if fact.id == id or fact.status != "past"}
    return visit.show("changed", 409, facts=list(now.values()), typed=visit.typed("text"))


def side_effects(visit: PageRequest, error: SideEffects) -> Response:
    return ask(visit, others=[(visit.user.get(id), until) for id, until in error.ends.items()])


def ask(
    visit: PageRequest,
    others: Sequence[tuple[Item, datetime | None]] = (),
    consequences: Sequence[str] = (),
) -> Response:
    """Say what else a form would change, and offer to send it again with that as seen."""
    fields = [each for each in visit.form.multi_items() if each[0] not in ("token", "once")]
    return visit.show("side_effects", 409, others=others, consequences=consequences, fields=fields)


def _onward(visit: PageRequest, receipt: Receipt, then: str | None, **notice: str) -> Response:
    written = f"/items/{receipt.items[0].id}" if receipt.items else "/facts"
    return visit.go(with_notice(visit.back or visit.url(then or written), **notice))


def with_notice(url: str, **parameters: str) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value})
    return f"{url}{'&' if '?' in url else '?'}{query}"
