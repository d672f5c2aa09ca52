from typing import Annotated

from typer import Argument

from wellkept.cli import options as opt
from wellkept.cli.output import describe, print_json, say
from wellkept.cli.session import Session, command


@command("Correct and forget")
def app(
    session: Session,
    old_id: Annotated[int, Argument(help="The fact that is no longer true.")],
    new_id: Annotated[int, Argument(help="The stored fact that takes its place.")],
    as_json: opt.Json = False,
    reason: opt.Reason = None,
) -> None:
    """End one fact in favour of another that is already stored."""
    fact = session.user.replace(old_id, new_id, reason=reason)
    print_json(fact) if as_json else say(f"Replaced {old_id} with {describe(fact)}")
