"""The web page: see and correct what is remembered, with nothing loaded from elsewhere."""

from wellkept.server.web.app import create_local_web, create_web

__all__ = ["create_local_web", "create_web"]
