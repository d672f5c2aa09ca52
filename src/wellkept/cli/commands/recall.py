from datetime import tzinfo
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wellkept import Fact, Hit, LogEntry
from wellkept.cli import options as opt
from wellkept.cli.output import print_json, shorten, table, when, with_period
from wellkept.cli.session import Session, command


@command("Recall")
def app(
    session: Session,
    query: Annotated[str, Argument(help="A question, some words, or a date.")],
    k: Annotated[int, Option("-k", "--k", "--limit", help="How many hits.")] = 10,
    kinds: opt.Kinds = None,
    tags: opt.Tags = None,
    where: opt.Where = None,
    since: opt.Since = None,
    until: opt.Until = None,
    as_of: Annotated[str | None, Option(help="Search what was true at this time.")] = None,
    explain: Annotated[bool, Option("--explain", help="Show what makes up each score.")] = False,
    as_json: opt.Json = False,
    section: opt.FromSection = None,
    source: opt.FromSource = None,
) -> None:
    """Search by meaning and by keyword, also in the repository that you are in."""
    hits = session.joined(as_json).recall(
        query,
        k=k,
        kinds=kinds or opt.default_kinds(as_json),
        tags=tags or (),
        where=opt.parse_json(where, "--where"),
        since=since,
        until=until,
        as_of=as_of,
        section=section,
        source=source,
        mark_used=as_json,  # a table is for a person, who is only looking
    )
    if as_json:
        return print_json(hits)
    zone = session.memory.timezone
    rows = (
        (
            hit.id,
            _place(hit.origin or ""),
            hit.kind,
            when(hit.at, zone),
            f"{hit.score:.2f}",
            _text(hit, zone, explain),
        )
        for hit in hits
    )
    table(("Id", "Project", "Kind", "When", "Score", "Text"), rows, empty="Nothing found.")


def _place(origin: str) -> str:
    """A project by the name of its folder, and a shared scope in full."""
    return Path(origin.removeprefix("project:")).name if origin.startswith("project:") else origin


def _text(hit: Hit, zone: tzinfo, explain: bool) -> str:
    text = with_period(hit.item, zone) if isinstance(hit.item, Fact) else shorten(hit.text)
    if isinstance(hit.item, LogEntry) and hit.item.section:
        text = f"{hit.item.section}: {text}"
    if not explain:
        return text
    largest_first = sorted(hit.signals.items(), key=lambda signal: -abs(signal[1]))
    reasons = ", ".join(f"{name} {share:+.2f}" for name, share in largest_first if share)
    return f"{text}\n  {reasons}"
