from typing import Annotated

from typer import Argument, Option

from wellkept import InvalidInput
from wellkept.cli import options as opt
from wellkept.cli.output import describe, print_json, say, shorten, table, when
from wellkept.cli.session import Session, command


@command("Remember")
def app(
    session: Session,
    text: Annotated[str | None, Argument(help="What happened, or - for standard input.")] = None,
    tags: opt.Tags = None,
    at: opt.At = None,
    source: opt.Source = None,
    metadata: opt.Metadata = None,
    allow_secrets: opt.AllowSecrets = False,
    since: opt.Since = None,
    until: opt.Until = None,
    limit: Annotated[int | None, Option(help="Read only the latest this many.")] = None,
    as_json: opt.Json = False,
) -> None:
    """Add to the log or, with no text, read it."""
    if text is not None:
        if since or until or limit:
            raise InvalidInput(
                "--since, --until and --limit are for reading. To date it, use --at."
            )
        entry = session.user.log(
            opt.read_text(text),
            at=at,
            tags=tags or (),
            source=source,
            metadata=opt.parse_json(metadata, "--metadata"),
            allow_secrets=allow_secrets,
        )
        return print_json(entry) if as_json else say(f"Added to the {describe(entry)}")
    if at or source or metadata:
        raise InvalidInput("--at, --source and --metadata describe a new entry. Give its text.")
    found = [
        (user, entry)
        for user in session.visible(as_json)
        for entry in user.logs(since, until, tags=tags or (), newest_first=True, limit=limit)
    ]
    found = sorted(found, key=lambda each: each[1].at, reverse=True)[:limit][::-1]
    if as_json:
        return print_json([entry for _, entry in found])
    zone = session.memory.timezone
    rows = (
        (e.id, session.label(user), when(e.at, zone), e.section, ", ".join(e.tags), shorten(e.text))
        for user, e in found
    )
    table(("Id", "Project", "When", "Section", "Tags", "Text"), rows, empty="No log entries.")
