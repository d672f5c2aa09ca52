"""One request, as a page sees it: who asks, about whose memory, and the ways to answer."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import quote, urlencode

from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from wellkept import InvalidInput, Memory, NotFound, Scope, User
from wellkept.records import SHARED_MARK
from wellkept.server.web import queries
from wellkept.server.web.access import Auth, Grant, LinkAuth, form_token
from wellkept.server.web.rendering import TEMPLATES

SESSION = "wellkept_session"  # a cookie
PAGE_SIZE = 50
LEAD_IN = 10  # rows before the one that an address points at


@dataclass
class PageRequest:
    memory: Memory
    auth: Auth
    request: Request
    form: FormData = field(default_factory=FormData)
    grant: Grant | None = None
    has_address: bool = True  # whether there is a page to GET at this path

    @property
    def secret(self) -> str:
        return self.request.cookies.get(SESSION, "")

    @property
    def token(self) -> str:
        return form_token(self.secret)

    @property
    def local(self) -> bool:
        return isinstance(self.auth, LinkAuth)

    @property
    def writable(self) -> bool:
        return self.grant is not None and self.grant.may_change(self.scope)

    @cached_property
    def scope(self) -> Scope | None:
        """The scope that the address names, if the visitor may open it."""
        if self.grant is None:
            return None
        shared = self.asked("shared")
        scope = Scope(
            SHARED_MARK + shared if shared else self.asked("user") or self.grant.user or "",
            self.asked("project") or self.grant.home,
            self.asked("environment") or self.grant.environment or "default",
        )
        return scope if scope.user and self.grant.covers(scope) else None

    @cached_property
    def user(self) -> User:
        """The memory that the page is about."""
        if self.scope is None:
            raise NotFound("This address names no user that you can open.")
        return self.open(self.scope)

    def open(self, scope: Scope) -> User:
        assert self.grant is not None and self.grant.covers(scope)
        if scope.shared:
            return self.memory.shared(scope.shared, scope.project, scope.environment)
        return self.memory.user(scope.user, scope.project, scope.environment)

    def asked(self, name: str) -> str:
        """A parameter of the address."""
        return self.request.query_params.get(name, "")

    def typed(self, name: str) -> str:
        """A field of the form. Browsers send every line end as CRLF."""
        return str(self.form.get(name, "")).replace("\r\n", "\n")

    def given(self, name: str) -> str:
        return self.typed(name) or self.asked(name)

    def ticked(self, name: str) -> list[str]:
        """All the values of a group of checkboxes, from the form or the address."""
        return [*map(str, self.form.getlist(name))] or self.request.query_params.getlist(name)

    def number(self, name: str) -> int | None:
        """A whole number from the path, the form or the address."""
        written = self.request.path_params.get(name) or self.given(name)
        if written and not (written.isdecimal() and len(written) < 19):
            raise InvalidInput(f"“{written[:20]}” is not a whole number.")
        return int(written) if written else None

    def numbers(self, name: str) -> list[int]:
        written = self.ticked(name)
        if not all(each.isdecimal() and len(each) < 19 for each in written):
            raise InvalidInput("This address is damaged. Open the page again.")
        return [int(each) for each in written]

    @property
    def id(self) -> int:
        return self.number("id") or 0

    @property
    def query(self) -> str:
        """What to search for: just posted, or named by a ticket in the address."""
        return self.typed("query").strip() or queries.kept(self.request).get(self.asked("q"), "")

    @property
    def lost_query(self) -> bool:
        """Whether the address names a query that the browser no longer has."""
        return bool(self.asked("q")) and self.asked("q") not in queries.kept(self.request)

    @property
    def page(self) -> int:
        return self.number("page") or 1

    @property
    def skip(self) -> int:
        """How many rows the pages before this one hold."""
        return (self.page - 1) * PAGE_SIZE

    @property
    def root(self) -> str:
        """The path at which the page is mounted."""
        return quote(self.request.scope.get("root_path", ""))

    @property
    def path(self) -> str:
        return quote(self.request.scope["path"]).removeprefix(self.root)

    def naming(self, scope: Scope | None) -> dict[str, str]:
        """The parameters that name a scope, without those that go without saying."""
        if scope is None or self.grant is None:
            return {}
        names = {"shared": scope.shared} if scope.shared else {"user": scope.user}
        if scope.project != self.grant.home:
            names["project"] = scope.project
        if scope.environment != (self.grant.environment or "default"):
            names["environment"] = scope.environment
        return names

    def url(self, path: str, scope: Scope | None = None, /, **parameters: object) -> str:
        """An address in this scope, or in another. Empty parameters are left out."""
        given = {**self.naming(scope or self.scope), **parameters}
        query = urlencode({name: value for name, value in given.items() if value}, doseq=True)
        return f"{self.root}{path}?{query}".removesuffix("?")

    def here(self, **changes: object) -> str:
        """This page's address with some parameters changed, and without its notice."""
        asked = self.request.query_params
        kept = {name: asked.getlist(name) for name in asked if name not in ("done", "undo")}
        return self.url(self.path, **kept | changes)

    def show(self, template: str, /, status: int = 200, **values: Any) -> Response:
        page = TEMPLATES.get_template(f"{template}.html").render(
            visit=self, status=status, **values
        )
        return HTMLResponse(page, status)

    def go(self, url: str) -> Response:
        return RedirectResponse(url, 303)

    @property
    def back(self) -> str | None:
        """The page that the form names to return to, as long as it is one of ours."""
        back = self.given("back")
        return back if back.startswith(f"{self.root}/") and _plain(back) else None

    @property
    def address(self) -> str:
        """Where Back and Reload lead from the answer to a form, which must not be sent again."""
        if not self.has_address:
            return self.back or self.url("/")
        return self.here(q=queries.TOO_LONG) if self.typed("query") else self.here()

    def carry_query(self, **options: object) -> Response | None:
        """Send a posted query on to a page of its own. None means that it is to be shown here."""
        posted = self.request.method == "POST" and self.scope is not None
        if not (filed := posted and queries.filed(self.request, self.query)):
            return None
        ticket, cookie = filed
        response = self.go(self.url(self.path, q=ticket, **options))
        self.keep(response, queries.COOKIE, cookie)
        return response

    def without_queries(self, response: Response) -> Response:
        """Have the browser drop its recent queries, so that Back cannot show them."""
        self.keep(response, queries.COOKIE, None)
        return response

    def keep(self, response: Response, name: str, value: str | None) -> None:
        """Set a cookie until the browser closes, or with None remove it."""
        # Behind a proxy that ends TLS, only the browser's Origin may show that it is in use.
        origin = self.request.headers.get("origin", "")
        response.set_cookie(
            name,
            value or "",
            max_age=0 if value is None else None,
            path=self.root or "/",
            secure=self.request.scope["scheme"] == "https" or origin.startswith("https:"),
            httponly=True,
            samesite="lax",
        )


def _plain(path: str) -> bool:
    """A browser reads `//host` as another site, and does so through backslashes and tabs too."""
    return path.isprintable() and not path.startswith(("//", "/\\"))
