"""The HTTP service: the API, MCP and the web page, under one set of keys."""

from wellkept.errors import needs_extra

with needs_extra("server"):
    from wellkept.server.app import create_app

__all__ = ["create_app"]
