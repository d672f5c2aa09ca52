"""Writes one made-up conversation as each coding agent would.

A conversation is a list of steps: ("prompt", text), ("say", text), ("edit", path),
("run", command, exit code, output) and ("ask", question, answer).
"""

import hashlib
import json
from datetime import UTC, datetime, timedelta

FILE_TEXT = "const secretSauce = 1"
FINDING = "Stripe v19 is a dead end, since it drops the charges API."
TURN = [
    ("prompt", "Upgrade stripe"),
    ("say", "Let me look."),
    ("run", "cat pay.js | head", 0, FILE_TEXT),
    ("run", "npm test", 1, f"> jest\n{FILE_TEXT}\nTypeError: charges is undefined\n1 failed"),
    ("say", f"{FINDING} Let me ask."),
    ("ask", "Which version?", "Stay on v18"),
    ("edit", "src/pay.js"),
    ("edit", "src/pay.js"),
    ("run", "npm test", 0, "12 green"),
    ("say", "It is on v18 now."),
]
RECORD = [
    ("user", "Upgrade stripe", {}),
    (
        "assistant",
        "Ran `npm test`, which failed: TypeError: charges is undefined",
        {"work": "command", "passed": False},
    ),
    ("assistant", FINDING, {"work": "finding"}),
    ("assistant", "Which version?", {"work": "question"}),
    ("user", "Stay on v18", {"work": "answer"}),
    ("assistant", "Ran `npm test`, which passed.", {"work": "command", "passed": True}),
    ("assistant", "Changed `src/pay.js`.", {"work": "files"}),
    ("assistant", "It is on v18 now.", {}),
]


def record(thread):
    return [(message.role, message.text, message.metadata) for message in thread.messages()]


def claude_code(steps, folder):
    def entries():
        for n, (kind, text, *rest) in enumerate(steps):
            if kind in ("prompt", "say"):
                role = "user" if kind == "prompt" else "assistant"
                yield role, {"type": "text", "text": text}, dict(*rest)
                continue
            result, details = {"content": "Done"}, {}
            if kind == "run":
                name, arguments = "Bash", {"command": text}
                output = f"Exit code {rest[0]}\n{rest[1]}" if rest[0] else rest[1]
                result = {"content": output, "is_error": bool(rest[0])}
            elif kind == "edit":
                name, arguments = "Write", {"file_path": f"{folder}/{text}", "content": FILE_TEXT}
            else:
                name, arguments, details = "AskUserQuestion", {}, {"answers": {text: rest[0]}}
            yield "assistant", {"type": "tool_use", "id": n, "name": name, "input": arguments}, {}
            block = {"type": "tool_result", "tool_use_id": n} | result
            yield "user", block, {"toolUseResult": details}

    for n, (role, block, extra) in enumerate(entries()):
        chain = {"uuid": f"e{n}", "parentUuid": f"e{n - 1}" if n else None}
        about = {"type": role, "sessionId": "one", "cwd": str(folder)}
        yield about | chain | {"message": {"role": role, "content": [block]}} | extra


def codex_items(steps):
    for n, (kind, text, *rest) in enumerate(steps):
        if kind in ("prompt", "say"):
            role, block = ("user", "input") if kind == "prompt" else ("assistant", "output")
            content = [{"type": f"{block}_text", "text": text}]
            yield {"type": "message", "role": role, "content": content}
            continue
        if kind == "run":
            arguments = {"cmd": text}
            output = f"Wall time: 1 s\nProcess exited with code {rest[0]}\nOutput:\n{rest[1]}"
        elif kind == "edit":
            patch = f"*** Begin Patch\n*** Add File: {text}\n+{FILE_TEXT}\n*** End Patch"
            arguments = {"command": ["apply_patch", patch]}
            output = json.dumps({"output": "Success.", "metadata": {"exit_code": 0}})
        else:
            arguments = {"questions": [{"id": "q", "question": text}]}
            output = json.dumps({"answers": {"q": {"answers": rest}}})
        yield {"type": "function_call", "call_id": f"c{n}", "arguments": json.dumps(arguments)}
        yield {"type": "function_call_output", "call_id": f"c{n}", "output": output}


def codex(steps, folder, source="cli"):
    yield {"type": "session_meta", "payload": {"id": "one", "cwd": str(folder), "source": source}}
    yield from ({"type": "response_item", "payload": item} for item in codex_items(steps))


def gemini(steps, folder):
    yield {"sessionId": "one", "projectHash": hashlib.sha256(str(folder).encode()).hexdigest()}
    for n, (kind, text, *rest) in enumerate(steps):
        message = {"id": f"m{n}", "type": "user" if kind == "prompt" else "gemini"}
        if kind in ("prompt", "say"):
            yield message | {"content": [{"text": text}]}
            continue
        if kind == "run":
            name, arguments = "run_shell_command", {"command": text}
            output = f"Output: {rest[1]}" + f"\nExit Code: {rest[0]}" * bool(rest[0])
        elif kind == "edit":
            name, arguments, output = "write_file", {"file_path": text, "content": FILE_TEXT}, ""
        else:
            name, arguments = "ask_user", {"questions": [{"question": text}]}
            output = json.dumps({"answers": {"0": rest[0]}})
        result = [{"functionResponse": {"response": {"output": output}}}]
        call = {"name": name, "args": arguments, "status": "success", "result": result}
        yield message | {"content": ""}
        yield message | {"content": "", "toolCalls": [call]}


WRITERS = {"claude-code": claude_code, "codex": codex, "gemini": gemini}


def save(path, entries, age=timedelta(seconds=20)):
    """Write a transcript whose entries are a millisecond apart, and give its path."""
    start = datetime.now(UTC) - age
    lines = (
        json.dumps({"timestamp": (start + timedelta(milliseconds=n)).isoformat()} | entry) + "\n"
        for n, entry in enumerate(entries)
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(lines))
    return path


def write(home, host, steps, folder, **options):
    """Write a conversation where the agent keeps it."""
    path = {
        "claude-code": home / ".claude/projects/site/one.jsonl",
        "codex": home / ".codex/archived_sessions/one.jsonl",
        "gemini": home / ".gemini/tmp/site/chats/session-one.jsonl",
    }[host]
    save(path, WRITERS[host](steps, folder), **options)
    if host == "gemini":
        (path.parent.parent / ".project_root").write_text(str(folder))
    return path
