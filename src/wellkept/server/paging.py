"""Cursor paging. A cursor is a position, so it outlives the item that stood there."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from pydantic import Field, TypeAdapter
from pydantic_core import to_json

from wellkept import InvalidInput
from wellkept.server.routing import Arguments
from wellkept.wire.codec import BATCH

T = TypeVar("T")
NAME = TypeAdapter(str)


@dataclass(frozen=True)
class Page(Generic[T]):
    items: list[T]
    next_cursor: str | None


class Paging(Arguments):
    limit: int = Field(default=100, ge=1, le=BATCH)
    cursor: str | None = Field(default=None, description="The `next_cursor` of the page before.")

    @property
    def enough(self) -> int:
        """How many to fetch: the one extra shows whether there is another page."""
        return self.limit + 1

    def position(self, shape: TypeAdapter[T]) -> T | None:
        if not self.cursor:
            return None
        try:
            return shape.validate_json(urlsafe_b64decode(self.cursor + "=="), strict=True)
        except ValueError:
            raise InvalidInput("cursor is not one that this route gave out.") from None

    def page(self, found: Sequence[T], position: Callable[[T], object]) -> Page[T]:
        items = list(found[: self.limit])
        if len(found) == len(items):
            return Page(items, None)
        return Page(items, urlsafe_b64encode(to_json(position(items[-1]))).decode().rstrip("="))
