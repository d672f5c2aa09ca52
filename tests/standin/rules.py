"""What each API refuses. These checks share no code with the product."""

import hashlib
import json


class Refused(Exception):
    pass


def require(condition, complaint):
    if not condition:
        raise Refused(complaint)


def blocks_of(message):
    content = message.get("content") or []
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def signature(body, messages):
    """Binds a thinking block to the system prompt, the tools and the messages before it.

    Earlier thinking and cache marks are not part of it, since a client may drop either.
    """
    said = [
        (message["role"], {key: value for key, value in block.items() if key != "cache_control"})
        for message in messages
        for block in blocks_of(message)
        if block["type"] not in ("thinking", "redacted_thinking")
    ]
    prefix = json.dumps([body.get("system"), body.get("tools"), said], sort_keys=True)
    return hashlib.sha256(prefix.encode()).hexdigest()


def check_anthropic(body, *, signed=True):
    messages = body["messages"]
    require("temperature" not in body, "temperature is not supported")
    require(body.get("tool_choice", {}).get("type") not in ("any", "tool"), "no forced tool_choice")
    require(messages and messages[0]["role"] == "user", "the first message must be the user's")
    require(messages[-1]["role"] == "user", "prefill is not supported")
    waiting = []
    for position, message in enumerate(messages):
        require(message.keys() == {"role", "content"}, f"{position}: extra inputs")
        require(message["role"] in ("user", "assistant"), f"{position}: unknown role")
        blocks = blocks_of(message)
        require(blocks, f"{position}: content is empty")
        results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        require(sorted(results) == sorted(waiting), f"{position}: tool_use and tool_result differ")
        leading = blocks[: len(results)]
        require(all(b["type"] == "tool_result" for b in leading), f"{position}: results come first")
        waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
        for block in blocks:
            _check_block(block, message["role"], position)
            if signed and block["type"] == "thinking":
                intact = block["signature"] == signature(body, messages[:position])
                require(intact, f"{position}: the content before a thinking block has changed")


def _check_block(block, role, position):
    allowed = {
        "user": ("text", "image", "document", "tool_result"),
        "assistant": ("text", "thinking", "redacted_thinking", "tool_use"),
    }
    require(block["type"] in allowed[role], f"{position}: {block['type']} is not allowed here")
    require("parsed_output" not in block, f"{position}: extra inputs")
    if block["type"] == "text":
        require(block["text"].strip(), f"{position}: text blocks must not be blank")
    if block["type"] == "tool_use":
        require(isinstance(block["input"], dict), f"{position}: input must be an object")
    if block["type"] == "tool_result":
        for inner in blocks_of(block):
            _check_block(inner, role, position)


def check_openai(body):
    require(body["messages"], "messages is empty")
    if body.get("tools") and body["model"].startswith("gpt-5.6"):
        require(body.get("reasoning_effort") == "none", "tools need reasoning_effort 'none'")
    waiting = set()
    for position, message in enumerate(body["messages"]):
        role = message["role"]
        require(role in ("system", "developer", "user", "assistant", "tool"), "unknown role")
        for part in blocks_of(message):
            known = part["type"] in ("text", "image_url", "input_audio", "file", "refusal")
            require(known, f"{position}: {part['type']} is not a content part")
        if role == "tool":
            require(message.get("tool_call_id") in waiting, f"{position}: it answers no tool call")
            waiting.remove(message["tool_call_id"])
            continue
        require(not waiting, f"{position}: tool calls before it have no response")
        require(message.get("tool_calls") != [], f"{position}: tool_calls is empty")
        waiting = {call["id"] for call in message.get("tool_calls") or ()}
        require(message.get("content") or waiting, f"{position}: content is empty")
        for call in message.get("tool_calls") or ():
            require(isinstance(call["function"]["arguments"], str), "arguments must be a string")
            try:
                json.loads(call["function"]["arguments"])
            except ValueError:
                raise Refused("arguments must be JSON") from None  # as llama.cpp and vLLM say
    require(not waiting, "the last tool calls have no response")
