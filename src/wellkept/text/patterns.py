"""Regular expressions that are slow to compile, and that most commands never use."""

import re
from typing import cast


def on_first_use(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Like `re.compile`, which takes milliseconds over a range as wide as the Chinese script."""
    return cast(re.Pattern[str], _Deferred(pattern, flags))


class _Deferred:
    def __init__(self, pattern: str, flags: int) -> None:
        self._source = pattern, flags

    def __getattr__(self, name: str) -> object:
        vars(self)[name] = getattr(re.compile(*self._source), name)
        return vars(self)[name]
