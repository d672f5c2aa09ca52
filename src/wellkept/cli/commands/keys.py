from datetime import datetime, timedelta
from typing import Annotated

from typer import Argument, Option, Typer

from wellkept import ApiKey, limits
from wellkept.cli import options as opt
from wellkept.cli.output import print_json, say, table, warn, when
from wellkept.cli.session import Session, with_session

app = Typer(no_args_is_help=True, add_completion=False)


@app.callback(rich_help_panel="Serve")
def keys() -> None:
    """Create, list and revoke the keys that `serve` accepts."""


@app.command()
@with_session
def create(
    session: Session,
    name: Annotated[str | None, Option(help="What the key is for.")] = None,
    read_only: Annotated[bool, Option("--read-only", help="Refuse every write.")] = False,
    read_shared: Annotated[
        list[str] | None, Option(help="A shared scope that it may read; repeatable.")
    ] = None,
    write_shared: Annotated[
        list[str] | None, Option(help="A shared scope that it may read and change; repeatable.")
    ] = None,
    any_project: Annotated[
        bool, Option("--any-project", help="Let it use other projects too, as coding agents do.")
    ] = False,
    ttl_days: Annotated[
        int | None, Option(min=1, max=limits.SPAN_DAYS, help="Expire after this many days.")
    ] = None,
    metrics_only: Annotated[
        bool, Option("--metrics-only", help="Open /metrics, and no memory.")
    ] = False,
) -> None:
    """Print a new key, which is shown only this once.

    It is bound to one project and environment. With --user it acts for that user alone, and
    without it for any.
    """
    given = {} if metrics_only else session.given
    key, secret = session.memory.keys.create(
        project=given.get("project", "default"),
        environment=given.get("environment", "default"),
        user=given.get("user"),
        read_only=read_only,
        name=name,
        read_shared=read_shared or (),
        write_shared=write_shared or (),
        any_project=any_project,
        ttl=None if ttl_days is None else timedelta(ttl_days),
        metrics_only=metrics_only,
    )
    until = f", until {when(key.expires_at, session.memory.timezone)}" if key.expires_at else ""
    warn(f"Key {key.id} can {_reach(key)}{until}. It is shown only this once.")
    say(secret)


@app.command("list")
@with_session
def list_(session: Session, as_json: opt.Json = False) -> None:
    """List all keys of the store, without their secrets."""
    found = session.memory.keys.list()
    if as_json:
        return print_json(found)
    zone, now = session.memory.timezone, session.memory.now()

    def expiry(at: datetime | None) -> str:
        return "expired" if at and at <= now else when(at, zone)

    rows = (
        (k.id, when(k.created_at, zone), expiry(k.expires_at), k.name, _reach(k)) for k in found
    )
    table(("Id", "Created", "Expires", "Name", "Can"), rows, empty="No keys.")


@app.command()
@with_session
def revoke(
    session: Session,
    id: Annotated[str, Argument(help="An id from `keys list`, or the key itself.")],
) -> None:
    """Make a key stop working, at once and on every server."""
    say(f"Revoked key {session.memory.keys.revoke(id).id}.")


def _reach(key: ApiKey) -> str:
    if key.metrics_only:
        return "read /metrics only"
    verbs = "read" if key.read_only else "read and write"
    whom = "any user" if key.user is None else f"user {key.user}"
    project = "any project" if key.any_project else f"project {key.project}"
    grants = {"read": key.read_shared, "change": key.write_shared}
    shared = "".join(
        f", and {verb} shared {', '.join(names)} of project {key.project}"
        for verb, names in grants.items()
        if names
    )
    return f"{verbs} for {whom} in {project}, environment {key.environment}{shared}"
