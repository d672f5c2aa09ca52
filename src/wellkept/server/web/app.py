"""Puts the pages behind their checks: sign-in, where a form came from, and the right to write."""

import logging
import secrets
from collections.abc import Sequence
from functools import partial
from urllib.parse import urlencode

from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Send
from starlette.types import Scope as Connection

from wellkept import (
    Memory,
    ModelError,
    OutOfDate,
    Scope,
    SecretRefused,
    SideEffects,
    StorageError,
    StoreUnavailable,
)
from wellkept.server.errors import STATUSES, Refusal, model_failure
from wellkept.server.lanes import READS, WRITES
from wellkept.server.logs import trace
from wellkept.server.rates import RateLimit
from wellkept.server.web import forms, wording
from wellkept.server.web.access import Auth, KeyAuth, LinkAuth, from_another_site, same
from wellkept.server.web.page_request import PageRequest
from wellkept.server.web.routes import BY_KEY, BY_LINK, PAGES, WebPage

logger = logging.getLogger(__name__)

STATIC = ("wellkept.server.web", "static")
FORM_BYTES = 1_500_000  # the longest fact, with every character sent as twelve bytes
FORM_FIELDS = 2_000  # Forget has a tick box for each trace
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def create_web(memory: Memory, rate: RateLimit | None = None) -> Starlette:
    """The page for a server to mount. Visitors sign in with one of the store's API keys."""
    return _site(memory, KeyAuth(memory), (*BY_KEY, *PAGES), rate)


def create_local_web(
    memory: Memory,
    scope: Scope | None = None,
    *,
    project: str | None = None,
    environment: str | None = None,
) -> tuple[Starlette, str]:
    """The page for one person at this machine, and the path of the link that opens it once.

    The link leads to `scope`, or else to the list of users, of one project or environment if given.
    """
    auth = LinkAuth()
    # Cookies ignore ports. A path that nobody can guess keeps ours from other local servers.
    root = f"/{secrets.token_hex(6)}"
    elsewhere = PlainTextResponse("Open the link that `wellkept ui` printed.", 404, HEADERS)
    app = Starlette(
        routes=[Mount(root, _site(memory, auth, (*BY_LINK, *PAGES))), Mount("", elsewhere)],
        # A site whose name has been pointed at this machine still sends that name as its Host.
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])],
    )
    names = {"token": auth.token, "project": project, "environment": environment}
    if scope:
        names |= {"shared": scope.shared} if scope.shared else {"user": scope.user}
        names |= {"project": scope.project, "environment": scope.environment}
    query = urlencode({name: value for name, value in names.items() if value})
    return app, f"{root}/open?{query}"


def _site(
    memory: Memory, auth: Auth, pages: Sequence[WebPage], rate: RateLimit | None = None
) -> Starlette:
    addresses = {page.path for page in pages if page.method == "GET"}

    def route(page: WebPage) -> Route:
        async def endpoint(request: Request) -> Response:
            form = await request.form(max_files=0, max_fields=FORM_FIELDS, max_part_size=FORM_BYTES)
            lane = WRITES if page.needs == "write" and page.method == "POST" else READS
            asked = PageRequest(memory, auth, request, form, has_address=page.path in addresses)
            return await lane.run(partial(_answer, page, asked, rate))

        return Route(page.path, endpoint, methods=[page.method], max_body_size=FORM_BYTES)

    def no_such_page(request: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        reason = "There is no page at this address." if error.status_code == 404 else error.detail
        return PageRequest(memory, auth, request).show("problem", error.status_code, error=reason)

    site = Starlette(
        routes=[*map(route, pages), Mount("/static", StaticFiles(packages=[STATIC]))],
        middleware=[Middleware(_with_headers)],
        exception_handlers={HTTPException: no_such_page},
    )
    site.router.redirect_slashes = False  # as for the API
    return site


def _with_headers(app: ASGIApp) -> ASGIApp:
    async def respond(connection: Connection, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        await app(connection, receive, send_with_headers)

    return respond


def _answer(page: WebPage, visit: PageRequest, rate: RateLimit | None) -> Response:
    if page.method == "POST" and from_another_site(visit.request.headers):
        return _refuse(visit, "This form came from another site, so nothing was done.")
    try:
        response = _turn_away(page, visit, rate) or page.answer(visit)
        if rate and response.status_code == 401 and (visit.secret or visit.typed("key")):
            rate.note_failure(visit.request.scope)
        return response
    except OutOfDate as error:
        return forms.out_of_date(visit, error)
    except forms.NotAgreed as error:
        return forms.ask(visit, consequences=error.consequences)
    except SideEffects as error:
        return forms.side_effects(visit, error)
    except Exception as error:
        status, reason = _explain(error, visit)
        if page.form and visit.scope and status != 404:
            is_secret = isinstance(error, SecretRefused)
            return visit.show(page.form, status, error=reason, is_secret=is_secret)
        return visit.show("problem", status, error=reason, typed=visit.typed("text"))


def _explain(error: Exception, visit: PageRequest) -> tuple[int, Exception | str]:
    if isinstance(error, ModelError):
        refusal = model_failure(error)
        return refusal.status, error if visit.local else refusal.problem.detail
    if isinstance(error, Refusal):
        return error.status, error.problem.detail
    for kind, (status, _) in STATUSES.items():
        if isinstance(error, kind):
            return status, wording.readable(error, visit)
    logger.error("A page failed.\n%s", trace(error))
    # A store's errors name its file or host, which is only its owner's business.
    shown = error if visit.local and isinstance(error, StorageError) else None
    if isinstance(error, StoreUnavailable):
        return 503, shown or "The store is not available. Try again in a moment."
    return 500, shown or "The server failed. Its log says where."


def _turn_away(page: WebPage, visit: PageRequest, rate: RateLimit | None) -> Response | None:
    if page.needs == "nothing":
        return None
    visit.grant = visit.auth.grant(visit.secret)
    if visit.grant is None:
        return visit.show("sign_in", 401, typed=visit.typed("text"))
    if rate and (key := visit.grant.key):
        visit.request.state.key = key  # for the access log
        rate.take(key, visit.asked("user"))
    if page.method == "POST" and not same(visit.typed("token"), visit.token):
        reason = "This form is from an earlier sign-in. Open its page again."
        return _refuse(visit, reason, typed=visit.typed("text"))
    if page.needs == "write" and not visit.writable:
        return _refuse(visit, "Your key is read-only here, so it cannot change anything.")
    return None


def _refuse(visit: PageRequest, reason: str, typed: str = "") -> Response:
    return visit.show("problem", 403, error=reason, typed=typed)
