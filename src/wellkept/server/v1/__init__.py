"""The public API over HTTP. Each route is one call to the library."""

from wellkept.server.v1 import documents, facts, log, profile, scope, search, threads, tools, upkeep

ROUTERS = [
    module.router
    for module in (search, facts, profile, log, threads, tools, documents, upkeep, scope)
]
