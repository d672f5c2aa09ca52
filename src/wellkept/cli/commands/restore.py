from pathlib import Path
from typing import Annotated

from typer import Argument

import wellkept
from wellkept.cli import options as opt
from wellkept.cli.output import describe, print_json, say
from wellkept.cli.session import Session, command, confirm

WHAT = "A fact's id, or a file that `backup` wrote."


@command("Correct and forget")
def app(
    session: Session,
    what: Annotated[str, Argument(metavar="ID|FILE", help=WHAT)],
    yes: opt.Yes = False,
    as_json: opt.Json = False,
) -> None:
    """Make a retired or replaced fact current again, or put a backup in the store's place.

    A backup replaces all that every user has in a SQLite store, which nothing else may have open.
    If its key is not the store's, set $WELLKEPT_BACKUP_ENCRYPTION_KEY.
    """
    if what.isdecimal():
        fact = session.user.restore(int(what))
        return print_json(fact) if as_json else say(f"Restored {describe(fact)}")

    def agree(location: str) -> None:
        confirm(f"Replace everything in {location} with {what}?")

    target = session.given.get("db")
    location = wellkept.Memory.restore(Path(what), target, confirm=None if yes else agree)
    if as_json:
        return print_json({"location": location})
    say(f"Restored {location} from {what}.")
    say("What was forgotten since that backup is back, and so are revoked API keys.")
