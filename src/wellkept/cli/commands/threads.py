from typing import Annotated

from typer import Argument, Option, Typer

from wellkept import Message, NotFound, Thread, ThreadInfo, User, as_dict
from wellkept.cli import options as opt
from wellkept.cli.output import print_json, say, table, warn, when
from wellkept.cli.session import Session, confirm, with_session

app = Typer(no_args_is_help=True, add_completion=False)


@app.callback(rich_help_panel="Agents")
def threads() -> None:
    """List, read, digest, promote, archive and erase conversations."""


Name = Annotated[str, Argument(help="The thread's id, as `threads list` shows it.")]


@app.command("list")
@with_session
def list_(
    session: Session,
    archived: Annotated[
        bool | None, Option("--archived/--open", help="List only these. Default: both.")
    ] = None,
    limit: Annotated[int | None, Option(help="The most to list.")] = None,
    after: Annotated[str | None, Option(help="Start after this thread, in its project.")] = None,
    as_json: opt.Json = False,
) -> None:
    """List the threads, the most recently written first."""
    found = [
        (user, info)
        for user in ([session.holder(after, as_json)] if after else session.visible(as_json))
        for thread in user.threads(archived=archived, limit=limit, after=after)
        if (info := thread.info())
    ]
    found = sorted(found, key=lambda each: each[1].updated_at, reverse=True)[:limit]
    if as_json:
        return print_json([info for _, info in found])
    zone = session.memory.timezone
    rows = (
        (
            info.messages,
            when(info.updated_at, zone),
            when(info.updated_at + info.ttl, zone) if info.ttl else "",
            " ".join(["private"] * info.private + ["archived"] * info.archived),
            session.label(user),
            info.id,
        )
        for user, info in found
    )
    table(
        ("Messages", "Written", "Expires", "State", "Project", "Thread"), rows, empty="No threads."
    )


@app.command()
@with_session
def show(
    session: Session,
    id: Name,
    last: Annotated[int | None, Option(help="Show only the newest this many.")] = None,
    as_json: opt.Json = False,
) -> None:
    """Print a thread's summary and messages."""
    thread, info = _existing(session.holder(id, as_json), id)
    messages = thread.messages() if last is None else thread.last(last)
    if as_json:
        return print_json({"thread": as_dict(info), "messages": messages})
    if info.summary:
        say(f"Summary: {info.summary}\n")
    zone = session.memory.timezone
    rows = ((m.id, when(m.at, zone), m.speaker or m.role, _shown(m)) for m in messages)
    table(("Id", "When", "Who", "Text"), rows, empty="No messages.")


@app.command()
@with_session
def digest(
    session: Session,
    id: Name,
    size: Annotated[int, Option(help="The most characters to quote.")] = 1500,
    as_json: opt.Json = False,
) -> None:
    """Print what a thread was about, what was decided and what is left open."""
    thread, _ = _existing(session.holder(id, as_json), id)
    if not (found := thread.digest(size=size)):
        raise NotFound(f"{id!r} is private, so it has no digest.")
    if as_json:
        return print_json(found)
    rows = ((q.id, name, q.role, q.text) for name, part in found.parts().items() for q in part)
    table(("Id", "Part", "Who", "Text"), rows, empty="Nothing of substance was said.")


@app.command()
@with_session
def promote(
    session: Session,
    id: Name,
    model: Annotated[
        str | None,
        Option(envvar="WELLKEPT_MODEL", help="anthropic:ID or openai:ID, to find more facts."),
    ] = None,
    as_json: opt.Json = False,
) -> None:
    """Make facts from a thread's unread turns. It needs no model."""
    scope = session.holder(id, as_json).scope
    user = session.open(model=model).user(scope.user, scope.project, scope.environment)
    thread, _ = _existing(user, id)
    promotion = thread.promote()
    if as_json:
        return print_json(promotion)
    changed = ((each.fact.id, each.action, each.fact.text) for each in promotion.changes)
    logged = ((entry.id, "log", entry.text) for entry in promotion.logged)
    table(("Id", "Change", "Text"), [*changed, *logged], empty="Nothing new to keep.")
    for reason in promotion.rejected:
        warn(f"Left out: {reason}")


@app.command()
@with_session
def archive(session: Session, id: Name) -> None:
    """Mark a thread as finished. It stays searchable, and a new message reopens it."""
    _existing(session.user, id)[0].archive()
    say(f"Archived {id}.")


@app.command()
@with_session
def private(
    session: Session,
    id: Name,
    off: Annotated[bool, Option("--off", help="Allow it again.")] = False,
) -> None:
    """Keep a thread from being searched, recalled elsewhere or promoted."""
    _existing(session.user, id)[0].set_private(not off)
    say(f"{id} is {'no longer' if off else 'now'} private.")


@app.command()
@with_session
def delete(session: Session, id: Name, yes: opt.Yes = False) -> None:
    """Erase a thread for good. The facts promoted from it stay."""
    thread, info = _existing(session.user, id)
    if not yes:
        confirm(f"Erase {id!r}, with its {info.messages:,} messages?")
    say(f"Erased {id}. Messages: {thread.delete():,}.")


@app.command()
@with_session
def sweep(session: Session, as_json: opt.Json = False) -> None:
    """Erase the expired threads and documents of every user."""
    swept = session.memory.sweep()
    if as_json:
        return print_json(swept)
    say(
        f"Erased threads: {swept.threads:,}. Messages: {swept.messages:,}. "
        f"Documents: {swept.documents:,}."
    )


def _existing(user: User, id: str) -> tuple[Thread, ThreadInfo]:
    thread = user.thread(id)
    if not (info := thread.info()):
        raise NotFound(f"There is no thread {id!r}.")
    return thread, info


def _shown(message: Message) -> str:
    plain = message.content if isinstance(message.content, str) else ""
    return message.text or plain or "(a tool call or result)"
