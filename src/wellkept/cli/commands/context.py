from typing import Annotated

from typer import Argument, Option

from wellkept.cli import options as opt
from wellkept.cli.output import print_json, say, warn
from wellkept.cli.session import Session, command
from wellkept.integrations.coding_agents.recall import ABOUT_THEM


@command("Recall")
def app(
    session: Session,
    query: Annotated[str | None, Argument(help="What the agent has been asked.")] = None,
    budget: Annotated[int, Option(help="The most tokens to use.")] = 1500,
    kinds: opt.Kinds = None,
    as_json: opt.Json = False,
) -> None:
    """Print the block that goes into a prompt, with the repository that you are in."""
    kinds = kinds or [*opt.default_kinds(as_json)]
    block = session.joined(as_json).context(query, budget=budget, kinds=kinds)
    if as_json:
        return print_json(block)
    texts = [block.text]
    if session.sees_folder(as_json) and (found := session.here.personal_facts()):
        texts.append(f"{ABOUT_THEM}\n{session.user.quote(fact for _, fact in found)}")
    if any(texts):
        say("\n\n".join(filter(None, texts)))
    elif block.omitted:
        warn("Nothing fits this budget.")
    else:
        warn("Nothing to put in a prompt yet.")
