from datetime import timedelta
from typing import Annotated

from typer import Option

from wellkept import InvalidInput, limits
from wellkept.cli import options as opt
from wellkept.cli.output import describe, print_json, say
from wellkept.cli.session import Session, command


@command("Correct and forget")
def app(
    session: Session,
    days: Annotated[
        int | None,
        Option(min=0, max=limits.SPAN_DAYS, help="Retire facts not referenced for this long."),
    ] = None,
    max_facts: Annotated[
        int | None, Option(min=0, help="Retire the least important until this many remain.")
    ] = None,
    dry_run: opt.DryRun = False,
    as_json: opt.Json = False,
) -> None:
    """Retire facts by age or number. Pinned facts stay."""
    if days is None and max_facts is None:
        raise InvalidInput("Give --days, --max-facts or both.")
    facts = session.user.prune(
        stale_after=None if days is None else timedelta(days), max_facts=max_facts, dry_run=dry_run
    )
    if as_json:
        return print_json(facts)
    if not facts:
        return say("There is nothing to retire.")
    say(f"This would retire {len(facts):,}:" if dry_run else f"Retired {len(facts):,}:")
    for fact in facts:
        say(f"  {describe(fact)}")
    if not dry_run:
        say("To bring one back: wellkept restore ID")
