import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wellkept import InvalidInput, Synced
from wellkept.cli import options as opt
from wellkept.cli.output import print_json, say, shorten, warn
from wellkept.cli.session import Session, command

LISTED = 20


@command("Move and sync")
def app(
    session: Session,
    folder: Annotated[Path, Argument(help="The folder of MEMORY.md and memory/YYYY-MM-DD.md.")],
    watch: Annotated[bool, Option("--watch", help="Keep syncing until Ctrl-C.")] = False,
    dry_run: opt.DryRun = False,
    unlink: Annotated[bool, Option("--unlink", help="Stop keeping it in step.")] = False,
    allow_secrets: opt.AllowSecrets = False,
    as_json: opt.Json = False,
) -> None:
    """Keep a folder of Markdown and this scope in step, both ways."""
    if watch + dry_run + unlink > 1:
        raise InvalidInput("Give only one of --watch, --dry-run and --unlink.")
    show = print_json if as_json else _show
    user = session.user_of(session.open(allow_secrets=allow_secrets))
    if unlink:
        user.unlink(folder)
        print_json({"unlinked": str(folder)}) if as_json else say(f"Unlinked {folder}.")
    elif watch:
        with suppress(KeyboardInterrupt):
            for synced in user.watch(folder):
                show(synced)
                sys.stdout.flush()
    else:
        show(user.sync(folder, dry_run=dry_run))


def _show(synced: Synced) -> None:
    listed = synced.changes if synced.dry_run else synced.changes[:LISTED]
    if listed:
        say("This would change the store:" if synced.dry_run else "In the store:")
    for change in listed:
        text = shorten(" ".join(change.text.split()))
        say(f"  {change.action}{f' {change.id}' if change.id else ''}: {text}")
    if more := len(synced.changes) - len(listed):
        say(f"  and {more:,} more")
    if synced.files and synced.dry_run:
        say(f"This would change the files:\n{synced.diff.rstrip()}")
    elif synced.files:
        more = len(synced.files[LISTED:])
        say(f"Wrote {', '.join(synced.files[:LISTED])}{f' and {more:,} more' if more else ''}")
    if not synced.changed:
        say("Nothing to change.")
    for heading, notices in (("Conflict", synced.conflicts), ("Skipped", synced.skipped)):
        for notice in notices:
            line = f":{notice.line}" if notice.line else ""
            warn(f"{heading}: {notice.file}{line}: {notice.message}")
