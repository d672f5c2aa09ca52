"""The terminal side of `wellkept chat`."""

import sys
from collections.abc import Callable, Iterator

from wellkept import InvalidInput, User, WellkeptError
from wellkept.chat import Agent
from wellkept.cli.output import describe, printable, say, shorten, table, warn

HELP = """\
/memories [words]   list the facts, or search them and the log
/forget ID          erase something for good
/context            show what the model is sent
/new                archive this thread and start another
/quit               leave; Ctrl-D does too. Ctrl-C stops a reply."""


class Conversation:
    def __init__(self, user: User, start: Callable[[str | None], Agent], thread: str | None):
        self._user = user
        self._start = start
        self._agent = start(thread)

    def run(self) -> bool:
        """Talk until the input ends. Gives whether every line went through."""
        self._announce()
        clean = True
        for line in _lines():
            if line in ("/quit", "/exit"):
                break
            try:
                self._take(line)
            except KeyboardInterrupt:
                warn("\n[Stopped.]")
                if not sys.stdin.isatty():
                    raise
            except WellkeptError as error:
                warn(f"Error: {error}")
                clean = False
        if self._agent.thread.info():
            warn(f"To go on later, add: --thread {self._agent.thread.id}")
        return clean

    def _announce(self) -> None:
        info = self._agent.thread.info()
        state = f"{info.messages:,} messages so far" if info else "new"
        warn(f"Thread {self._agent.thread.id} ({state}). /help lists the commands.")

    def _take(self, line: str) -> None:
        word, _, rest = line.partition(" ")
        match word:
            case "/help":
                say(HELP)
            case "/memories":
                self._memories(rest.strip())
            case "/forget":
                self._forget(rest.strip())
            case "/context":
                self._context()
            case "/new":
                finished, self._agent = self._agent.thread, self._start(None)
                self._announce()
                finished.close()  # last, since promotion may fail
            case _ if word.startswith("/") and word[1:].isalpha():  # a path is not a command
                raise InvalidInput(f"There is no command {word}. /help lists them.")
            case _:
                self._reply(line)

    def _reply(self, line: str) -> None:
        mid_line = False
        try:
            for event in self._agent.stream(line):
                if event.kind == "text":
                    print(printable(event.text), end="", flush=True)
                    mid_line = not event.text.endswith("\n")
                    continue
                print("\n" * mid_line, end="", flush=True)
                mid_line = False
                if event.kind == "memory":
                    say("\n".join(f"[{shorten(each)}]" for each in event.text.splitlines()))
                else:
                    warn(f"[{shorten(event.text)}]")
        finally:
            print("\n" * mid_line, end="", flush=True)

    def _memories(self, query: str) -> None:
        found = [hit.item for hit in self._user.recall(query)] if query else self._user.facts()
        rows = ((item.id, shorten(item.text)) for item in found)
        table(("Id", "Text"), rows, empty="Nothing is remembered yet.")

    def _forget(self, which: str) -> None:
        id = which.removeprefix("#")
        if not (id.isdecimal() and len(id) < 20):
            self._memories(which)
            return say("To erase one of these, give its id: /forget ID")
        forgotten = self._user.forget(int(id))
        for item in forgotten.items:
            say(f"[Erased {describe(item)}]")
        for edit in forgotten.edits:
            if edit.after and edit.after != edit.before:
                say(f"[Now {edit.kind} {edit.id}: {shorten(edit.after)}]")
        for hit in forgotten.resembling:
            say(f"[This stays, and resembles it: {describe(hit.item)}]")

    def _context(self) -> None:
        window, usage = self._agent.window(), self._agent.usage
        for message in window.openai():
            calls = [call["function"]["name"] for call in message.get("tool_calls", ())]
            say(f"{message['role']}: {message['content']}" + "".join(f" [{c}]" for c in calls))
        say(
            f"[About {window.tokens:,} tokens. Used so far: {usage.input_tokens:,} in, of which "
            f"{usage.cached_tokens:,} cached, and {usage.output_tokens:,} out.]"
        )


def _lines() -> Iterator[str]:
    """What the person types. Its history stays in memory, where `forget` need not look."""
    if not sys.stdin.isatty():
        yield from filter(None, map(str.strip, sys.stdin))
        return
    from prompt_toolkit import PromptSession

    prompt: PromptSession[str] = PromptSession("> ")
    while True:
        try:
            line = prompt.prompt().strip()
        except KeyboardInterrupt:
            continue
        except EOFError:
            return
        if line:
            yield line
