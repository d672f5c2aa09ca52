"""Options that several commands take."""

import json
from typing import Annotated, Any

from typer import Argument, Option

from wellkept import InvalidInput

TIME = "2026-03-01 or 2026-03-01T09:30"

Id = Annotated[int, Argument(help="An id, as `list` and `recall` show it.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show what would happen, and change nothing.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask.")]
Tags = Annotated[list[str] | None, Option("--tag", help="A tag; repeat it for more.")]
Kinds = Annotated[
    list[str] | None,
    Option("--kind", help="fact, log, message or document; repeatable. Default: fact and log."),
]
Key = Annotated[str | None, Option(help="What the fact is about. One fact per key is current.")]
Section = Annotated[str | None, Option(help="The heading that the fact stands under.")]
Source = Annotated[str | None, Option(help="Who or what wrote this.")]
Metadata = Annotated[str | None, Option(help="A JSON object.")]
Where = Annotated[str | None, Option(help='Conditions on metadata, as in {"size": {"$gte": 5}}.')]
At = Annotated[str | None, Option(help=f"When, if not now: {TIME}.")]
Since = Annotated[str | None, Option(help=f"From this time on: {TIME}.")]
Until = Annotated[str | None, Option(help="Up to and including this time.")]
AllowSecrets = Annotated[
    bool, Option("--allow-secrets", help="Store text even if it looks like a credential.")
]


def parse_json(written: str | None, option: str) -> Any:
    try:
        return None if written is None else json.loads(written)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{option} is not valid JSON: {error}.") from None
