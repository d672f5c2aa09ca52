from typing import Annotated

from typer import Argument

from wellkept.cli import options as opt
from wellkept.cli.output import describe, print_json, say
from wellkept.cli.session import Session, command


@command("Correct and forget")
def app(
    session: Session,
    keep_id: Annotated[int, Argument(help="The fact whose wording stays.")],
    other_id: Annotated[int, Argument(help="The fact that goes into its history.")],
    as_json: opt.Json = False,
) -> None:
    """Make one fact of two that say the same."""
    fact = session.user.merge(keep_id, other_id)
    print_json(fact) if as_json else say(f"Merged {other_id} into {describe(fact)}")
