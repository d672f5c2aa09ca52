"""Memory as tools for a model: defined once, and bound to a scope that the model cannot change."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from wellkept import Fact, InvalidInput, Item, NotFound, User, limits

GLIMPSE_CHARS = 120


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


class _Tool(BaseModel):
    """A tool's arguments. Its class name and docstring are what the model reads.

    An answer to a write begins with the verb and the id, and stored text stays inside a recalled
    block: that is how `forget` later finds both in a thread.
    """

    model_config = ConfigDict(extra="forbid")
    read_only: ClassVar[bool] = False
    destructive: ClassVar[bool] = False


class Remember(_Tool):
    """Save a lasting fact about the user or their work: a preference, a decision, a correction.
    If it makes a saved fact untrue, give that fact's id as `replaces`. Never save credentials."""

    text: str = Field(description="One short statement that stands alone, in the user's language.")
    replaces: int | None = Field(
        None, strict=True, description="The id of the fact that this outdates."
    )
    key: str | None = Field(None, description="A topic with one true value, such as 'home'.")
    pinned: bool = Field(False, description="Always show it. For allergies and firm rules.")


class Recall(_Tool):
    """Search saved facts, the log and documents, by meaning and keyword."""

    read_only = True
    query: str = Field(description="What to look for, in plain words.")
    k: int = Field(8, ge=1, le=50, description="The most results to give.")
    include_messages: bool = Field(False, description="Also search past conversations.")


class Update(_Tool):
    """Correct a mistake in a saved fact, in place. If the truth has changed, use remember."""

    destructive = True
    id: int = Field(strict=True, description="The fact's id.")
    text: str = Field(description="The corrected statement.")


class Forget(_Tool):
    """Erase something for good, with its history and its traces in conversations. Use it only
    when the user asks, and do not repeat what was erased."""

    destructive = True
    id: int = Field(strict=True, description="The id of a fact, log entry, message or document.")


class Log(_Tool):
    """Note something that happened, such as work done. It is dated, and found by search."""

    text: str = Field(description="What happened.")


_TOOLS = {tool.__name__.lower(): tool for tool in (Remember, Recall, Update, Forget, Log)}


def _define(name: str, tool: type[_Tool]) -> ToolDefinition:
    schema = tool.model_json_schema()
    for part in (schema, *schema["properties"].values()):
        del part["title"]
    description = " ".join(schema.pop("description").split())
    return ToolDefinition(name, description, schema, tool.read_only, tool.destructive)


class MemoryTools:
    """`remember`, `recall`, `update`, `forget` and `log` for one user. `source` marks writes."""

    definitions = tuple(_define(name, tool) for name, tool in _TOOLS.items())

    def __init__(self, user: User, *, source: str | None = None) -> None:
        self._user = user
        self._source = source

    def anthropic(self) -> list[Any]:
        """The value for `tools=` in the Messages API."""
        return [
            {"name": tool.name, "description": tool.description, "input_schema": tool.schema}
            for tool in self.definitions
        ]

    def openai(self) -> list[Any]:
        """The value for `tools=` in the Chat Completions API."""
        functions = (
            {"name": tool.name, "description": tool.description, "parameters": tool.schema}
            for tool in self.definitions
        )
        return [{"type": "function", "function": function} for function in functions]

    def call(self, name: str, arguments: Mapping[str, Any] | str) -> ToolResult:
        """Run a call, whose arguments may be JSON. The model's mistakes come back as results."""
        if not (tool := _TOOLS.get(name)):
            return ToolResult(f"There is no such tool. There are: {', '.join(_TOOLS)}.", True)
        try:
            if isinstance(arguments, str):
                return self._run(tool.model_validate_json(arguments or "{}"))
            return self._run(tool.model_validate(arguments))
        except ValidationError as error:
            faults = (": ".join([*map(str, each["loc"]), each["msg"]]) for each in error.errors())
            return ToolResult(f"Bad arguments. {'. '.join(faults)}.", True)
        except (InvalidInput, NotFound) as error:
            return ToolResult(str(error), True)

    def _run(self, call: _Tool) -> ToolResult:
        user = self._user
        match call:
            case Remember():
                return self._remembered(user.remember(**call.model_dump(), source=self._source))
            case Recall(query=query, k=k, include_messages=include_messages):
                kinds = ["fact", "log", "document", *["message"] * include_messages]
                found = [hit.item for hit in user.recall(query, k=k, kinds=kinds)]
                return ToolResult(user.quote(found) if found else "Nothing was found.")
            case Update(id=id, text=text):
                return ToolResult(
                    f"Updated #{id}.", notice=f"Updated: {user.update(id, text).text}"
                )
            case Log(text=text):
                entry = user.log(text, source=self._source)
                return ToolResult(f"Logged #{entry.id}.", notice=f"Logged: {entry.text}")
            case Forget(id=id):
                return self._forget(id)
        raise AssertionError(call)

    def _remembered(self, fact: Fact) -> ToolResult:
        text = f"Remembered #{fact.id}."
        if related := self._user.related(fact.id):
            text += (
                " If it outdates one of these, call remember again with the same text and that "
                f"id as `replaces`.\n{self._user.quote(related)}"
            )
        return ToolResult(text, notice=f"Remembered: {fact.text}")

    def _forget(self, id: int) -> ToolResult:
        forgotten = self._user.forget(id)
        # Ids only for the model: its answer is stored in the thread, and must not bring words back.
        text = f"Erased {_ids(forgotten.ids)}."
        if forgotten.resembling:
            text += f" These stay, and resemble it: {_ids([h.id for h in forgotten.resembling])}."
        lines = [f"Erased {_glimpse(item)}" for item in forgotten.items if item.text]
        lines += [f"This stays, and resembles it: {_glimpse(h.item)}" for h in forgotten.resembling]
        return ToolResult(text, notice="\n".join(lines) or text)


def _ids(ids: Sequence[int]) -> str:
    return ", ".join(f"#{id}" for id in ids)


def _glimpse(item: Item) -> str:
    words = " ".join(item.text.split())
    return f"{item.kind} {item.id}: {limits.cut(words, GLIMPSE_CHARS)}"
