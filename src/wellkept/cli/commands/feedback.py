from typing import Annotated

from typer import Option

from wellkept import InvalidInput
from wellkept.cli import options as opt
from wellkept.cli.output import describe, print_json, say
from wellkept.cli.session import Session, command


@command("Correct and forget")
def app(
    session: Session,
    id: opt.Id,
    helpful: Annotated[
        bool | None, Option("--helpful/--unhelpful", help="Raise or lower its importance.")
    ] = None,
    as_json: opt.Json = False,
) -> None:
    """Say whether a fact helped, so that it ranks higher or lower."""
    if helpful is None:
        raise InvalidInput("Give --helpful or --unhelpful.")
    fact = session.user.feedback(id, helpful=helpful)
    print_json(fact) if as_json else say(f"Importance is {fact.importance:g} for {describe(fact)}")
