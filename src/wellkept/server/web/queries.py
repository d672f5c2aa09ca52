"""Keeps what was searched for out of addresses, which proxies log and browsers keep.

A query is posted, and filed in a cookie under a random ticket. The address of its results holds
only the ticket, so Back and Reload work, and each tab has its own search.
"""

import secrets
from urllib.parse import quote, unquote

from starlette.requests import Request

COOKIE = "wellkept_queries"
COOKIE_CHARS = 3_000  # browsers and proxies stop at about 4,000
TOO_LONG = "long"  # in place of a ticket, for a query that no cookie can hold


def kept(request: Request) -> dict[str, str]:
    """The browser's recent queries by ticket, the newest first."""
    entries = (each.partition(":") for each in request.cookies.get(COOKIE, "").split("|"))
    return {ticket: unquote(query) for ticket, _, query in entries if ticket}


def filed(request: Request, query: str) -> tuple[str, str] | None:
    """A ticket for a query, and a cookie that holds it and as many earlier ones as fit.

    Gives None if the query is too long for a cookie.
    """
    earlier = kept(request)
    ticket = next((key for key in earlier if earlier[key] == query), secrets.token_hex(4))
    newest_first = {ticket: query} | earlier
    entries = [f"{key}:{quote(words, safe='')}" for key, words in newest_first.items()]
    while len(cookie := "|".join(entries)) > COOKIE_CHARS:
        entries.pop()
    return (ticket, cookie) if entries else None
