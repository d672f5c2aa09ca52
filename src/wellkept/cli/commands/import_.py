import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from wellkept import Imported, Memory, ModelError, Scope
from wellkept.cli import options as opt
from wellkept.cli.output import print_json, progress_bar, say, warn
from wellkept.cli.session import Session, command

LISTED = 20
LATER = "`wellkept reindex` adds search by meaning."


@command("Move and sync")
def app(
    session: Session,
    file: Annotated[str, Argument(help="A file, a zip, a folder, or - for standard input.")],
    thread: Annotated[
        str | None, Option(help="The thread for a transcript. Default: the file's name.")
    ] = None,
    defer: Annotated[
        bool, Option("--defer", help="Stop once it is found by keyword, and embed later.")
    ] = False,
    include_forgotten: Annotated[
        bool, Option("--include-forgotten", help="Bring back what was forgotten or deleted.")
    ] = False,
    profile: Annotated[
        bool, Option("--profile", help="Then make facts of the conversations, oldest first.")
    ] = False,
    allow_secrets: opt.AllowSecrets = False,
    as_json: opt.Json = False,
) -> None:
    """Take in your chat history, your notes, or another tool's memories.

    It reads the exports of ChatGPT, claude.ai and wellkept, the transcripts of Claude Code, Codex
    and Gemini CLI, Markdown notes, mem0 dumps, MCP memory files, and facts or messages as JSON.
    Each record goes to its own user and project, unless you give --user or --project. Importing
    again adds only what is new. The exclusions and the time to live from `setup` hold here too.
    """
    with progress_bar("Importing") as progress:
        into = session.user if "shared" in session.given else session.memory
        imported = into.import_(
            sys.stdin.buffer if file == "-" else Path(file),
            **_destination(session),
            thread=thread,
            allow_secrets=allow_secrets,
            include_forgotten=include_forgotten,
            defer=True,
            progress=progress,
        )
    if not as_json:
        say("\n".join(report(imported)))
    if imported.pending and not defer:
        embed(session.memory, imported)
        imported = replace(imported, pending=0)
    changes = build_profiles(session.memory, imported.scopes) if profile else 0
    if imported.added and (advice := session.memory.language_advice()):
        warn(advice)
    if as_json:
        return print_json(imported)
    if imported.pending:
        say(f"It is found by keyword now. {LATER}")
    if profile:
        say(f"Changes to the profile: {changes:,}. To see it: wellkept profile")
    elif imported.threads or (imported.added and imported.format == "transcript"):
        say("To make a profile of these conversations, run this again with --profile.")


def build_profiles(memory: Memory, scopes: Iterable[Scope]) -> int:
    """Read the unread conversations of each scope, and return the number of changes."""
    changes = 0
    for scope in scopes:
        handle = memory.shared if scope.shared else memory.user
        user = handle(scope.shared or scope.user, scope.project, scope.environment)
        changes += len(user.build_profile().changes)
    return changes


def _destination(session: Session) -> dict[str, Any]:
    names = () if "shared" in session.given else ("user", "project", "environment")
    return {name: session.given.get(name) for name in names}


def embed(memory: Memory, imported: Imported) -> None:
    if sys.stderr.isatty():
        warn("It is found by keyword now. Embedding, newest first; Ctrl-C stops that safely.")
    try:
        with progress_bar("Embedding") as progress:
            memory.embed_pending(progress, scopes=imported.scopes)
    except KeyboardInterrupt:
        warn(f"Stopped. All is stored, and found by keyword. {LATER}")
        raise Exit(130) from None
    except ModelError as error:
        raise ModelError(f"{error} All is stored, and found by keyword. {LATER}") from error


def report(imported: Imported) -> Iterator[str]:
    yield f"Added {imported.added:,}, already there {imported.present:,} ({imported.format} file)."
    for scope in imported.scopes[:LISTED]:
        whose = f"shared {scope.shared}" if scope.shared else f"user {scope.user}"
        yield f"  {whose}, project {scope.project}, environment {scope.environment}"
    if len(imported.scopes) > LISTED:
        yield f"  and {len(imported.scopes) - LISTED:,} more scopes"
    if imported.threads:
        yield f"Conversations with new messages: {imported.threads:,}."
    if imported.removed:
        yield f"Sections removed, as they have left their files: {imported.removed:,}."
    if imported.forgotten:
        yield (
            f"Left out as forgotten or deleted: {imported.forgotten:,}. "
            "To bring them back, add --include-forgotten."
        )
    if imported.renumbered:
        yield "This store had already given out the file's ids, so the new items have other ones."
    if imported.skipped:
        yield f"Skipped {len(imported.skipped):,}:"
        yield from (f"  {skipped.position}: {skipped.reason}" for skipped in imported.skipped)
