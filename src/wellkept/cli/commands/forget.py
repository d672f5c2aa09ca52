import sys
from functools import partial
from typing import Annotated

from typer import Argument, Option

from wellkept import Forgotten, InvalidInput
from wellkept.cli import options as opt
from wellkept.cli.output import describe, print_json, printable, say
from wellkept.cli.session import Session, command, confirm

LISTED = 20


@command("Correct and forget")
def app(
    session: Session,
    id: Annotated[int | None, Argument(help="What to forget.")] = None,
    everything: Annotated[bool, Option("--all", help="Erase the whole scope.")] = False,
    dry_run: opt.DryRun = False,
    yes: opt.Yes = False,
    as_json: opt.Json = False,
) -> None:
    """Erase something for good, with its history and all made from it."""
    if everything == (id is not None):
        raise InvalidInput("Give an id, or --all.")
    erase = session.user.erase if id is None else partial(session.user.forget, id)
    if not (yes or dry_run) and (everything or sys.stdin.isatty()):
        confirm(f"{_report(erase(dry_run=True))}\nGo ahead?")
    forgotten = erase(dry_run=dry_run)
    print_json(forgotten) if as_json else say(_report(forgotten))


def _report(forgotten: Forgotten) -> str:
    if not forgotten.items:
        return "There is nothing to erase."
    lines = ["This would erase:" if forgotten.dry_run else "Erased:"]
    lines += [f"  {describe(item)}" for item in forgotten.items[:LISTED]]
    if len(forgotten.items) > LISTED:
        lines.append(f"  and {len(forgotten.items) - LISTED:,} more")
    if forgotten.edited:
        lines.append(f"  its traces in other messages: {len(forgotten.edited)}")
    if forgotten.summaries:
        lines.append(f"  thread summaries: {forgotten.summaries}")
    lines += [f"  its lines in {file}" for file in forgotten.files]
    if forgotten.resembling:
        lines.append("These stay, and resemble it:")
        lines += [f"  {describe(hit.item)}" for hit in forgotten.resembling]
    return printable("\n".join(lines))
