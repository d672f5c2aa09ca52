"""Stored turns in each provider's shape, as the arguments of `thread.extend`."""

import json

SHAPES = ("anthropic", "openai", "responses")


def exchange(shape, *calls):
    """Parallel tool calls and their results, from (id, name, arguments, result)."""
    if shape == "anthropic":
        uses = [{"type": "tool_use", "id": i, "name": n, "input": a} for i, n, a, _ in calls]
        results = [{"type": "tool_result", "tool_use_id": i, "content": r} for i, _, _, r in calls]
        return [{"role": "assistant", "content": uses}, {"role": "user", "content": results}]
    functions = {i: {"name": n, "arguments": json.dumps(a)} for i, n, a, _ in calls}
    if shape == "openai":
        uses = [{"id": i, "type": "function", "function": f} for i, f in functions.items()]
        results = [{"role": "tool", "tool_call_id": i, "content": r} for i, _, _, r in calls]
        return [{"role": "assistant", "content": None, "tool_calls": uses}, *results]
    uses = [{"type": "function_call", "call_id": i, **f} for i, f in functions.items()]
    results = [{"type": "function_call_output", "call_id": i, "output": r} for i, _, _, r in calls]
    return [{"role": "assistant", "content": [use]} for use in uses] + [
        {"role": "tool", "content": [result]} for result in results
    ]


def small_talk(turns, start=0):
    return [
        {"role": role, "content": f"{role} on topic {n}: the weather, the trains and the harvest."}
        for n in range(start, start + turns)
        for role in ("user", "assistant")
    ]
