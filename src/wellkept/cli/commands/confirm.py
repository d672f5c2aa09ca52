from typing import Annotated

from typer import Argument

from wellkept.cli import options as opt
from wellkept.cli.output import describe, print_json, say
from wellkept.cli.session import Session, command


@command("Correct and forget")
def app(
    session: Session,
    ids: Annotated[list[int], Argument(help="The ids of one or more facts.")],
    as_json: opt.Json = False,
) -> None:
    """Say that facts still hold. Review will not pair them with each other again."""
    facts = session.user.confirm(*ids)
    if as_json:
        return print_json(facts)
    for fact in facts:
        say(f"Confirmed {describe(fact)}")
