import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wellkept import Imported
from wellkept.cli import options as opt
from wellkept.cli.output import print_json, progress_bar, say
from wellkept.cli.session import Session, command

LISTED = 20


@command("Move and sync")
def app(
    session: Session,
    file: Annotated[str, Argument(help="The file to read, or - for standard input.")],
    thread: Annotated[
        str | None, Option(help="The thread for a transcript. Default: the file's name.")
    ] = None,
    allow_secrets: opt.AllowSecrets = False,
    as_json: opt.Json = False,
) -> None:
    """Take in an export, a mem0 dump, an MCP memory file, facts as JSON or a chat transcript.

    Each record goes to the user that the file names for it, unless you give --user. Either all of
    the file is imported or none of it, and importing it again adds nothing.
    """
    if "user" in session.given:
        import_ = session.user.import_
    else:
        import_ = partial(
            session.memory.import_,
            project=session.given.get("project"),
            environment=session.given.get("environment"),
        )
    with progress_bar("Importing") as progress:
        imported = import_(
            sys.stdin.buffer if file == "-" else Path(file),
            thread=thread,
            allow_secrets=allow_secrets,
            progress=progress,
        )
    print_json(imported) if as_json else say("\n".join(_report(imported)))


def _report(imported: Imported) -> Iterator[str]:
    yield f"Added {imported.added:,}, already there {imported.present:,} ({imported.format} file)."
    for scope in imported.scopes[:LISTED]:
        yield f"  user {scope.user}, project {scope.project}, environment {scope.environment}"
    if len(imported.scopes) > LISTED:
        yield f"  and {len(imported.scopes) - LISTED:,} more scopes"
    if imported.renumbered:
        yield "This store had already given out the file's ids, so the new items have other ones."
    if imported.skipped:
        yield f"Skipped {len(imported.skipped):,}:"
        yield from (f"  {skipped.position}: {skipped.reason}" for skipped in imported.skipped)
