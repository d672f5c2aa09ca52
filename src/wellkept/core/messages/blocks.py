"""The parts of a message, in the shapes of Anthropic, OpenAI chat and OpenAI Responses."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any

from wellkept.records import Content, Message
from wellkept.storage.stored import strings as strings

Block = dict[str, Any]

TEXTS = ("text", "input_text", "output_text")
CALLS = ("tool_use", "function_call", "custom_tool_call")
RESULTS = ("tool_result", "function_call_output", "custom_tool_call_output")
REASONING = ("thinking", "redacted_thinking", "reasoning")
ATTACHMENTS = (
    *("image", "image_url", "input_image", "computer_screenshot", "image_generation_call"),
    *("input_audio", "file", "input_file"),
)
# Values under these keys are for the provider's machinery, and must reach it as they are.
_STRUCTURAL = frozenset(
    "type id call_id tool_use_id role status signature encrypted_content media_type".split()
)


@dataclass(frozen=True, slots=True)
class Call:
    id: str
    name: str
    arguments: Any  # a dict, or JSON in a string


@dataclass(frozen=True, slots=True)
class Result:
    id: str
    content: Any
    failed: bool = False  # only Anthropic's shape says


def of(content: Content) -> list[Block]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def text_of(content: Content) -> str:
    texts = (block.get("text") for block in of(content) if block.get("type") in TEXTS)
    return "\n".join(text for text in texts if isinstance(text, str))


def calls(message: Message) -> list[Call]:
    found = [block for block in of(message.content) if block.get("type") in CALLS]
    for call in message.tool_calls or ():
        function = call.get("function") or call.get("custom")
        found.append((function if isinstance(function, dict) else {}) | {"id": call.get("id")})
    return [
        Call(_pair_id(each), str(each.get("name")), each.get("input", each.get("arguments")))
        for each in found
    ]


def results(message: Message) -> list[Result]:
    if message.tool_call_id is not None:
        return [Result(message.tool_call_id, message.content)]
    return [
        Result(_pair_id(each), each.get("content", each.get("output")), bool(each.get("is_error")))
        for each in of(message.content)
        if each.get("type") in RESULTS
    ]


def reasons(message: Message) -> bool:
    return any(block.get("type") in REASONING for block in of(message.content))


def opens_turn(message: Message) -> bool:
    return message.role == "user" and not results(message)


def turns(messages: Iterable[Message]) -> list[list[Message]]:
    """Each thing that the user said, with all that followed it."""
    grouped: list[list[Message]] = []
    for message in messages:
        if not grouped or opens_turn(message):
            grouped.append([])
        grouped[-1].append(message)
    return grouped


def rounds(messages: Iterable[Message]) -> list[list[Message]]:
    """Each message with the tool results that follow it. A call's id holds within its round."""
    grouped: list[list[Message]] = []
    for message in messages:
        if not grouped or not (results(message) or _continues(grouped[-1][-1], message)):
            grouped.append([])
        grouped[-1].append(message)
    return grouped


def without(
    message: Message, *, pairs: Collection[str] = (), reasoning: bool = False
) -> Message | None:
    """The message less those calls and results, and its blank text. None if nothing is left."""
    if message.tool_call_id is not None:
        return None if message.tool_call_id in pairs else message

    def stays(block: Block) -> bool:
        if block.get("type") in TEXTS:
            return bool(text_of([block]).strip())
        if block.get("type") in CALLS + RESULTS:
            return _pair_id(block) not in pairs
        return not (reasoning and block.get("type") in REASONING)

    kept = [block for block in of(message.content) if stays(block)]
    tool_calls = [call for call in message.tool_calls or () if _pair_id(call) not in pairs]
    if not kept and not tool_calls:
        return None
    content = message.content if kept == of(message.content) else kept or None
    return replace(message, content=content, tool_calls=tool_calls or None)


def rewritten(value: Any, change: Callable[[str], str]) -> Any:
    """Content with `change` applied to its text. Calls, reasoning and attachments stay whole."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list):
        return [rewritten(each, change) for each in value]
    if isinstance(value, dict) and value.get("type") not in (*CALLS, *REASONING, *ATTACHMENTS):
        return {
            key: each if key in _STRUCTURAL or is_binary(value) else rewritten(each, change)
            for key, each in value.items()
        }
    return value


def is_binary(block: Block) -> bool:
    return block.get("type") in (*ATTACHMENTS, "base64")


def without_attachments(value: Any) -> Any:
    """Content with null in place of each image, sound and file, at any depth."""
    if isinstance(value, list):
        return [without_attachments(each) for each in value]
    if isinstance(value, dict):
        return None if is_binary(value) else {k: without_attachments(v) for k, v in value.items()}
    return value


def _pair_id(block: Block) -> str:
    return str(block.get("tool_use_id") or block.get("call_id") or block.get("id"))


def _continues(previous: Message, message: Message) -> bool:
    """The Responses API gives one reply as several items, which are stored one a message."""
    kinds = [block.get("type") for block in of(previous.content)]
    return (
        previous.role == message.role == "assistant"
        and bool(kinds)
        and all(kind in ("reasoning", "function_call", "custom_tool_call") for kind in kinds)
    )
