"""MCP over streamable HTTP, behind the same middleware as the API."""

from mcp.server.transport_security import TransportSecuritySettings
from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from wellkept import User
from wellkept.mcp import build_server
from wellkept.server.access import user_for, writable


class McpEndpoint:
    """An ASGI application that works while `sessions.run()` is entered."""

    def __init__(self, max_body: int) -> None:
        server = build_server(_user, lambda request: request is not None and writable(request))
        server.streamable_http_app(
            stateless_http=True,  # any server can take any call, and each call shows its own key
            json_response=True,
            max_request_body_size=max_body,
            # That check would refuse every host but localhost. A rebound name brings no key.
            transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
        )
        self.sessions = server.session_manager

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope["state"]["user"] = user_for(Request(scope))  # here, so that a refusal is an HTTP one
        await self.sessions.asgi_app(scope, receive, send)


def _user(request: Request | None) -> User:
    assert request is not None
    user: User = request.state.user
    return user
