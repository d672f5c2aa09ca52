"""A back end for Claude's memory tool, whose files are the documents of one scope.

A file is a document with its path as the key. A folder exists while there is a file in it.
"""

import asyncio
import posixpath
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any

from wellkept import Conflict, Document, User, WellkeptError
from wellkept.errors import needs_extra

with needs_extra("anthropic"):
    from anthropic.lib.tools import BetaAsyncBuiltinFunctionTool, ToolError
    from anthropic.tools.memory import BetaAbstractMemoryTool
    from anthropic.types import beta
    from pydantic import Field, TypeAdapter, ValidationError

__all__ = ["AsyncWellkeptMemoryTool", "WellkeptMemoryTool"]

ROOT = "/memories"
LISTED_LEVELS = 2
COMMAND: TypeAdapter[beta.BetaMemoryTool20250818Command] = TypeAdapter(
    Annotated[beta.BetaMemoryTool20250818Command, Field(discriminator="command")]
)


class WellkeptMemoryTool(BetaAbstractMemoryTool):
    """Pass it in `tools` to `client.beta.messages.tool_runner`.

    Several agents can edit one file without losing each other's changes. Unlike in the SDK's
    file-system tool, a folder exists only while it holds a file, and has the size of its files.
    Errors are worded differently too.
    """

    def __init__(
        self, user: User, *, cache_control: beta.BetaCacheControlEphemeralParam | None = None
    ) -> None:
        super().__init__(cache_control=cache_control)
        self._documents = user.documents

    def call(self, input: object) -> Any:
        """Run one command as the model wrote it. A `ToolError` tells the model what was wrong."""
        try:
            return self.execute(COMMAND.validate_python(input))
        except ValidationError as error:
            fault = error.errors()[0]
            where = ".".join(map(str, fault["loc"])) or "command"
            raise ToolError(f"Invalid `{where}`: {fault['msg']}") from None
        except WellkeptError as error:
            raise ToolError(str(error)) from error

    def view(self, command: beta.BetaMemoryTool20250818ViewCommand) -> str:
        key = _key(command.path)
        if key == ROOT or self._documents.keys(f"{key}/"):
            return (
                f"Here're the files and directories up to {LISTED_LEVELS} levels deep in "
                f"{command.path}, excluding hidden items:\n"
                + _listing(key, self._documents.list(f"{key}/"))
            )
        wanted = command.view_range or []
        first, last = wanted if len(wanted) == 2 else (1, -1)
        shown = _numbered(_content(self._file(key)), first, None if last == -1 else last)
        return f"Here's the content of {command.path} with line numbers:\n{shown}"

    def create(self, command: beta.BetaMemoryTool20250818CreateCommand) -> str:
        self._documents.put(self._vacant(command.path), command.file_text, expected=None)
        return f"File created successfully at: {command.path}"

    def str_replace(self, command: beta.BetaMemoryTool20250818StrReplaceCommand) -> str:
        old = command.old_str

        def replace(content: str) -> str:
            if (count := content.count(old)) == 0:
                raise ToolError(f"Nothing was replaced: old_str is not in {command.path}.")
            if count > 1:
                raise ToolError(
                    f"Nothing was replaced: old_str occurs {count} times in {command.path}. "
                    "Include more of the text around it."
                )
            return content.replace(old, command.new_str)

        before, after = self._edit(command.path, replace)
        line = before.count("\n", 0, before.index(old)) + 1
        return (
            "The memory file has been edited. Here is the snippet showing the change "
            f"(with line numbers):\n{_numbered(after, line - 2, line + 2)}"
        )

    def insert(self, command: beta.BetaMemoryTool20250818InsertCommand) -> str:
        def insert(content: str) -> str:
            lines = content.removesuffix("\n").split("\n") if content else []
            if not 0 <= command.insert_line <= len(lines):
                raise ToolError(f"insert_line must be from 0 to {len(lines)}.")
            lines.insert(command.insert_line, command.insert_text.rstrip("\n"))
            return "\n".join(lines).removesuffix("\n") + "\n"

        self._edit(command.path, insert)
        return f"The file {command.path} has been edited."

    def delete(self, command: beta.BetaMemoryTool20250818DeleteCommand) -> str:
        self._documents.delete(*self._tree(_key(command.path)))
        return f"Successfully deleted {command.path}"

    def rename(self, command: beta.BetaMemoryTool20250818RenameCommand) -> str:
        old = _key(command.old_path)
        moving, new = self._tree(old), self._vacant(command.new_path)
        if new.startswith(f"{old}/"):
            raise ToolError(f"{old} cannot be moved into itself.")
        self._documents.rename({key: new + key.removeprefix(old) for key in moving})
        return f"Successfully renamed {command.old_path} to {command.new_path}"

    def clear_all_memory(self) -> str:
        """Erase every file. The scope's other memories stay."""
        self._documents.delete(*self._documents.keys(f"{ROOT}/"))
        return "All memory cleared"

    def _file(self, key: str) -> Document:
        if (file := self._documents.get(key)) is None:
            raise ToolError(f"There is no file at {key}.")
        return file

    def _tree(self, key: str) -> list[str]:
        """The file at a key, or all the files below it."""
        if key == ROOT:
            raise ToolError(f"{ROOT} itself cannot be moved or deleted.")
        return self._documents.keys(f"{key}/") or [self._file(key).key]

    def _vacant(self, path: str) -> str:
        """The key for a path at which a file or folder can be made."""
        key = _key(path)
        if key == ROOT:
            raise ToolError(f"{ROOT} already exists.")
        for other in self._documents.keys(f"{ROOT}/"):
            if f"{other}/".startswith(f"{key}/"):
                raise ToolError(f"{key} already exists.")
            if key.startswith(f"{other}/"):
                raise ToolError(f"{other} is a file, not a directory.")
        return key

    def _edit(self, path: str, change: Callable[[str], str]) -> tuple[str, str]:
        """Change a file, starting over if another agent writes it first. Gives before and after."""
        while True:
            file = self._file(_key(path))
            changed = change(_content(file))
            with suppress(Conflict):
                self._documents.put(file.key, changed, metadata=file.metadata, expected=file)
                return _content(file), changed


class AsyncWellkeptMemoryTool(BetaAsyncBuiltinFunctionTool):
    """The same tool, for the runner of `AsyncAnthropic`."""

    def __init__(
        self, user: User, *, cache_control: beta.BetaCacheControlEphemeralParam | None = None
    ) -> None:
        self._tool = WellkeptMemoryTool(user, cache_control=cache_control)

    def to_dict(self) -> beta.BetaMemoryTool20250818Param:
        return self._tool.to_dict()

    async def call(self, input: object) -> Any:
        return await asyncio.to_thread(self._tool.call, input)


def _key(path: str) -> str:
    key = posixpath.normpath(path)
    if not f"{key}/".startswith(f"{ROOT}/"):
        raise ToolError(f"A path must be inside {ROOT}.")
    return key


def _content(file: Document) -> str:
    return file.value if isinstance(file.value, str) else file.text


def _numbered(content: str, first: int, last: int | None) -> str:
    lines = list(enumerate(content.split("\n"), 1))[max(first, 1) - 1 : last]
    return "\n".join(f"{number:6}\t{line}" for number, line in lines)


def _listing(folder: str, files: list[Document]) -> str:
    """A folder and what is in it, each with the size of all that it holds."""
    sizes = Counter({folder: 0})
    for file in files:
        size, names = len(_content(file).encode()), file.key.removeprefix(f"{folder}/").split("/")
        sizes[folder] += size
        for depth, name in enumerate(names[:LISTED_LEVELS], 1):
            if name.startswith("."):
                break
            sizes["/".join([folder, *names[:depth]]) + ("/" if depth < len(names) else "")] += size
    paths = sorted(sizes, key=lambda path: path.split("/"))
    return "\n".join(f"{_size(sizes[path])}\t{path}" for path in paths)


def _size(count: int) -> str:
    power = min(max(count.bit_length() - 1, 0) // 10, 3)
    return f"{round(count / 1024**power, 1):g}{'BKMG'[power]}"
