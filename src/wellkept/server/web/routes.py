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
    review,
    scope,
    search,
    threads,
)


@dataclass(frozen=True, slots=True)
class Page:
    """`form` is the template that takes what was typed back, when `answer` refuses it."""

    method: Literal["GET", "POST"]
    path: str
    answer: Callable[[PageRequest], Response]
    needs: Literal["nothing", "read", "write"]
    form: str | None = None


PAGES = (
    Page("GET", "/", entrance.start, "read"),
    Page("GET", "/users", entrance.users, "read"),
    Page("GET", "/facts", facts.current, "read"),
    Page("POST", "/facts", facts.current, "read"),
    Page("GET", "/facts/retired", facts.retired, "read"),
    Page("GET", "/items/{id}", facts.item, "read"),
    Page("GET", "/facts/new", editing.blank, "write"),
    Page("POST", "/facts/new", editing.add, "write", form="fact_form"),
    Page("GET", "/items/{id}/edit", editing.filled, "write"),
    Page("POST", "/items/{id}/edit", editing.save, "write", form="fact_form"),
    Page("POST", "/items/{id}/pin", editing.pin, "write"),
    Page("POST", "/items/{id}/retire", editing.retire, "write"),
    Page("POST", "/items/{id}/restore", editing.restore, "write"),
    Page("GET", "/items/{id}/forget", forget.preview, "write"),
    Page("POST", "/items/{id}/forget", forget.forget, "write"),
    Page("GET", "/search", search.hits, "read", form="search"),
    Page("POST", "/search", search.hits, "read", form="search"),
    Page("GET", "/prompt", search.block, "read", form="prompt"),
    Page("POST", "/prompt", search.block, "read", form="prompt"),
    Page("GET", "/review", review.queue, "read"),
    Page("POST", "/review/{id}", review.decide, "write"),
    Page("GET", "/log", log.days, "read"),
    Page("POST", "/log", log.add, "write", form="log"),
    Page("GET", "/threads", threads.listing, "read"),
    Page("GET", "/thread", threads.reading, "read"),
    Page("GET", "/thread/delete", threads.preview, "write"),
    Page("POST", "/thread/delete", threads.delete, "write"),
    Page("GET", "/documents", documents.listing, "read"),
    Page("GET", "/data", scope.overview, "read"),
    Page("GET", "/export", scope.export, "read"),
    Page("GET", "/erase", scope.preview, "write"),
    Page("POST", "/erase", scope.erase, "write"),
    Page("POST", "/undo", forms.undo, "write"),
)
BY_KEY = (
    Page("POST", "/sign-in", entrance.sign_in, "nothing"),
    Page("POST", "/sign-out", entrance.sign_out, "nothing"),
)
BY_LINK = (Page("GET", "/open", entrance.follow_link, "nothing"),)
