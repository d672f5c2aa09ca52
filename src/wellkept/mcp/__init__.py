"""The memory tools, for any client of the Model Context Protocol."""

from wellkept.errors import needs_extra

with needs_extra("mcp"):
    from wellkept.mcp.server import build_server

__all__ = ["build_server"]
