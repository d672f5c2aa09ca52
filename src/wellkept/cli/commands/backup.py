from pathlib import Path
from typing import Annotated

from typer import Argument

from wellkept.cli.output import say, warn
from wellkept.cli.session import Session, command


@command("The store")
def app(session: Session, file: Annotated[Path, Argument(help="A new file to write.")]) -> None:
    """Copy the whole store to a new SQLite file, even while it is in use."""
    session.memory.backup(file)
    if not session.memory.scopes():
        warn(f"Warning: {session.memory.location} is empty. Is it the store that you meant?")
    protection = "encrypted with the same key" if session.memory.encrypted else "not encrypted"
    say(f"Backed up to {file} ({protection}). To go back to it: wellkept restore {file}")
