"""Lets web pages at named origins call the API."""

import re
from collections.abc import Iterable

from starlette.applications import Starlette
from starlette.middleware.cors import CORSMiddleware

from wellkept import InvalidInput

_ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://(?:[a-z0-9._-]+|\[[0-9a-f:]+\])(?::[0-9]{1,5})?")


def allow(app: Starlette, origins: Iterable[str]) -> None:
    """Add CORS if any origin is named. It allows no cookies, so the web page stays closed."""
    if named := [_checked(each) for each in ([origins] if isinstance(origins, str) else origins)]:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=named,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["Idempotent-Replayed", "Retry-After", "X-Request-ID"],
        )


def _checked(origin: str) -> str:
    """An origin as browsers send it."""
    written = origin.strip().lower().removesuffix("/")
    if not _ORIGIN.fullmatch(written):
        raise InvalidInput(
            f"{origin[:100]!r} is not an origin. Name each one in full, with no path or *, "
            "as in https://app.example.com."
        )
    return written.removesuffix(":443" if written.startswith("https:") else ":80")
