"""What claude.ai remembers of a person, from its data export, as the arguments of `remember`."""

import re
from collections.abc import Iterator
from typing import Any

from wellkept.errors import InvalidInput
from wellkept.formats.foreign.fields import Record

FIELDS = ("conversations_memory", "project_memories", "memory_files")

_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
_HEADING = re.compile(r"#+ +(.+)|\*+([^*]+)\*+:?")
_BULLET = re.compile(r"\A[-*] +")


class Memories:
    """Reads the records of one file, which must all be one person's."""

    def __init__(self) -> None:
        self._accounts: set[str] = set()

    def __call__(self, record: Record) -> list[Record]:
        self._accounts.add(str(record.get("account_uuid")))
        if len(self._accounts) > 1:
            raise InvalidInput("the memories of several accounts would be mixed into one scope.")
        return [fact for name in FIELDS for text in _texts(record.get(name)) for fact in _of(text)]


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _texts(value.get("content", list(value.values())))
    elif isinstance(value, list):
        for each in value:
            yield from _texts(each)


def _of(markdown: str) -> Iterator[Record]:
    """Yield a fact for each paragraph or list item, in the section of its heading."""
    section = None
    for line in filter(None, map(str.strip, _FRONT_MATTER.sub("", markdown).splitlines())):
        if heading := _HEADING.fullmatch(line):
            section = heading[1] or heading[2]
        elif any(map(str.isalnum, line)):
            yield {"text": _BULLET.sub("", line), "section": section}
