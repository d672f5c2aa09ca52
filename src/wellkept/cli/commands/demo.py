from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from wellkept import Change, Memory, User
from wellkept.cli.output import say

app = typer.Typer(add_completion=False)

SAID = (
    "I live in Lisbon.",
    "By the way, I'm allergic to peanuts.",
    "How do I reverse a list in Python?",
    "I moved to Porto last week.",
)
QUESTION = "Find me a dinner spot near where I live."
ALLERGEN = "peanuts"

TASK = "Make the invoice export stream."
WORK = (  # as a coding agent's hooks record it
    ("command", "Ran `pytest`, which failed: no database", False),
    ("command", "Ran `PGPORT=5544 pytest`, which passed.", True),
    ("files", "Changed `src/export.py`.", None),
)
ANSWER = "The export streams now. We still need to gzip the output."
LABELS = {"about": "goal", "open": "left to do", "fixes": "what worked", "files": "changed"}


@app.command(rich_help_panel="Start here")
def demo() -> None:
    """See it work, in a temporary store and with no API key."""
    with TemporaryDirectory() as folder, Memory(Path(folder) / "demo.db") as memory:
        user = memory.user("demo")
        _talk(user)
        _ask(user)
        _hand_off(memory.user("demo", "shop"))
        _forget(user, Path(folder))


def _step(title: str) -> None:
    typer.secho(title, bold=True)


def _talk(user: User) -> None:
    _step("1. It learns who you are from what you say, and keeps that current.")
    for n, text in enumerate(SAID):
        thread = user.thread(f"chat-{n}")
        thread.add("user", text)
        outcome = "; ".join(map(_outcome, thread.promote().changes))
        say(f"   {text:38}-> {outcome or 'no fact'}")


def _outcome(change: Change) -> str:
    replaces = f", replaces #{change.replaced}" if change.replaced else ""
    return f"{change.fact.section} #{change.fact.id}{replaces}"


def _ask(user: User) -> None:
    _step("2. In a new conversation, the model is sent:")
    thread = user.thread("dinner")
    thread.add("user", QUESTION)
    [message] = thread.window(budget=8000, recall=1000).openai()
    for line in filter(None, message["content"].splitlines()):
        say(f"   {line}")


def _hand_off(project: User) -> None:
    _step("3. A coding agent picks up where it left off, from a digest of its work:")
    thread = project.thread("yesterday")
    thread.add("user", TASK)
    for kind, text, passed in WORK:
        thread.add("assistant", text, metadata={"work": kind, "passed": passed})
    thread.add("assistant", ANSWER)
    digest = thread.digest()
    for part, lines in digest.parts().items() if digest else ():
        say(f"   {LABELS.get(part, part):13}{' '.join(line.text for line in lines)}")


def _forget(user: User, folder: Path) -> None:
    before = _copies_on_disk(folder)
    [hit] = user.recall(ALLERGEN, k=1)
    user.forget(hit.id)
    after = _copies_on_disk(folder)
    _step(f'4. Forget #{hit.id}. Copies of "{ALLERGEN}" on disk: {before} before, {after} after.')


def _copies_on_disk(folder: Path) -> int:
    return sum(file.read_bytes().count(ALLERGEN.encode()) for file in folder.iterdir())
