from typing import Annotated, Any

from typer import Option

from wellkept.cli import options as opt
from wellkept.cli.output import print_json, table, with_period
from wellkept.cli.session import Session, command
from wellkept.integrations.coding_agents.scopes import PERSONAL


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
    """List the current facts, with those of the repository that you are in."""
    only: dict[str, Any] = {
        "section": section,
        "where": opt.parse_json(where, "--where"),
        "retired": retired,
        "limit": limit,
        "after": after,
        "upcoming": upcoming,
        "source": source,
        "since": since,
        "until": until,
    }
    if as_json:
        return print_json(session.user.facts(tags=tags or (), **only))
    asked = [(user, tags or []) for user in session.visible(as_json)]
    if session.sees_folder(as_json):
        asked += [(user, [*(tags or ()), PERSONAL]) for user in session.here.other_folders]
    found = [(user, fact) for user, wanted in asked for fact in user.facts(tags=wanted, **only)]
    zone = session.memory.timezone
    rows = (
        (
            fact.id,
            session.label(user),
            fact.at.astimezone(zone).date(),
            "*" * fact.pinned,
            fact.section,
            fact.key,
            with_period(fact, zone),
        )
        for user, fact in sorted(found, key=lambda each: each[1].id)[:limit]
    )
    table(("Id", "Project", "Since", "Pin", "Section", "Key", "Text"), rows, empty="No facts.")
