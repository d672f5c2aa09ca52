from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from wellkept import Memory, User
from wellkept.cli.output import describe, say

app = typer.Typer(add_completion=False)


@app.command(rich_help_panel="Start here")
def demo() -> None:
    """See it work, in a temporary store."""
    with TemporaryDirectory() as folder:
        path = Path(folder) / "demo.db"
        with Memory(path) as memory:
            _remember(memory)
        with Memory(path) as memory:
            _recall_and_replace(memory.user("demo"))
        _forget(path)


def _step(title: str) -> None:
    typer.secho(f"\n{title}", bold=True)


def _remember(memory: Memory) -> None:
    _step("1. Remember")
    user, spring = memory.user("demo"), memory.now() - timedelta(days=200)
    for item in (
        user.remember("Allergic to peanuts", section="Health", pinned=True),
        user.remember("Lives in Lisbon", key="home", section="About", at=spring),
        user.remember("Prefers pytest to unittest", section="Work"),
        user.remember("The bike lock's codeword is marzipan", section="About"),
        user.log("Fixed 404 handling in the dashboard"),
    ):
        say(f"   {describe(item)}")


def _recall_and_replace(user: User) -> None:
    _step("2. Reopen the store, and recall by meaning")
    for query in ("Which foods are unsafe for them?", "Which web page errors were repaired?"):
        say(f"   {query}  ->  {user.recall(query)[0].text}")

    _step("3. Replace a fact that has changed")
    for version in user.history(user.remember("Lives in Porto", key="home").id):
        say(f"   {version.text} ({'in history' if version.until else 'current'})")

    _step('4. The prompt block for "Find me a dinner spot"')
    for line in user.context("Find me a dinner spot").text.splitlines():
        say(f"   {line}")


def _forget(path: Path) -> None:
    _step("5. Forget")
    before = _copies_on_disk(path)
    with Memory(path) as memory:
        user = memory.user("demo")
        for item in user.forget(user.recall("bike lock")[0].id).items:
            say(f"   Erased {describe(item)}")
    say(f'   "marzipan" in the files\' bytes: {before} before, {_copies_on_disk(path)} after')


def _copies_on_disk(path: Path) -> int:
    return sum(file.read_bytes().count(b"marzipan") for file in path.parent.iterdir())
