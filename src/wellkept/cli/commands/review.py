import sys
from datetime import timedelta
from functools import partial
from typing import Annotated

from typer import Option

from wellkept import ModelError, limits
from wellkept.cli import options as opt
from wellkept.cli import reviewing
from wellkept.cli.output import print_json, say, warn
from wellkept.cli.session import Session, command


@command("Correct and forget")
def app(
    session: Session,
    days: Annotated[
        int,
        Option(
            min=0, max=limits.SPAN_DAYS, help="A fact is stale if not referenced for this long."
        ),
    ] = 30,
    limit: Annotated[int | None, Option(min=1, help="The most findings of each kind.")] = None,
    model: Annotated[
        str | None,
        Option(
            envvar="WELLKEPT_MODEL",
            help="anthropic:ID or openai:ID, to judge the facts and what recent events say.",
        ),
    ] = None,
    interactive: Annotated[
        bool | None,
        Option(
            "--interactive/--list", help="Ask about each, or only list. Default: ask a terminal."
        ),
    ] = None,
    as_json: opt.Json = False,
) -> None:
    """Go through facts that are stale, conflict or repeat each other."""
    memory = session.open(model=model or None)
    user = session.user_of(memory)
    review = partial(user.review, stale_after=timedelta(days), limit=limit)
    if as_json:
        return print_json(review())
    try:
        found = review()
    except ModelError as error:
        warn(f"Going on without the model. {error}")
        found = review(use_model=False)
    findings = reviewing.findings(found, days, memory.timezone)
    if interactive is None:
        interactive = sys.stdin.isatty() and sys.stdout.isatty()
    if not findings:
        say("There is nothing to review.")
    elif interactive:
        reviewing.go_through(user, findings)
    else:
        reviewing.print_list(findings)
