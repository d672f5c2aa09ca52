from typing import Annotated

from typer import Option

from wellkept.cli import options as opt
from wellkept.cli.output import print_json, table, with_period
from wellkept.cli.session import Session, command


@command("Recall")
def app(
    session: Session,
    section: opt.FromSection = None,
    tags: opt.Tags = None,
    where: opt.Where = None,
    retired: Annotated[bool, Option("--retired", help="List the retired facts instead.")] = False,
    limit: Annotated[int | None, Option(help="The most to list.")] = None,
    after: Annotated[int | None, Option(help="Start after this id.")] = None,
    as_json: opt.Json = False,
    upcoming: Annotated[
        bool, Option("--upcoming", help="List the facts that are yet to begin.")
    ] = False,
    source: opt.FromSource = None,
    since: opt.Since = None,
    until: opt.Until = None,
) -> None:
    """List the current facts."""
    facts = session.user.facts(
        section=section,
        tags=tags or (),
        where=opt.parse_json(where, "--where"),
        retired=retired,
        limit=limit,
        after=after,
        upcoming=upcoming,
        source=source,
        since=since,
        until=until,
    )
    if as_json:
        return print_json(facts)
    zone = session.memory.timezone
    rows = (
        (f.id, f.at.astimezone(zone).date(), "*" * f.pinned, f.section, f.key, with_period(f, zone))
        for f in facts
    )
    table(("Id", "Since", "Pin", "Section", "Key", "Text"), rows, empty="No facts.")
