"""What every tool shares: its definition, its result, and the scopes that a call may reach."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from pydantic import ConfigDict

from wellkept import Fact, Item, NotFound, UserLike, limits
from wellkept.tools.arguments import Bounded

PAGE_CHARS = 20_000
FACT_CHARS = 2_000  # `quote` shortens the other kinds itself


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
    """The scopes that a call reads, by name; the one that it writes to; and its writes' source."""

    readable: Mapping[str, UserLike]
    writable: UserLike
    source: str | None = None

    def holder(self, id: int | None) -> UserLike:
        """The scope that has an id, or else the one to write to. Ids are unique in a store."""
        for user in self.readable.values():
            with suppress(NotFound):
                if user is not self.writable and id and user.get(id):
                    return user
        return self.writable

    def quoted(self, found: Iterable[tuple[str, Item]], **options: str) -> str:
        """Items, each with the name of its scope, as one block for each scope."""
        chosen: dict[str, list[Item]] = {}
        for name, item in found:
            if isinstance(item, Fact):
                item = replace(item, text=limits.cut(item.text, FACT_CHARS))
            chosen.setdefault(name, []).append(item)
        return self.titled(
            {name: self.readable[name].quote(some, **options) for name, some in chosen.items()}
        )

    def titled(self, blocks: Mapping[str, str]) -> str:
        """Each scope's block, under its name if there could be any doubt."""
        title = "From the {} memory:\n" if len(self.readable) > 1 else ""
        return "\n\n".join(title.format(name) + block for name, block in blocks.items() if block)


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
