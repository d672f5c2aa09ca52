from importlib import import_module
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import parse_qs, urlsplit

from typer import Argument, Option

from wellkept import InvalidInput
from wellkept.cli import options as opt
from wellkept.cli.output import say, warn
from wellkept.cli.session import Session, command


@command("Agents")
def app(
    session: Session,
    agent: Annotated[Literal["claude-code"], Argument(help="The agent to connect.")],
    dry_run: opt.DryRun = False,
    undo: Annotated[bool, Option("--undo", help="Take wellkept out. The memories stay.")] = False,
) -> None:
    """Give Claude Code this memory: its tools, and hooks that load what matters."""
    from wellkept.integrations.claude_code.settings import plan

    changes = plan(None if undo else _options(session))
    if not (undo or dry_run):
        _try_out(session)
    verb = ("Would remove" if undo else "Would set") if dry_run else "Removed" if undo else "Set"
    for change in changes:
        if not dry_run:
            change.save()
        say(f"{change.path}\n  {verb} the {change.summary}")
    if not changes:
        say("There is nothing to undo." if undo else "Claude Code is already set up.")
    elif not (undo or dry_run):
        say("Restart Claude Code to use it. To take it out: wellkept setup claude-code --undo")


def _options(session: Session) -> list[str]:
    """The store and scope that were chosen, in a form that works from any folder."""
    given = dict(session.given)
    if "://" in given.get("db", ""):
        url = urlsplit(given["db"])
        if url.password or "password" in parse_qs(url.query):
            raise InvalidInput(
                "That would write the database's password into Claude Code's settings. "
                "Leave it out of the URL, and put it in ~/.pgpass or PGPASSWORD."
            )
    elif "db" in given:
        given["db"] = str(Path(given["db"]).expanduser().absolute())
    return [f"--{name}={value}" for name, value in given.items()]


def _try_out(session: Session) -> None:
    """Show now what would fail unseen later, and fetch the model, which a hook never waits for."""
    import_module("wellkept.mcp")
    session.user_of(session.memory)  # checks the scope's names
    for check in session.memory.doctor():
        if not check.ok:
            warn(f"Warning ({check.name}): {check.detail}")
    if session.memory.encrypted:
        warn("The key is not saved: start Claude Code with WELLKEPT_ENCRYPTION_KEY set.")
