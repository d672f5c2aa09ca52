"""Memory as tools for a model: defined once, and bound to a scope that the model cannot change."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from wellkept import InvalidInput, NotFound, User
from wellkept.tools.reading import Facts, History, Profile, Read, Recall
from wellkept.tools.reviewing import Review, Settle
from wellkept.tools.tool import Scopes, Tool, ToolDefinition, ToolResult
from wellkept.tools.writing import Forget, Log, Remember, Retire, Update

__all__ = ["MemoryTools", "ToolDefinition", "ToolResult"]

EVERYDAY: Sequence[type[Tool]] = (Remember, Recall, Update, Forget, Log)
FOR_AGENTS: Sequence[type[Tool]] = (*EVERYDAY, Retire, History, Review, Settle, Profile)
FOR_MCP: Sequence[type[Tool]] = (*FOR_AGENTS, Facts, Read)


def run(
    offered: Sequence[type[Tool]], scopes: Scopes, name: str, arguments: Mapping[str, Any] | str
) -> ToolResult:
    """Run a call, whose arguments may be JSON. The model's mistakes come back as results."""
    tools = {tool.__name__.lower(): tool for tool in offered}
    if not (tool := tools.get(name)):
        return ToolResult(f"There is no such tool. There are: {', '.join(tools)}.", True)
    try:
        if isinstance(arguments, str):
            return tool.model_validate_json(arguments or "{}").run(scopes)
        return tool.model_validate(arguments).run(scopes)
    except ValidationError as error:
        faults = (": ".join([*map(str, each["loc"]), each["msg"]]) for each in error.errors())
        return ToolResult(f"Bad arguments. {'. '.join(faults)}.", True)
    except (InvalidInput, NotFound) as error:
        return ToolResult(str(error), True)


class MemoryTools:
    """The memory tools for one user. `source` marks what they write."""

    definitions = tuple(tool.definition() for tool in FOR_AGENTS)

    def __init__(self, user: User, *, source: str | None = None) -> None:
        self._scopes = Scopes([user], user, source)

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
        return run(FOR_AGENTS, self._scopes, name, arguments)
