from typing import Annotated

from typer import Option

from wellkept.cli import options as opt
from wellkept.cli.output import print_json, shorten, table
from wellkept.cli.session import Session, command


@command("Recall")
def app(
    session: Session,
    section: opt.Section = None,
    tags: opt.Tags = None,
    where: opt.Where = None,
    retired: Annotated[bool, Option("--retired", help="List the retired facts instead.")] = False,
    limit: Annotated[int | None, Option(help="The most to list.")] = None,
    after: Annotated[int | None, Option(help="Start after this id.")] = None,
    as_json: opt.Json = False,
) -> None:
    """List the current facts."""
    facts = session.user.facts(
        section=section,
        tags=tags or (),
        where=opt.parse_json(where, "--where"),
        retired=retired,
        limit=limit,
        after=after,
    )
    if as_json:
        return print_json(facts)
    zone = session.memory.timezone
    rows = (
        (f.id, f.at.astimezone(zone).date(), "*" * f.pinned, f.section, f.key, shorten(f.text))
        for f in facts
    )
    table(("Id", "Since", "Pin", "Section", "Key", "Text"), rows, empty="No facts.")
