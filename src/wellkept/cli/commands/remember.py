from typing import Annotated, Any

from typer import Argument, Option

from wellkept.cli import options as opt
from wellkept.cli.output import describe, print_json, say, when
from wellkept.cli.session import Session, command


@command("Remember")
def app(
    session: Session,
    text: Annotated[str, Argument(help="The fact, in a sentence, or - for standard input.")],
    key: opt.Key = None,
    section: opt.Section = None,
    tags: opt.Tags = None,
    importance: Annotated[float | None, Option(help="From 0 to 1. A new fact has 0.5.")] = None,
    pinned: Annotated[bool, Option("--pin", "--pinned", help="Keep it in every prompt.")] = False,
    replaces: Annotated[int | None, Option(help="The id of the fact this one outdates.")] = None,
    at: opt.At = None,
    source: opt.Source = None,
    metadata: opt.Metadata = None,
    allow_secrets: opt.AllowSecrets = False,
    as_json: opt.Json = False,
    until: opt.End = None,
    reason: opt.Reason = None,
) -> None:
    """Keep a fact."""
    given: dict[str, Any] = {} if importance is None else {"importance": importance}
    fact = session.user.remember(
        opt.read_text(text),
        key=key,
        section=section,
        tags=tags or (),
        pinned=pinned,
        replaces=replaces,
        at=at,
        source=source,
        metadata=opt.parse_json(metadata, "--metadata"),
        allow_secrets=allow_secrets,
        until=until,
        reason=reason,
        **given,
    )
    if as_json:
        return print_json(fact)
    say(f"Remembered {describe(fact)}")
    zone = session.memory.timezone
    if fact.status == "upcoming":
        say(f"It begins on {when(fact.at, zone)}.")
    if fact.status == "past":
        say(
            "It has ended, so it went into history."
            if until
            else "A later version is known, so this one went into its history."
        )
    elif fact.until:
        say(f"It holds until {when(fact.until, zone)}.")
    verb = "will replace" if fact.status == "upcoming" else "replaces"
    for older in session.user.history(fact.id):
        if older.until == fact.at and older.id != fact.id:
            say(f"It {verb} {describe(older)}")
