"""Search with its reasons, and the block that a query would put in the prompt.

A query stays out of addresses, which proxies log and browsers keep. It is posted, and then
carried to the results in a cookie, so that Back and Reload still work.
"""

from base64 import b64decode, b64encode

from starlette.responses import Response

from wellkept import InvalidInput
from wellkept.server.web.visit import Visit

QUERY = "wellkept_query"
COOKIE_CHARS = 3_000  # browsers and proxies stop at about 4,000
KINDS = ["fact", "log"]
HITS, MOST_HITS = 10, 100
BUDGET = 1_500


def hits(visit: Visit) -> Response:
    query, kinds, as_of = _query(visit), _kinds(visit), visit.given("as_of")
    if carried := _carry(visit, query, as_of=as_of):
        return carried
    k = min(visit.number("k") or HITS, MOST_HITS)
    user = visit.user
    found = user.recall(query, k=k, kinds=kinds, as_of=as_of or None) if query else []
    signals = dict.fromkeys(name for hit in found for name in hit.signals)
    return visit.show(
        "search",
        query=query,
        hits=found,
        signals=list(signals),
        widest=max((sum(max(0, s) for s in hit.signals.values()) for hit in found), default=0),
        more=MOST_HITS if len(found) == k < MOST_HITS else None,
    )


def block(visit: Visit) -> Response:
    query, budget = _query(visit), visit.number("budget")
    if carried := _carry(visit, query, budget=visit.given("budget")):
        return carried
    budget = BUDGET if budget is None else budget
    context = visit.user.context(query, budget=budget, kinds=_kinds(visit))
    return visit.show("prompt", query=query, context=context, budget=budget)


def _query(visit: Visit) -> str:
    if not visit.asked("last"):
        return visit.typed("query").strip()
    try:
        return b64decode(visit.request.cookies.get(QUERY, "")).decode()
    except ValueError:
        raise InvalidInput("The last query could not be read. Type it again.") from None


def _kinds(visit: Visit) -> list[str]:
    return visit.ticked("kinds") or KINDS


def _carry(visit: Visit, query: str, **options: str) -> Response | None:
    """Send a posted query on to a page of its own. One too long for that is answered here."""
    packed = b64encode(query.encode()).decode()
    if visit.request.method != "POST" or visit.scope is None or len(packed) > COOKIE_CHARS:
        return None
    response = visit.go(visit.url(visit.path, last=1, kinds=_kinds(visit), **options))
    visit.keep(response, QUERY, packed)
    return response
