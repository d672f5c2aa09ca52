import os
from typing import Annotated

from typer import Option

from wellkept.cli.output import progress_bar, say
from wellkept.cli.session import Session, command


@command("The store")
def app(
    session: Session,
    embedder: Annotated[
        str | None, Option(help="The one to switch to, such as multilingual or english.")
    ] = None,
) -> None:
    """Embed what is waiting or damaged, or switch the whole store to another embedder.

    A switch reads old turns again for the profile. It is safe to interrupt and run again.
    """
    memory = session.open(embedder=embedder)
    with progress_bar("Embedding") as progress:
        count = memory.reindex(progress)
    say(f"The index is up to date. Items embedded: {count:,}.")
    if embedder and os.environ.get("WELLKEPT_EMBEDDER", "") not in ("", embedder):
        say("WELLKEPT_EMBEDDER still names another embedder. Change it, or unset it.")
    if embedder in ("english", "multilingual"):
        say("Agents and servers that have the store open must be started again.")
    elif embedder:
        say(f"From now on, set WELLKEPT_EMBEDDER={embedder}")
