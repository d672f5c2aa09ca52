from typing import Annotated, Any

from typer import Argument, Option

from wellkept import InvalidInput
from wellkept.cli import options as opt
from wellkept.cli.output import describe, print_json, say
from wellkept.cli.session import Session, command


@command("Correct and forget")
def app(
    session: Session,
    id: opt.Id,
    text: Annotated[str | None, Argument(help="The new text, or - for standard input.")] = None,
    key: opt.Key = None,
    section: opt.Section = None,
    tags: opt.Tags = None,
    importance: Annotated[float | None, Option(help="From 0 to 1.")] = None,
    pinned: Annotated[bool | None, Option("--pin/--unpin", help="Pin or unpin it.")] = None,
    source: opt.Source = None,
    metadata: opt.Metadata = None,
    allow_secrets: opt.AllowSecrets = False,
    as_json: opt.Json = False,
    until: opt.End = None,
) -> None:
    """Correct a fact in place.

    An empty --key, --section, --source, --until or --tag clears it.
    If the truth has changed, use: remember --replaces ID
    """
    names = {"key": key, "section": section, "source": source, "until": until}
    changes: dict[str, Any] = {
        "text": text and opt.read_text(text),
        "tags": tags and [tag for tag in tags if tag],
        "importance": importance,
        "pinned": pinned,
        "metadata": opt.parse_json(metadata, "--metadata"),
    }
    if all(value is None for value in (changes | names).values()):
        raise InvalidInput("Give the corrected text, or an option to change.")
    changes |= {name: value or None for name, value in names.items() if value is not None}
    fact = session.user.update(id, allow_secrets=allow_secrets, **changes)
    print_json(fact) if as_json else say(f"Corrected {describe(fact)}")
