from typing import Annotated

from typer import Argument, Option

from wellkept.cli import options as opt
from wellkept.cli.output import describe, print_json, say
from wellkept.cli.session import Session, command


@command("Remember")
def app(
    session: Session,
    text: Annotated[str, Argument(help="The fact, in a sentence, or - for standard input.")],
    key: opt.Key = None,
    section: opt.Section = None,
    tags: opt.Tags = None,
    importance: Annotated[float, Option(help="From 0 to 1.")] = 0.5,
    pinned: Annotated[bool, Option("--pin", "--pinned", help="Keep it in every prompt.")] = False,
    replaces: Annotated[int | None, Option(help="The id of the fact this one outdates.")] = None,
    at: opt.At = None,
    source: opt.Source = None,
    metadata: opt.Metadata = None,
    allow_secrets: opt.AllowSecrets = False,
    as_json: opt.Json = False,
) -> None:
    """Keep a fact."""
    fact = session.user.remember(
        opt.read_text(text),
        key=key,
        section=section,
        tags=tags or (),
        importance=importance,
        pinned=pinned,
        replaces=replaces,
        at=at,
        source=source,
        metadata=opt.parse_json(metadata, "--metadata"),
        allow_secrets=allow_secrets,
    )
    if as_json:
        return print_json(fact)
    say(f"Remembered {describe(fact)}")
    if fact.until:
        say("A later version is known, so this one went into its history.")
    for older in session.user.history(fact.id):
        if older.until == fact.at and older.id != fact.id:
            say(f"It replaces {describe(older)}")
