import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wellkept import InvalidInput
from wellkept.cli.output import warn
from wellkept.cli.session import Session, command


@command("Move and sync")
def app(
    session: Session,
    file: Annotated[str, Argument(help="The file to write, or - for standard output.")] = "-",
    everything: Annotated[bool, Option("--all", help="Every scope in the store.")] = False,
    everywhere: Annotated[
        bool, Option("--everywhere", help="The user's scopes in each project and environment.")
    ] = False,
) -> None:
    """Write a scope, or the whole store, as JSON Lines that `import` reads back."""
    if everything and everywhere:
        raise InvalidInput("Give --all for every user, or --everywhere for one, and not both.")
    to, own = sys.stdout.buffer if file == "-" else Path(file), session.user.scope
    if everything or everywhere:
        count = session.memory.export(to, user=own.user if everywhere else None)
    else:
        count = session.user.export(to)
    warn(f"Items exported: {count:,}.")
    if everything:
        return
    if not (everywhere or own.shared) and set(session.memory.scopes(user=own.user)) - {own}:
        warn("This user has more in other projects or environments. --everywhere takes it all.")
    elif not count and session.memory.scopes():
        warn("Other scopes do hold something. Choose one with --user, or take them all with --all.")
