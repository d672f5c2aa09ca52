"""Search with its reasons, and the block that a message would put in the prompt."""

from functools import partial
from typing import Any, get_args

from starlette.responses import Response

from wellkept import User, describe_signal, limits
from wellkept.records import Kind
from wellkept.server.web import reach
from wellkept.server.web.page_request import PageRequest
from wellkept.server.web.rendering import fingerprint

KINDS = list(get_args(Kind))
HITS, MOST_HITS = 10, 100
LEAST = 0.005  # a smaller share of a score would read as 0.00
WINDOW, RECALL = 4_000, 1_000  # tokens


def hits(visit: PageRequest) -> Response:
    options, k = _options(visit), min(visit.number("k") or HITS, MOST_HITS)
    if carried := visit.carry_query(**options, k=visit.number("k")):
        return carried
    user, query = _reader(visit), visit.query
    filters = {"kinds": options["kinds"], "as_of": options["as_of"]}
    found = user.recall(query, k=k, **filters, mark_used=False) if query else []
    shown = [name for hit in found for name, share in hit.signals.items() if abs(share) >= LEAST]
    return visit.show(
        "search",
        options=options,
        shared=reach.shared_scopes(visit),
        hits=found,
        excerpts=user.excerpts([hit.item for hit in found], query) if found else [],
        scopes={hit.id: reach.holder(visit, hit.id, user.included) for hit in found if hit.origin},
        signals={name: describe_signal(name) for name in shown},
        least=LEAST,
        widest=max((sum(max(0, s) for s in hit.signals.values()) for hit in found), default=0),
        more=MOST_HITS if len(found) == k < MOST_HITS else None,
    )


def block(visit: PageRequest) -> Response:
    options = _options(visit)
    recall, window = _tokens(visit, "budget", RECALL), _tokens(visit, "window", WINDOW)
    if carried := visit.carry_query(**options, budget=str(recall), window=str(window)):
        return carried
    shared = reach.shared_scopes(visit)
    show = partial(visit.show, "prompt", shared=shared, recall=recall, window=window)
    if visit.lost_query:
        return show()
    filters = {"kinds": options["kinds"], "as_of": options["as_of"]}
    preview = partial(_reader(visit).preview, visit.query, recall=recall, **filters)
    context, roomy = preview(budget=window), preview(budget=limits.BUDGET_TOKENS)
    return show(context=context, is_capped=context.text != roomy.text)


def _options(visit: PageRequest) -> dict[str, Any]:
    """What Search and Prompt both ask for. It lives in the address, so each tab has its own."""
    kinds, as_of = visit.ticked("kinds") or KINDS, visit.given("as_of") or None
    return {"kinds": kinds, "as_of": as_of, "with": visit.ticked("with")}


def _reader(visit: PageRequest) -> User:
    ticked = visit.ticked("with")
    offered = reach.shared_scopes(visit) if ticked else []
    return visit.user.including(*(visit.open(s) for s in offered if fingerprint(s) in ticked))


def _tokens(visit: PageRequest, name: str, default: int) -> int:
    return default if (given := visit.number(name)) is None else given
