"""Search with its reasons, and the block that a message would put in the prompt."""

from typing import get_args

from starlette.responses import Response

from wellkept import describe_signal
from wellkept.records import Kind
from wellkept.server.web.page_request import PageRequest

KINDS = list(get_args(Kind))
TICKS = "wellkept_kinds"  # a cookie: the kinds that were last searched
HITS, MOST_HITS = 10, 100
LEAST = 0.005  # a smaller share of a score would read as 0.00
BUDGET = 1_000


def hits(visit: PageRequest) -> Response:
    kinds, as_of = _kinds(visit), visit.given("as_of")
    k = min(visit.number("k") or HITS, MOST_HITS)
    response = visit.carry_query(kinds=kinds, as_of=as_of, k=visit.number("k"))
    response = response or _hits(visit, k, kinds, as_of or None)
    if visit.request.method == "POST":
        visit.keep(response, TICKS, "|".join(kind for kind in KINDS if kind in kinds))
    return response


def _kinds(visit: PageRequest) -> list[str]:
    """The kinds that are ticked, or else those of this browser's last search, or else all."""
    last = visit.request.cookies.get(TICKS, "").split("|")
    return visit.ticked("kinds") or [kind for kind in KINDS if kind in last] or KINDS


def _hits(visit: PageRequest, k: int, kinds: list[str], as_of: str | None) -> Response:
    user, query = visit.user, visit.query
    found = user.recall(query, k=k, kinds=kinds, as_of=as_of, mark_used=False) if query else []
    shown = [name for hit in found for name, share in hit.signals.items() if abs(share) >= LEAST]
    return visit.show(
        "search",
        kinds=kinds,
        hits=found,
        signals={name: describe_signal(name) for name in shown},
        least=LEAST,
        widest=max((sum(max(0, s) for s in hit.signals.values()) for hit in found), default=0),
        more=MOST_HITS if len(found) == k < MOST_HITS else None,
    )


def block(visit: PageRequest) -> Response:
    kinds, as_of = visit.ticked("kinds") or KINDS, visit.given("as_of")
    budget = visit.number("budget")
    if carried := visit.carry_query(kinds=kinds, as_of=as_of, budget=visit.given("budget")):
        return carried
    budget = BUDGET if budget is None else budget
    context = visit.user.preview(visit.query, recall=budget, kinds=kinds, as_of=as_of or None)
    return visit.show("prompt", context=context, budget=budget)
