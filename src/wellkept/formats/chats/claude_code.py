"""A transcript of Claude Code. The format is not stable, so unknown entries are passed over."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from wellkept.formats import harness
from wellkept.formats.chats import work
from wellkept.formats.chats.conversation import (
    ChatHistory,
    Record,
    identifier,
    joined,
    loose,
    part,
    text_of,
)
from wellkept.formats.chats.work import Action, Answered, Changed, Prompt, Spoke, Step
from wellkept.formats.timestamps import moment

NAME = "claude-code"
NOT_SPEECH = ("isSidechain", "isCompactSummary", "isVisibleInTranscriptOnly", "isApiErrorMessage")
SHELLS = ("Bash", "PowerShell")
EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")

_EXIT_CODE = re.compile(r"\A(?:Error: )?Exit code \d+\s*")
_NEVER_RAN = re.compile(r"<tool_use_error>|The user doesn't want|Permission |.*requires? approval")


def matches(entry: Any) -> bool:
    if not (isinstance(entry, dict) and "type" in entry):
        return False
    return (
        not entry.keys().isdisjoint(("parentUuid", "leafUuid"))
        or entry["type"] in ("queue-operation", "file-history-snapshot")
        or ("sessionId" in entry and isinstance(entry.get("message"), dict))
    )


@dataclass(frozen=True, slots=True)
class _Node:
    parent: str | None
    opens: bool  # whether the session began with it, as opposed to going on after a compaction
    steps: list[Step]


def read(entries: Iterable[Record], name: str) -> ChatHistory:
    """Return the record of a session. `name` stands in for its id if no entry has one."""
    session, folder, nodes, reader = name, None, dict[str, _Node](), _Reader()
    for entry in entries:
        # A fork begins with its parent's entries, so it is the last id that counts.
        session = identifier(entry, "sessionId") or session
        folder = folder or identifier(entry, "cwd")
        steps = list(reader.steps(entry, session))
        if steps or "uuid" in entry:
            compacted = entry.get("isCompactSummary") or entry.get("subtype") == "compact_boundary"
            opens = entry.get("parentUuid", "") is None and not compacted
            node = _Node(identifier(entry, "parentUuid", "logicalParentUuid"), opens, steps)
            nodes.setdefault(identifier(entry, "uuid") or f"{len(nodes)}", node)
    return ChatHistory.of(NAME, session, work.record(_not_rewound(nodes), folder), folder)


def _not_rewound(nodes: dict[str, _Node]) -> Iterator[Step]:
    """Yield the steps, less each prompt that was taken back and all that followed from it.

    Parallel tool calls make branches too, so one is dropped only from a prompt on.
    """
    live: dict[str, _Node] = {}
    id = next((id for id, node in reversed(nodes.items()) if node.steps), None)
    while id is not None and id in nodes and id not in live:
        live[id] = nodes[id]
        id = nodes[id].parent
    is_whole = len(live) > 1 and any(node.opens for node in live.values())
    parents = {node.parent for node in nodes.values()}
    aside: set[str] = set()
    rewound: set[str] = set()
    for id, node in nodes.items():
        begun_again = is_whole and node.opens and id in parents
        if id not in live and (node.parent in live or node.parent in aside or begun_again):
            aside.add(id)
            if node.parent in rewound or any(isinstance(s.action, Prompt) for s in node.steps):
                rewound.add(id)
                continue
        yield from node.steps


class _Reader:
    def __init__(self) -> None:
        self._calls: dict[str, Record] = {}  # those that still wait for their results
        self._folder: str | None = None
        self._said = 0

    def steps(self, entry: Record, session: str) -> Iterator[Step]:
        if any(entry.get(flag) for flag in NOT_SPEECH):
            return
        self._folder = identifier(entry, "cwd") or self._folder
        for call, action in self._actions(entry):
            id = call or identifier(entry, "uuid") or f"{session}/{self._said}"
            self._said += isinstance(action, Prompt | Spoke) and bool(action.text)
            yield Step(id, moment(entry.get("timestamp"), "timestamp"), action)

    def _actions(self, entry: Record) -> Iterator[tuple[str, Action]]:
        """Yield what an entry tells. A tool's result comes after an id of its own."""
        kind = entry.get("type")
        if kind == "attachment":
            queued = part(entry, "attachment")  # a prompt that was typed while the agent worked
            is_prompt = queued.get("type") == "queued_command" and not queued.get("isMeta")
            if is_prompt and (prompt := _prompt(queued.get("prompt"), entry)).text:
                yield "", prompt
        elif kind == "assistant" and not entry.get("isMeta"):
            message = part(entry, "message")
            text = joined(text_of(message.get("content"), "text"))
            if text and message.get("model") != "<synthetic>":
                yield "", Spoke(text)
            for block in _blocks(message, "tool_use"):
                self._calls[str(block.get("id"))] = block
                arguments = loose(block.get("input"))
                yield "", work.call(arguments, self._folder, str(arguments.get("command", "")))
        elif kind == "user":
            message = part(entry, "message")
            results = _blocks(message, "tool_result")
            for block in results:
                id = str(block.get("tool_use_id"))
                if action := self._result(self._calls.pop(id, {}), block, entry):
                    yield f"{entry.get('uuid')}/{id}", action
            is_prompt = not entry.get("isMeta") or entry.get("promptSource") == "system"
            if is_prompt and not (results or "toolUseResult" in entry):
                yield "", _prompt(message.get("content"), entry)

    def _result(self, call: Record, block: Record, entry: Record) -> Action | None:
        tool, arguments = call.get("name"), loose(call.get("input"))
        details, failed = loose(entry.get("toolUseResult")), bool(block.get("is_error"))
        if answers := loose(details.get("answers")):
            return Answered(tuple((question, _listed(each)) for question, each in answers.items()))
        if tool in EDITORS and not failed:
            path = identifier(arguments, "file_path", "notebook_path")
            return Changed((work.absolute(path, self._folder),)) if path else None
        if tool not in SHELLS:
            return None
        content = block.get("content")
        output = joined(text_of(content, "text")) if isinstance(content, str | list) else ""
        if failed and _NEVER_RAN.match(output):
            return None
        goes_on = arguments.get("run_in_background") or details.get("backgroundTaskId")
        passed = None if goes_on or details.get("interrupted") else not failed
        return work.ran(str(arguments.get("command", "")), passed, _EXIT_CODE.sub("", output))


def _blocks(message: Record, kind: str) -> list[Record]:
    content = message.get("content")
    blocks = content if isinstance(content, list) else []
    return [block for block in blocks if loose(block).get("type") == kind]


def _listed(answer: Any) -> str:
    return ", ".join(map(str, answer)) if isinstance(answer, list) else str(answer)


def _prompt(content: Any, entry: Record) -> Prompt:
    texts = text_of(content, "text")
    origin = harness.claude_code_origin(entry.get("promptSource"), entry.get("entrypoint"))
    return Prompt(joined([*map(harness.typed, texts)]), origin or harness.origin(joined(texts)))
