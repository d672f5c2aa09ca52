from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from wellkept import Memory, User
from wellkept.cli.output import describe, say

app = typer.Typer(add_completion=False)

SAID = (
    ("food", "By the way, I'm allergic to peanuts."),
    ("spring", "I live in Lisbon."),
    ("code", "How do I reverse a list in Python?"),
    ("autumn", "Big news! I moved to Porto."),
    ("bike", "My bike lock's codeword is marzipan."),
)
QUESTION = "Find me a dinner spot near where I live."


@app.command(rich_help_panel="Start here")
def demo() -> None:
    """See it work, in a temporary store and with no API key."""
    with TemporaryDirectory() as folder:
        path = Path(folder) / "demo.db"
        with Memory(path) as memory:
            _talk(memory.user("demo"))
        with Memory(path) as memory:
            _ask(memory.user("demo"))
        _forget(path)


def _step(title: str) -> None:
    typer.secho(f"\n{title}", bold=True)


def _talk(user: User) -> None:
    _step("1. Five conversations. Promotion keeps what must always be known.")
    for name, text in SAID:
        thread = user.thread(name)
        thread.add("user", text)
        say(f"   {name}: {text}")
        for fact in thread.promote().facts:
            say(f"      -> kept as fact {fact.id}")


def _ask(user: User) -> None:
    _step("2. Reopen the store, and ask in a new conversation. The model is sent:")
    thread = user.thread("dinner")
    thread.add("user", QUESTION)
    [message] = thread.window(budget=8000, recall=1000).openai()
    for line in message["content"].splitlines():
        say(f"   {line}")


def _forget(path: Path) -> None:
    _step("3. Forget")
    before = _copies_on_disk(path)
    with Memory(path) as memory:
        user = memory.user("demo")
        [hit] = user.recall("bike lock", k=1, kinds=["message"])
        for item in user.forget(hit.id).items:
            say(f"   Erased {describe(item)}")
    say(f'   "marzipan" in the files\' bytes: {before} before, {_copies_on_disk(path)} after')


def _copies_on_disk(path: Path) -> int:
    return sum(file.read_bytes().count(b"marzipan") for file in path.parent.iterdir())
