"""The library's errors in the page's words. They are written for programs, which know ids."""

import re
from contextlib import suppress

from wellkept import WellkeptError
from wellkept.server.web.page_request import PageRequest
from wellkept.server.web.rendering import excerpt

MISSING = "This is not here. It may have been forgotten, or be in a memory that you cannot open."
LABELS = {  # an argument, and what the page calls it
    "as_of": "“As of”",
    "until": "The day",
    "budget": "A number of tokens",
    "containing": "The filter",
    "kinds": "The kinds",
    "skip": "The page",
    **{name: f"The {name}" for name in ("text", "query", "key", "section", "importance")},
}
QUOTED_CHARS = 80


def readable(error: Exception, visit: PageRequest) -> str:
    """An error's message, with a label for each argument and a fact's words for its id."""

    def quoted(id: re.Match[str]) -> str:
        with suppress(WellkeptError):
            return f"“{excerpt(visit.user.get(int(id[1])).text, QUOTED_CHARS)}”"
        return "that fact"

    first, space, rest = str(error).partition(" ")
    message = ("That" if first.isdecimal() else LABELS.get(first, first)) + space + rest
    message = re.sub(r"^Nothing has (the|that) id.*", MISSING, message)
    message = message.replace("opt out with allow_secrets", "tick the box below")
    return re.sub(r"\b[Ff]act (\d{1,18})\b", quoted, message)
