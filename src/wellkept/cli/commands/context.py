from typing import Annotated

from typer import Argument, Option

from wellkept.cli import options as opt
from wellkept.cli.output import print_json, say, warn
from wellkept.cli.session import Session, command


@command("Recall")
def app(
    session: Session,
    query: Annotated[str | None, Argument(help="What the agent has been asked.")] = None,
    budget: Annotated[int, Option(help="The most tokens to use.")] = 1500,
    kinds: opt.Kinds = None,
    as_json: opt.Json = False,
) -> None:
    """Print the block that goes into a prompt."""
    context = session.user.context(query, budget=budget, kinds=kinds or ("fact", "log"))
    if as_json:
        print_json(context)
    elif context.text:
        say(context.text)
    else:
        warn("Nothing fits this budget." if context.omitted else "Nothing to put in a prompt yet.")
