"""A transcript of Codex, which it calls a rollout. Unknown entries are passed over."""

import json
import re
import shlex
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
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

NAME = "codex"
WRAPPERS = ("session_meta", "response_item", "turn_context", "event_msg")
CALLS = ("function_call", "custom_tool_call", "local_shell_call")

# Context comes in blocks of its own, each one element. Only newer versions label them as such.
_CONTEXT = re.compile(r"\s*(?:<(skill|[a-z]+_[a-z_]+)\b.*</\1>|</?image\b[^<>]*>)\s*", re.DOTALL)
_FOLDER = re.compile(r"<environment_context>.*?(?:<cwd>|working directory: )([^<\n]+)", re.DOTALL)
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)
_EXIT_CODE = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d+)$", re.MULTILINE)
_RUNNING = re.compile(r"^Process running with session ID (\d+)$", re.MULTILINE)


def matches(entry: Any) -> bool:
    entry = loose(entry)
    is_wrapped = entry.get("type") in WRAPPERS and isinstance(entry.get("payload"), dict)
    return is_wrapped or entry.get("record_type") == "state" or _is_bare_header(entry)


def _is_bare_header(entry: Record) -> bool:
    """Until September 2025 a rollout had this first line, and then items with no wrapper."""
    fields = {"id", "timestamp", "instructions"}
    return fields <= entry.keys() <= {*fields, "git", "cwd"}


def read(entries: Iterable[Record], name: str) -> ChatHistory:
    """Return the record of a session. `name` stands in for its id if no entry has one."""
    reader = _Reader(name)
    for entry in entries:
        reader.take(entry)
    own = reader.sessions[0] if reader.sessions else {}
    # A subagent's "user" is another agent.
    steps = [] if "subagent" in loose(own.get("source")) else reader.steps
    folder = identifier(own, "cwd") or reader.folder
    return ChatHistory.of(NAME, identifier(own, "id") or name, work.record(steps, folder), folder)


class _Reader:
    def __init__(self, name: str) -> None:
        self.sessions: list[Record] = []
        self.steps: list[Step] = []
        self.folder: str | None = None
        self._name, self._said = name, 0
        self._at: datetime | None = None
        self._calls: dict[str, Record] = {}  # the arguments of those that wait for their output
        self._running: dict[str, str] = {}  # commands that outlasted their call, by session
        self._ended: set[str] = set()  # a call's end may be both an event and an output

    def take(self, entry: Record) -> None:
        kind = entry.get("type")
        item = part(entry, "payload") if kind in WRAPPERS else entry
        self._at = moment(entry.get("timestamp"), "timestamp") or self._at
        if kind == "session_meta" or (not self.sessions and not kind and "id" in entry):
            self.sessions.append(item)
            self.folder = identifier(item, "cwd") or self.folder
        elif kind == "turn_context":
            self.folder = identifier(item, "cwd") or self.folder
        elif kind == "event_msg":
            self._event(loose(item.get("item")) if item.get("type") == "item_completed" else item)
        elif item.get("type") == "message":
            self._message(item)
        elif item.get("type") in CALLS:
            self._call(item)
        elif item.get("type") in ("function_call_output", "custom_tool_call_output"):
            id = str(item.get("call_id"))
            self._end(id, self._result(self._calls.pop(id, {}), item.get("output")))

    def _add(self, id: str, action: Action) -> None:
        self.steps.append(Step(id, self._at, action))

    def _origin(self) -> str:
        """Older versions give a message no id, and copy the ancestors' entries into a fork."""
        last = self.sessions[-1] if self.sessions else {}
        return identifier(last, "forked_from_id", "id") or self._name

    def _end(self, call: str, action: Action | None) -> None:
        if action and (id := f"{self._origin()}/{self._said}/{call}") not in self._ended:
            self._ended.add(id)
            self._add(id, action)

    def _message(self, item: Record) -> None:
        action: Prompt | Spoke
        if item.get("role") == "assistant":
            action = Spoke(joined(text_of(item.get("content"), "output_text", "text")))
        elif item.get("role") == "user":
            given = joined(text_of(item.get("content"), "input_text", "text"))
            if not self.folder and (named := _FOLDER.match(given)):
                self.folder = named[1].strip()
            is_script = any(each.get("source") == "exec" for each in self.sessions[:1])
            action = Prompt(_typed(item), harness.SCRIPT if is_script else harness.origin(given))
        else:
            return
        if action.text:
            checksum = zlib.crc32(action.text.encode(errors="replace"))
            self._add(f"{self._origin()}/{self._said}/{checksum}", action)
            self._said += 1

    def _call(self, item: Record) -> None:
        given = item.get("arguments") or item.get("action")
        arguments = _object(given) or {"input": item.get("input")}
        self._calls[str(item.get("call_id"))] = arguments
        folder = work.absolute(identifier(arguments, "workdir") or ".", self.folder)
        named = f"{_command(arguments)} {shlex.join(patched_files(arguments))}"
        self._add("", work.call({}, folder, named))

    def _event(self, item: Record) -> None:
        """Newer versions call their tools from a script, and only these events tell of them."""
        id, kind = identifier(item, "call_id", "id") or str(len(self.steps)), item.get("type")
        if item.get("status") == "declined" or item.get("source") == "user_shell":
            return
        if kind in ("CommandExecution", "exec_command_end"):
            folder = (identifier(item, "cwd") or "").removeprefix("file://") or self.folder
            self._add("", work.call({}, folder, command := _command(item)))
            passed = None if (code := item.get("exit_code")) is None else code == 0
            self._end(id, work.ran(command, passed, str(item.get("aggregated_output") or "")))
        elif kind in ("FileChange", "patch_apply_end"):
            paths = tuple(work.absolute(path, self.folder) for path in loose(item.get("changes")))
            self._add("", work.Called(paths))
            if item.get("success", item.get("status") != "failed"):
                self._end(id, Changed(paths))
        elif kind == "thread_rolled_back" and isinstance(turns := item.get("num_turns"), int):
            starts = [n for n, step in enumerate(self.steps) if isinstance(step.action, Prompt)]
            if taken_back := starts[max(0, len(starts) - turns) :]:
                del self.steps[taken_back[0] :]

    def _result(self, arguments: Record, given: Any) -> Action | None:
        if isinstance(questions := arguments.get("questions"), list):
            return Answered(tuple(_answers(questions, loose(_object(_text(given)).get("answers")))))
        header, code, output = _outcome(_text(given))
        if paths := patched_files(arguments):
            folder = work.absolute(identifier(arguments, "workdir") or ".", self.folder)
            applied = code == 0 or output.startswith("Success")
            return Changed(tuple(work.absolute(p, folder) for p in paths)) if applied else None
        command = _command(arguments) or self._running.get(str(arguments.get("session_id")), "")
        if running := _RUNNING.search(header):
            self._running[running[1]] = command
        return work.ran(command, code == 0, output) if command and code is not None else None


def _typed(item: Record) -> str:
    blocks = item.get("content")
    kinds = part(item, "internal_chat_message_metadata_passthrough").get("content_item_kinds")
    if isinstance(kinds, list) and isinstance(blocks, list) and len(kinds) == len(blocks):
        labelled = zip(blocks, map(str, kinds), strict=True)
        blocks = [block for block, kind in labelled if kind.startswith(("user.", "unknown"))]
    texts = text_of(blocks, "input_text", "text")
    return joined([harness.typed(text) for text in texts if not _CONTEXT.fullmatch(text)])


def _text(output: Any) -> str:
    output = output.get("content") if isinstance(output, dict) else output
    return joined(text_of(output, "input_text")) if isinstance(output, str | list) else ""


def _object(value: Any) -> Record:
    """Return an object that may be given as JSON, or an empty one."""
    with suppress(ValueError, TypeError, RecursionError):
        value = json.loads(value)
    return loose(value)


def _command(arguments: Record) -> str:
    command = arguments.get("cmd") or arguments.get("command") or ""
    match command:
        case [_, *_, "-lc" | "-c" | "-Command", str(line)]:
            return line
        case list():
            return shlex.join(map(str, command))
    return str(command)


def patched_files(arguments: Record) -> tuple[str, ...]:
    """Return the paths that a tool call's patch adds, changes, deletes or moves a file to."""
    patch = str(arguments.get("input") or _command(arguments))
    return tuple(path.strip() for path in _PATCHED.findall(patch))


def _outcome(text: str) -> tuple[str, int | None, str]:
    """Return what Codex wrote above a command's output, the exit code, and the output."""
    if isinstance(code := loose((old := _object(text)).get("metadata")).get("exit_code"), int):
        return "", code, str(old.get("output"))
    header, found, output = text.partition("\nOutput:")
    exited = _EXIT_CODE.search(header)
    return header, int(exited[1]) if exited else None, output.strip() if found else text


def _answers(questions: list[Any], answers: Record) -> Iterator[tuple[str, str]]:
    for question in map(loose, questions):
        chosen = loose(answers.get(str(question.get("id")))).get("answers")
        if isinstance(chosen, list) and chosen:
            said = ", ".join(str(each).removeprefix("user_note: ") for each in chosen)
            yield str(question.get("question", "")), said
