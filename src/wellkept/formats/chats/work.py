"""The record of a coding agent's work, made from the steps that a transcript's reader finds.

It is a list of ordinary messages, so that search and `forget` treat it like any other. Their
metadata says what each one is, and repeats none of its words.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import PurePath

from wellkept.formats.chats import commands
from wellkept.formats.chats.conversation import Record, Said, Turn
from wellkept.formats.harness import ORIGIN
from wellkept.text import sentences
from wellkept.text.reader import Text, reader_for

WORK = "work"  # in metadata: "finding", "command", "files", "question" or "answer"
COMMANDS_KEPT, FILES_KEPT = 40, 100  # of one turn
NARRATION = 0.5  # a probability
PATH_ARGUMENTS = ("file_path", "notebook_path", "absolute_path", "path", "dir_path", "workdir")


@dataclass(frozen=True, slots=True)
class Prompt:
    """What starts a turn. A notice from the agent's program has no text."""

    text: str
    origin: str | None = None


@dataclass(frozen=True, slots=True)
class Spoke:
    """What the agent says. It is part of the answer if no tool call follows it."""

    text: str


@dataclass(frozen=True, slots=True)
class Called:
    """Any tool call, with the paths that it may have reached."""

    places: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Ran:
    """A command. `passed` is None if the transcript does not show its end."""

    command: str
    passed: bool | None
    error: str = ""


@dataclass(frozen=True, slots=True)
class Changed:
    paths: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Answered:
    """The agent's questions, each with the person's answer."""

    pairs: tuple[tuple[str, str], ...]


Action = Prompt | Spoke | Called | Ran | Changed | Answered


@dataclass(frozen=True, slots=True)
class Step:
    id: str
    at: datetime | None
    action: Action


def call(arguments: Record, folder: str | None, command: str = "") -> Called:
    """Return the call of a tool with these arguments, made in this folder."""
    named = (arguments.get(name) for name in PATH_ARGUMENTS)
    paths = [*(each for each in named if isinstance(each, str)), *commands.words(command), "."]
    return Called(tuple({absolute(path, folder) for path in paths}))


def ran(command: str, passed: bool | None, output: str) -> Ran:
    return Ran(commands.shown(command), passed, commands.error(output) if passed is False else "")


def absolute(path: str, folder: str | None) -> str:
    return os.path.normpath(PurePath(folder or "", os.path.expanduser(path)))  # noqa: PTH111


def findings(remark: str) -> str:
    """Return the sentences of a remark between tool calls that are more than narration."""
    said = sentences.split(commands.without_code_blocks(remark))
    read = reader_for(None).read  # the words alone, so that capture and import need no embedder
    return " ".join(each for each in said if read(Text(each)).chance("narration") < NARRATION)


def record(steps: Iterable[Step], folder: str | None) -> list[Turn]:
    """Return what is kept of each turn. Files are named from the folder."""
    turns: list[list[Step]] = []
    for step in steps:
        if isinstance(step.action, Prompt) or not turns:
            turns.append([])
        turns[-1].append(step)
    return [_turn(each, folder) for each in turns]


def _turn(steps: Sequence[Step], folder: str | None) -> Turn:
    calls = [n for n, step in enumerate(steps, 1) if not isinstance(step.action, Prompt | Spoke)]
    end = max(calls, default=0)
    prompt, work, answer = None, list[Said](), []
    for n, step in enumerate(steps):
        match step.action:
            case Prompt(text, origin) if text:
                prompt = Said("user", text, step.at, step.id, {ORIGIN: origin} if origin else None)
            case Spoke(text) if n >= end:
                answer.append(Said("assistant", text, step.at, step.id))
            case _:
                work += _noted(step)
    work = [*_fewer_commands(work), *_files(steps[:end], folder)]
    places = (p for step in steps if isinstance(step.action, Called) for p in step.action.places)
    return Turn(prompt, work, answer, frozenset(places))


def _noted(step: Step) -> Iterator[Said]:
    def note(kind: str, text: str, id: str = step.id, **marks: bool | None) -> Said:
        return Said("assistant", text, step.at, id, {WORK: kind, **marks})

    match step.action:
        case Spoke(text) if found := findings(text):
            yield note("finding", found)
        case Ran(command, passed, error) if command:
            outcome = {True: ", which passed.", False: ", which failed.", None: "."}[passed]
            outcome = f", which failed: {error}" if error else outcome
            yield note("command", f"Ran `{command}`{outcome}", passed=passed)
        case Answered(pairs):
            for n, (question, answer) in enumerate(pairs):
                yield note("question", question, f"{step.id}/question/{n}")
                yield replace(note("answer", answer, f"{step.id}/answer/{n}"), role="user")


def _fewer_commands(work: list[Said]) -> list[Said]:
    """Keep only the last of the commands, and of each one its last run with each outcome."""
    runs = [said for said in work if said.metadata and said.metadata[WORK] == "command"]
    last = {said.text: said.id for said in runs}
    kept = [said.id for said in runs if last[said.text] == said.id][-COMMANDS_KEPT:]
    dropped = {said.id for said in runs}.difference(kept)
    return [said for said in work if said.id not in dropped]


def _files(steps: Sequence[Step], folder: str | None) -> Iterator[Said]:
    """Yield one message with a line for each changed file, so that `forget` can take one out."""
    changes = [(step, step.action.paths) for step in steps if isinstance(step.action, Changed)]
    if names := dict.fromkeys(_name(path, folder) for _, paths in changes for path in paths):
        text = "\n".join(f"Changed `{name}`." for name in list(names)[:FILES_KEPT])
        yield Said("assistant", text, steps[-1].at, f"{changes[0][0].id}/files", {WORK: "files"})


def _name(path: str, folder: str | None) -> str:
    whole = PurePath(absolute(path, folder))
    return str(whole.relative_to(folder) if folder and whole.is_relative_to(folder) else whole)
