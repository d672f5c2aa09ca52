"""The memory tools, for a model that runs in another language's program."""

from typing import Any

from pydantic import Field

from wellkept.server.access import Reader, Writer
from wellkept.server.lanes import MODEL_CALLS
from wellkept.server.routing import Body, new_router
from wellkept.tools import MemoryTools, ToolDefinition, ToolResult

router = new_router("/v1/tools", "Tools")


class ToolCall(Body):
    name: str = Field(description="The tool that the model called.")
    arguments: dict[str, Any] = Field(default={}, description="What the model gave it.")
    source: str | None = None


@router.get("")
def tools(user: Reader) -> list[ToolDefinition]:
    """The tools to offer a model."""
    return list(MemoryTools.definitions)


@router.post("/call")
@MODEL_CALLS.serves
def call_tool(user: Writer, body: ToolCall) -> ToolResult:
    """Run a model's call. Its mistakes come back as results, for it to read."""
    return MemoryTools(user, source=body.source).call(body.name, body.arguments)
