"""Every page and form, and what it takes to reach each."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from starlette.responses import Response

from wellkept.server.web import forms
from wellkept.server.web.page_request import PageRequest
from wellkept.server.web.pages import (
    documents,
    editing,
    entrance,
    facts,
    forget,
    log,
    profile,
    review,
    scope,
    search,
    threads,
)


@dataclass(frozen=True, slots=True)
class WebPage:
    """`form` is the template that takes what was typed back, when `answer` refuses it."""

    method: Literal["GET", "POST"]
    path: str
    answer: Callable[[PageRequest], Response]
    needs: Literal["nothing", "read", "write"]
    form: str | None = None


PAGES = (
    WebPage("GET", "/", entrance.start, "read"),
    WebPage("GET", "/users", entrance.users, "read"),
    WebPage("GET", "/profile", profile.overview, "read"),
    WebPage("GET", "/facts", facts.current, "read"),
    WebPage("POST", "/facts", facts.current, "read"),
    WebPage("GET", "/facts/retired", facts.retired, "read"),
    WebPage("GET", "/items/{id}", facts.item, "read"),
    WebPage("GET", "/items/{id}/source", profile.source, "read"),
    WebPage("GET", "/facts/new", editing.blank, "write"),
    WebPage("POST", "/facts/new", editing.add, "write", form="fact_form"),
    WebPage("GET", "/items/{id}/edit", editing.filled, "write"),
    WebPage("POST", "/items/{id}/edit", editing.save, "write", form="fact_form"),
    WebPage("POST", "/items/{id}/pin", editing.pin, "write"),
    WebPage("POST", "/items/{id}/retire", editing.retire, "write"),
    WebPage("POST", "/items/{id}/restore", editing.restore, "write"),
    WebPage("GET", "/items/{id}/forget", forget.preview, "write"),
    WebPage("POST", "/items/{id}/forget", forget.forget, "write"),
    WebPage("GET", "/search", search.hits, "read", form="search"),
    WebPage("POST", "/search", search.hits, "read", form="search"),
    WebPage("GET", "/prompt", search.block, "read", form="prompt"),
    WebPage("POST", "/prompt", search.block, "read", form="prompt"),
    WebPage("GET", "/review", review.queue, "read"),
    WebPage("POST", "/review/{id}", review.decide, "write"),
    WebPage("GET", "/log", log.days, "read"),
    WebPage("POST", "/log", log.add, "write", form="log"),
    WebPage("GET", "/threads", threads.listing, "read"),
    WebPage("GET", "/thread", threads.reading, "read"),
    WebPage("GET", "/thread/delete", threads.preview, "write"),
    WebPage("POST", "/thread/delete", threads.delete, "write"),
    WebPage("GET", "/documents", documents.listing, "read"),
    WebPage("GET", "/data", scope.overview, "read"),
    WebPage("GET", "/export", scope.export, "read"),
    WebPage("GET", "/erase", scope.preview, "write"),
    WebPage("POST", "/erase", scope.erase, "write"),
    WebPage("POST", "/undo", forms.undo, "write"),
)
BY_KEY = (
    WebPage("POST", "/sign-in", entrance.sign_in, "nothing"),
    WebPage("POST", "/sign-out", entrance.sign_out, "nothing"),
)
BY_LINK = (WebPage("GET", "/open", entrance.follow_link, "nothing"),)
