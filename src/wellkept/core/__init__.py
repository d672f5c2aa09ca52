"""The rules of memory, each in one place.

The parts that a search does not need are imported when first named, as in `core.review`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["erasure", "promotion", "receipts", "review", "sync", "transfer"]

if TYPE_CHECKING:
    from wellkept.core import erasure, promotion, receipts, review, sync, transfer
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return import_module(f"{__name__}.{name}")
