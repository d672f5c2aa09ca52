"""Options that several commands take."""

import io
import json
import sys
from typing import Annotated, Any, get_args

from typer import Argument, Option

from wellkept import InvalidInput, Kind, limits

TIME = "2026-03-01 or 2026-03-01T09:30"

Id = Annotated[int, Argument(help="An id, as `list` and `recall` show it.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show what would happen, and change nothing.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask.")]
Tags = Annotated[list[str] | None, Option("--tag", help="A tag; repeat it for more.")]
Kinds = Annotated[
    list[str] | None,
    Option(
        "--kind",
        help="fact, log, message or document; repeatable. Default: all; with --json, fact and log.",
    ),
]
Key = Annotated[str | None, Option(help="What the fact is about. One fact per key is current.")]
Section = Annotated[str | None, Option(help="The heading that the fact stands under.")]
Source = Annotated[str | None, Option(help="Who or what wrote this.")]
Metadata = Annotated[str | None, Option(help="A JSON object.")]
Where = Annotated[str | None, Option(help='Conditions on metadata, as in {"size": {"$gte": 5}}.')]
At = Annotated[str | None, Option(help=f"When, if not now: {TIME}.")]
Since = Annotated[str | None, Option(help=f"From this time on: {TIME}.")]
Until = Annotated[str | None, Option(help="Up to and including this time.")]
End = Annotated[str | None, Option(help=f"The last day or moment that it holds: {TIME}.")]
Reason = Annotated[str | None, Option(help="Why the fact that ends is no longer true.")]
FromSection = Annotated[str | None, Option(help="Only facts under this heading.")]
FromSource = Annotated[str | None, Option(help="Only what this source wrote.")]
AllowSecrets = Annotated[
    bool, Option("--allow-secrets", help="Store text even if it looks like a credential.")
]


def default_kinds(as_json: bool) -> tuple[str, ...]:
    """A person is shown every kind. What programs parse has only facts and the log."""
    return ("fact", "log") if as_json else get_args(Kind)


def read_text(given: str) -> str:
    """The text, or for `-` what is piped in."""
    if given != "-":
        return given
    piped = io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig")
    try:
        text = piped.read(limits.TEXT_CHARS + 2).removesuffix("\n")
    except UnicodeDecodeError:
        raise InvalidInput("Standard input is not UTF-8 text.") from None
    if len(text) > limits.TEXT_CHARS:
        raise InvalidInput(f"Standard input is over the limit of {limits.TEXT_CHARS:,} characters.")
    return text


def parse_json(written: str | None, option: str) -> Any:
    try:
        return None if written is None else json.loads(written)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{option} is not valid JSON: {error}.") from None
