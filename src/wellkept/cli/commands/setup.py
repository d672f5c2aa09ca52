import shlex
import sys
from importlib import import_module
from pathlib import Path
from typing import Annotated
from urllib.parse import parse_qs, urlsplit

import typer
from typer import Argument, Option

from wellkept import TOPICS, InvalidInput, limits
from wellkept.cli import options as opt
from wellkept.cli.commands import import_
from wellkept.cli.output import progress_bar, say, warn
from wellkept.cli.session import Session, command
from wellkept.integrations.coding_agents.descriptions import HOSTS, AgentName, Host
from wellkept.integrations.coding_agents.scopes import has_projects, listed
from wellkept.integrations.coding_agents.settings import SettingsChange, plan_setup, plan_undo
from wellkept.projects import in_repository, project_name
from wellkept.projects.rules import CaptureRules

Folders = list[Path] | None
_WORK = (
    "Now also kept: the names of the files that it changes, the commands that it runs and whether "
    "they pass, one line of each error, what it finds on the way, and the answers that you give it."
)


@command("Agents")
def app(
    session: Session,
    agent: Annotated[AgentName, Argument(help="The agent to connect.")],
    dry_run: opt.DryRun = False,
    undo: Annotated[bool, Option("--undo", help="Take wellkept out. The memories stay.")] = False,
    capture: Annotated[bool, Option(help="Keep what you ask, and what it does.")] = True,
    exclude: Annotated[
        Folders, Option(help="Never capture in this repository, or under this folder; repeatable.")
    ] = None,
    include: Annotated[Folders, Option(help="Take back an --exclude; repeatable.")] = None,
    ttl_days: Annotated[
        int | None,
        Option(
            min=0,
            max=limits.SPAN_DAYS,
            help="Erase a conversation this many days after its last turn. 0 is never.",
        ),
    ] = None,
    topics: Annotated[
        str | None, Option(help="Make facts only on these topics: a,b. Or 'all', or 'none'.")
    ] = None,
    import_history: Annotated[
        bool | None,
        Option("--import/--no-import", help="Import its past conversations. Default: ask."),
    ] = None,
) -> None:
    """Give a coding agent this memory: it keeps your conversations, and recalls what matters.

    --exclude, --ttl-days and --topics hold for all agents, until you change them.
    """
    host = HOSTS[agent]
    if undo:
        changes = plan_undo(host)
        _apply(changes, "Would remove" if dry_run else "Removed", dry_run)
        return say("The memories stay." if changes else "There is nothing to undo.")

    rules = _rules(exclude or [], include or [], ttl_days, topics)
    changes = plan_setup(host, _options(session, host), rules, capture=capture)
    if not dry_run:
        _try_out(session, host)
    _apply(changes, "Would set" if dry_run else "Set", dry_run)
    if not changes:
        say(f"{host.title} is already set up.")
    say("\n" + "\n".join(_what_is_kept(host, rules) if capture else _nothing_is_kept(host)))
    if changes and not dry_run:
        say(f"\n{host.last_step}\nTo take it out: wellkept setup {host.name} --undo")
    if import_history or (capture and import_history is None and not session.is_remote):
        _offer_import(session, host, agreed=bool(import_history), dry_run=dry_run)
    if not dry_run and (advice := session.memory.language_advice()):
        warn(advice)


def _apply(changes: list[SettingsChange], verb: str, dry_run: bool) -> None:
    for change in changes:
        if not dry_run:
            change.save()
        say("\n  ".join([str(change.path), *(f"{verb} the {line}" for line in change.summary)]))


def _rules(
    exclude: list[Path], include: list[Path], ttl_days: int | None, topics: str | None
) -> CaptureRules:
    """The saved rules, with the changes that were asked for."""
    saved = CaptureRules.saved()
    excluded = list(saved.exclude)
    for folder in include:
        exact = str(folder.expanduser().resolve())
        if (name := exact if exact in excluded else _place(folder)) not in excluded:
            raise InvalidInput(
                f"{name} is not excluded. These are: {', '.join(excluded) or 'none'}."
            )
        excluded.remove(name)
    for folder in exclude:
        if not folder.expanduser().is_dir():
            raise InvalidInput(f"There is no folder {folder} to exclude.")
        excluded.append(_place(folder))
    days = saved.ttl_days if ttl_days is None else ttl_days or None
    chosen = saved.topics if topics is None else _topics(topics)
    return CaptureRules(tuple(dict.fromkeys(excluded)), days, chosen)


def _topics(given: str) -> tuple[str, ...] | None:
    names = listed(given)
    if names in (["all"], ["none"]):
        return None if names == ["all"] else ()
    for name in names or [given]:
        if name not in TOPICS:
            raise InvalidInput(
                f"There is no topic {name!r}. Give 'all', 'none' or some of: {', '.join(TOPICS)}."
            )
    return tuple(name for name in TOPICS if name in names)


def _place(folder: Path) -> str:
    """The folder's repository or, outside any, the folder."""
    path = folder.expanduser()
    return project_name(path) if in_repository(path) else str(path.resolve())


def _options(session: Session, host: Host) -> list[str]:
    """The store and scope that were chosen, in a form that works from any folder."""
    given = dict(session.given)
    if "shared" in given:
        raise InvalidInput("Conversations are personal. To read a shared scope, use --with-shared.")
    if "://" in given.get("db", ""):
        url = urlsplit(given["db"])
        if url.password or "password" in parse_qs(url.query):
            raise InvalidInput(
                f"That would write the database's password into {host.title}'s settings. "
                "Leave it out of the URL, and put it in ~/.pgpass or PGPASSWORD."
            )
    elif "db" in given:
        given["db"] = str(Path(given["db"]).expanduser().absolute())
    return [f"--{name.replace('_', '-')}={value}" for name, value in given.items()]


def _try_out(session: Session, host: Host) -> None:
    """Show now what would fail unseen later, and fetch the model, which a hook never waits for."""
    import_module("wellkept.mcp")
    session.user_of(session.memory)  # checks the scope's names
    if not (has_projects(session.memory) or "project" in session.given):
        raise InvalidInput(
            "With this key, all repositories would share one memory. Use a key made with "
            "--any-project or, if you do want one, name it with --project."
        )
    for check in session.memory.doctor():
        if not check.ok:
            warn(f"Warning ({check.name}): {check.detail}")
    if session.memory.encrypted:
        warn(f"The key is not saved: start {host.title} with WELLKEPT_ENCRYPTION_KEY set.")
    if session.memory.api_key:
        warn(f"The key is not saved: start {host.title} with WELLKEPT_API_KEY set.")
    say(f"The memory is in {session.memory.location}\n")


def _what_is_kept(host: Host, rules: CaptureRules) -> list[str]:
    until = "until you erase it (or set --ttl-days)"
    if rules.ttl_days:
        until = f"for {rules.ttl_days:g} days after a conversation's last turn"
    topics = ", ".join(TOPICS if rules.topics is None else rules.topics) or "none"
    return [
        f"Kept: what you ask {host.title} and what it answers, with credentials masked, {until}.",
        *([_WORK] if host.history else []),
        f"Topics on which your own words become facts (see --topics): {topics}.",
        "Not kept: the contents of files, other tool output, and its reasoning.",
        "Each repository has its own memory. Only facts about you, such as your name, are shared.",
        f"Left out: {', '.join(rules.exclude) or 'no repository (see --exclude)'}.",
        f"To capture nothing: wellkept setup {host.name} --no-capture",
    ]


def _nothing_is_kept(host: Host) -> list[str]:
    return [f"Conversations are not kept: only what {host.title} saves with the memory tools."]


def _offer_import(session: Session, host: Host, *, agreed: bool, dry_run: bool) -> None:
    sources = [path for name in host.history for path in sorted(host.folder().glob(name))]
    sources = [path for path in sources if path.is_file() or any(path.iterdir())]
    if not sources:
        return say(f"\n{host.title} has no history that can be imported.") if agreed else None
    what = f"{host.title}'s history and notes from {shlex.join(map(str, sources))}"
    if dry_run:
        return say(f"\nWould {'import' if agreed else 'offer to import'} {what}")
    if not (agreed or sys.stdin.isatty()):
        return say(f"\nTo import {what}, run this again with --import.")
    if not (agreed or typer.confirm(f"\nImport {what}?", default=True)):
        return
    for source in sources:
        with progress_bar("Importing") as progress:
            imported = session.memory.import_(
                source,
                user=session.given.get("user"),
                environment=session.given.get("environment"),
                defer=True,
                progress=progress,
            )
        say("\n".join(import_.report(imported)))
        if imported.pending:
            import_.embed(session.memory, imported)
