"""The methods that a server answers for the Python client, each at `/v1/calls/NAME`.

Both ends read this one table. Arguments travel by name and results as records, so the library
checks a remote call just as it does a local one. A method that is not here cannot be reached.
"""

from enum import Enum, auto

PATH = "/v1/calls/"


class Effect(Enum):
    """What a call does, which says who may make it and whether it may be sent again."""

    READS = auto()
    STORES = auto()  # gives the items that it wrote, so an idempotency key makes it happen once
    SETTLES = auto()  # a write that leaves the same state however often it is made
    TAKES = auto()  # a write that must not be repeated if its answer is lost


_NAMES = {
    Effect.READS: {
        "memory": "about scopes",
        "user": """get stats facts sections facts_under history sources logs threads
            recall related context preview quote review""",
        "thread": "messages last info",
        "documents": "get keys list search",
    },
    Effect.STORES: {
        "user": """remember remember_many update retire restore log log_many
            feedback confirm merge replace""",
        "thread": "add extend",
        "documents": "put",
    },
    Effect.SETTLES: {
        "user": "embed_pending",
        "thread": "merge window promote archive set_ttl set_private",
        "documents": "renew",
    },
    Effect.TAKES: {
        "user": "forget erase prune",
        "thread": "pop delete",
        "documents": "rename delete",
    },
}
CALLS = {
    f"{owner}.{method}": effect
    for effect, owners in _NAMES.items()
    for owner, methods in owners.items()
    for method in methods.split()
}
