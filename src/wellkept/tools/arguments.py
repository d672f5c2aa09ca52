"""The base of every pydantic model that checks what a caller sent."""

from typing import Any

from pydantic import BaseModel, model_validator
from pydantic_core import PydanticCustomError

FIELDS = 100
ENTRIES = 10_000  # in a list or a dict whose field states no `max_length`


class Bounded(BaseModel):
    """Checks sizes before contents, since pydantic would report each of a million bad entries.

    A list of other such models also needs `fail_fast`, or their faults multiply.
    """

    @model_validator(mode="before")
    @classmethod
    def _check_sizes(cls, given: Any) -> Any:
        if isinstance(given, dict):
            _check("fields", len(given), FIELDS)
            for name, field in cls.model_fields.items():
                if isinstance(value := given.get(name), list | dict) and field.annotation != Any:
                    stated = (m.max_length for m in field.metadata if hasattr(m, "max_length"))
                    _check(f"entries in {name}", len(value), next(stated, ENTRIES))
        return given


def _check(what: str, count: int, most: int) -> None:
    if count > most:
        raise PydanticCustomError("too_long", f"There are {count:,} {what}; the limit is {most:,}")
