import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wellkept.cli.output import warn
from wellkept.cli.session import Session, command


@command("Move and sync")
def app(
    session: Session,
    file: Annotated[str, Argument(help="The file to write, or - for standard output.")] = "-",
    everything: Annotated[bool, Option("--all", help="Every scope in the store.")] = False,
) -> None:
    """Write a scope, or the whole store, as JSON Lines that `import` reads back."""
    source = session.memory if everything else session.user
    count = source.export(sys.stdout.buffer if file == "-" else Path(file))
    warn(f"Items exported: {count:,}.")
    if not (count or everything) and session.memory.scopes():
        warn("Other scopes do hold something. Choose one with --user, or take them all with --all.")
