"""Search with its reasons, and the block that a query would put in the prompt.

A query stays out of addresses, which proxies log and browsers keep. It is posted, and then
carried to the results in a cookie, so that Back and Reload still work.
"""

from urllib.parse import quote

from starlette.responses import Response

from wellkept import describe_signal
from wellkept.server.web.page_request import QUERY, PageRequest

COOKIE_CHARS = 3_000  # browsers and proxies stop at about 4,000
KINDS = ["fact", "log"]
HITS, MOST_HITS = 10, 100
LEAST = 0.005  # a smaller share of a score would read as 0.00
BUDGET = 1_500


def hits(visit: PageRequest) -> Response:
    query, kinds, as_of = visit.query, _kinds(visit), visit.given("as_of")
    if carried := _carry(visit, as_of=as_of):
        return carried
    k = min(visit.number("k") or HITS, MOST_HITS)
    user = visit.user
    found = user.recall(query, k=k, kinds=kinds, as_of=as_of or None) if query else []
    shown = [name for hit in found for name, share in hit.signals.items() if abs(share) >= LEAST]
    return visit.show(
        "search",
        hits=found,
        signals={name: describe_signal(name) for name in shown},
        least=LEAST,
        widest=max((sum(max(0, s) for s in hit.signals.values()) for hit in found), default=0),
        more=MOST_HITS if len(found) == k < MOST_HITS else None,
    )


def block(visit: PageRequest) -> Response:
    budget = visit.number("budget")
    if carried := _carry(visit, budget=visit.given("budget")):
        return carried
    budget = BUDGET if budget is None else budget
    context = visit.user.context(visit.query, budget=budget, kinds=_kinds(visit))
    return visit.show("prompt", context=context, budget=budget)


def _kinds(visit: PageRequest) -> list[str]:
    return visit.ticked("kinds") or KINDS


def _carry(visit: PageRequest, **options: str) -> Response | None:
    """Send a posted query on to a page of its own. One too long for that is answered here."""
    packed = quote(visit.query, safe="")
    if visit.request.method != "POST" or visit.scope is None or len(packed) > COOKIE_CHARS:
        return None
    response = visit.go(visit.url(visit.path, last=1, kinds=_kinds(visit), **options))
    visit.keep(response, QUERY, packed)
    return response
