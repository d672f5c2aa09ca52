"""What every tool shares: its definition, its result, and the scopes that a call may reach."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from pydantic import ConfigDict

from wellkept import Fact, Item, NotFound, User, limits
from wellkept.tools.arguments import Bounded

PAGE_CHARS = 20_000
FACT_CHARS = 2_000  # `quote` shortens the other kinds itself

Reach = Callable[[Sequence[int]], User]


@dataclass(frozen=True, slots=True)
class ToolDefinition:
    name: str
    description: str
    schema: dict[str, Any]
    read_only: bool
    destructive: bool


@dataclass(frozen=True, slots=True)
class ToolResult:
    """`text` is for the model. `notice` tells the person what changed, and is not for storing."""

    text: str
    is_error: bool = False
    notice: str | None = None

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Scopes:
    """The scopes that a call reads; the one that it writes to; and its writes' source.

    `reach` gives the scopes in which to forget some ids, where those are not the readable ones.
    """

    readable: Sequence[User]
    writable: User
    source: str | None = None
    reach: Reach | None = None

    def holder(self, id: int | None) -> User:
        """The scope that has an id, or else the one to write to. Ids are unique in a store."""
        for user in self.readable:
            with suppress(NotFound):
                if user is not self.writable and id and user.get(id):
                    return user
        return self.writable

    @property
    def joined(self) -> User:
        """All that is readable, as one."""
        first, *rest = self.readable
        return first.including(*rest) if rest else first

    def quoted(self, found: Iterable[Item], query: str | None = None) -> str:
        """Items as one block, or nothing if there are none."""
        cut = [
            replace(i, text=limits.cut(i.text, FACT_CHARS)) if isinstance(i, Fact) else i
            for i in found
        ]
        return self.joined.quote(cut, query=query) if cut else ""


class Tool(Bounded):
    """A tool's arguments. Its class name and docstring are what the model reads."""

    model_config = ConfigDict(extra="forbid")
    read_only: ClassVar[bool] = False
    destructive: ClassVar[bool] = False

    @abstractmethod
    def run(self, scopes: Scopes) -> ToolResult: ...

    def given(self, *names: str) -> dict[str, Any]:
        """Those of these arguments that have a value."""
        return {name: value for name in names if (value := getattr(self, name)) not in (None, "")}

    @classmethod
    def definition(cls) -> ToolDefinition:
        schema = cls.model_json_schema()
        for part in (schema, *schema["properties"].values()):
            del part["title"]
            if part.get("default", ...) is None:  # to leave it out says the same in fewer tokens
                del part["default"]
                part.update(part.pop("anyOf")[0])
        about = " ".join(schema.pop("description").split())
        return ToolDefinition(cls.__name__.lower(), about, schema, cls.read_only, cls.destructive)
