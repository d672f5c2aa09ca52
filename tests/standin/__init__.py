"""A local stand-in for the Anthropic Messages and OpenAI Chat Completions APIs.

It refuses what they refuse, and answers from nothing but the request in hand:

    with StandIn() as standin:
        os.environ.update(standin.env)  # both SDKs now talk to it
        ...
        standin.requests                # every request so far

Set `standin.answer` to a function from a `Request` to a `Reply` to script it, or put replies and
HTTP status codes on `standin.queue`, which is used first. A (status, content type, body) there is
sent as it is.

With `context=`, it acts like Ollama: it keeps its size to itself, and silently drops the oldest
messages of a longer request, which it notes in `standin.overflows`. `standin.pages` holds the JSON
that it gives for a GET, by path.
"""

from standin.answers import Reply, Request, by_rule
from standin.server import StandIn

__all__ = ["Reply", "Request", "StandIn", "by_rule"]
