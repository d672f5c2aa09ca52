from typing import Annotated

from typer import Option

from wellkept.cli.output import progress_bar, say
from wellkept.cli.session import Session, command


@command("The store")
def app(
    session: Session,
    embedder: Annotated[
        str | None, Option(help="The one to switch to. Default: $WELLKEPT_EMBEDDER.")
    ] = None,
) -> None:
    """Embed what is waiting or damaged, or switch the whole store to another embedder.

    It is safe to interrupt and run again.
    """
    memory = session.open(embedder=embedder)
    with progress_bar("Embedding") as progress:
        count = memory.reindex(progress)
    say(f"The index is up to date. Items embedded: {count:,}.")
    if embedder:
        say(f"From now on, set WELLKEPT_EMBEDDER={embedder}")
