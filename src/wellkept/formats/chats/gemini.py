"""A chat of Gemini CLI: one object, or a log of changes to it. Unknown entries are passed over."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from wellkept.formats import harness
from wellkept.formats.chats import work
from wellkept.formats.chats.conversation import ChatHistory, Record, identifier, joined, loose
from wellkept.formats.chats.work import Action, Answered, Changed, Prompt, Spoke, Step
from wellkept.formats.timestamps import moment

NAME = "gemini"
EDITORS = ("replace", "write_file")

_ENDING = re.compile(r"^(Exit Code|Signal|Background PIDs|Process Group PGID): (.*)$", re.MULTILINE)
_LABELS = re.compile(r"</?untrusted_context>|^(?:Output|Error): (?:\((?:empty|none)\))?", re.M)


def matches(entry: Any) -> bool:
    return loose(entry).keys() >= {"sessionId", "projectHash"}


def read(entries: Iterable[Record], name: str, folder: str | None = None) -> ChatHistory:
    """Return the record of a chat. It does not name its folder, but has a digest of it."""
    about: Record = {}
    messages: dict[str, list[Step]] = {}
    for entry in entries:
        if rewound := identifier(entry, "$rewindTo"):
            while rewound in messages:
                messages.popitem()
        about = about or (entry if matches(entry) else {})
        # Compaction also sets the messages, to fewer. Those that it drops were still said.
        listed = loose(entry.get("$set", entry)).get("messages")
        for message in map(loose, listed if isinstance(listed, list) else [entry]):
            id = identifier(message, "id")
            if id and not ("$set" in entry and messages):
                at = moment(message.get("timestamp"), "timestamp")
                actions = _actions(message, folder)
                messages[id] = [Step(f"{id}{call}", at, action) for call, action in actions]
    steps = [] if about.get("kind") == "subagent" else [s for m in messages.values() for s in m]
    session = identifier(about, "sessionId") or name
    history = ChatHistory.of(NAME, session, work.record(steps, folder), folder)
    return replace(history, folder_digest=identifier(about, "projectHash"))


def _actions(message: Record, folder: str | None) -> Iterator[tuple[str, Action]]:
    """Yield what a message tells, each after what it adds to the message's id."""
    text = _text(message.get("content"))
    if message.get("type") == "user" and (typed := harness.typed(text).strip()):
        yield "", Prompt(typed)
    elif message.get("type") == "gemini":
        if text:
            yield "", Spoke(text)
        calls = message.get("toolCalls")
        for n, call in enumerate(map(loose, calls if isinstance(calls, list) else [])):
            arguments = loose(call.get("args"))
            yield "", work.call(arguments, folder, str(arguments.get("command", "")))
            if action := _result(call, arguments):
                yield f"/{n}", action


def _parts(content: Any) -> list[Record]:
    parts = content if isinstance(content, list) else [content]
    return [{"text": each} if isinstance(each, str) else loose(each) for each in parts]


def _text(content: Any) -> str:
    return joined([str(p.get("text") or "") for p in _parts(content) if not p.get("thought")])


def _result(call: Record, arguments: Record) -> Action | None:
    responses = (
        loose(p.get("functionResponse")).get("response") for p in _parts(call.get("result"))
    )
    output = joined([str(r.get("output") or r.get("error") or "") for r in map(loose, responses)])
    tool, succeeded = call.get("name"), call.get("status") == "success"
    if tool in EDITORS and succeeded and (path := identifier(arguments, "file_path")):
        return Changed((path,))
    if tool == "ask_user" and isinstance(questions := arguments.get("questions"), list):
        return Answered(tuple(_answers(questions, _LABELS.sub("", output))))
    if tool != "run_shell_command" or call.get("status") not in ("success", "error"):
        return None
    ending = dict(_ENDING.findall(output))
    passed = ending.get("Exit Code", "0") == "0" and ending.get("Signal", "(none)") == "(none)"
    if passed and not succeeded:
        return None  # it was refused
    outcome = None if arguments.get("is_background") else passed
    return work.ran(
        str(arguments.get("command", "")), outcome, _LABELS.sub("", _ENDING.sub("", output))
    )


def _answers(questions: list[Any], output: str) -> Iterator[tuple[str, str]]:
    with suppress(ValueError):
        answers = loose(loose(json.loads(output)).get("answers"))
        for n, question in enumerate(map(loose, questions)):
            if answer := answers.get(str(n)):
                yield str(question.get("question", "")), str(answer)
