"""The options that choose a store and a scope, which may stand before or after any command."""

from __future__ import annotations

import functools
import inspect
import os
import shlex
import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import wellkept
from wellkept import InvalidInput, NotFound
from wellkept.cli import idle

if TYPE_CHECKING:  # the library is imported only by a command that opens a store
    from wellkept import Memory, User
    from wellkept.integrations.coding_agents.scopes import FolderMemory


def _option(name: str, about: str, default: str) -> Any:
    about = f"{about} Default: $WELLKEPT_{name.upper()}, or {default}."
    return typer.Option(
        f"--{name.replace('_', '-')}", help=about, rich_help_panel="Store and scope"
    )


Db = Annotated[
    str | None, _option("db", "A file, or the URL of PostgreSQL or a server.", "your data folder")
]
UserId = Annotated[str | None, _option("user", "Whose memory.", "'default'")]
Project = Annotated[str | None, _option("project", "Which project.", "'default'")]
Environment = Annotated[str | None, _option("environment", "Which environment.", "'default'")]
Shared = Annotated[str | None, _option("shared", "A shared scope, in place of a user.", "none")]
WithShared = Annotated[
    list[str] | None, _option("with_shared", "Shared scopes to read too: a,b.", "none")
]
COMMON = {
    "db": Db,
    "user": UserId,
    "project": Project,
    "environment": Environment,
    "shared": Shared,
    "with_shared": WithShared,
}


@dataclass
class Session:
    """What one run of a command works on. `given` holds the common options that were set."""

    given: dict[str, str]
    opened: ExitStack = field(default_factory=ExitStack)

    def open(self, **options: Any) -> Memory:
        """Open the store with options for `Memory`, until the command ends."""
        return self.opened.enter_context(wellkept.Memory(self.given.get("db"), **options))

    def user_of(self, memory: Memory) -> User:
        from wellkept.integrations.coding_agents.scopes import listed

        place = [self.given.get(name, "default") for name in ("project", "environment")]
        if "shared" in self.given:
            own = memory.shared(self.given["shared"], *place)
        else:
            named = self.given.get("user")
            own = memory.user(memory.default_user() if named is None else named, *place)
        others = listed(self.given.get("with_shared", ""))
        return own.including(*(memory.shared(name, *place) for name in others))

    @property
    def is_remote(self) -> bool:
        return self.given.get("db", "").lower().startswith(("http://", "https://"))

    @functools.cached_property
    def memory(self) -> Memory:
        return self.open()

    @property
    def user(self) -> User:
        return self.user_of(self.memory)

    @functools.cached_property
    def here(self) -> FolderMemory:
        """What a coding agent would see from the current folder."""
        from wellkept.integrations.coding_agents.scopes import FolderMemory

        return FolderMemory(self.memory, self.user, Path.cwd())

    def sees_folder(self, as_json: bool) -> bool:
        """Whether reads cover `here`. A program, or whoever names a project, gets one scope."""
        return not as_json and "project" not in self.given

    def visible(self, as_json: bool) -> list[User]:
        return self.here.users if self.sees_folder(as_json) else [self.user]

    def joined(self, as_json: bool) -> User:
        return self.here.joined if self.sees_folder(as_json) else self.user

    def holder(self, id: int | str, as_json: bool = False) -> User:
        """The scope in which to read the item or thread with this id."""
        return (self.here.holder(id) if self.sees_folder(as_json) else None) or self.user

    def label(self, user: User) -> str:
        """A scope's project for a table's column, which is blank for the chosen scope."""
        return "" if user.scope == self.user.scope else Path(user.scope.project).name


def with_session(function: Callable[..., None]) -> Callable[..., None]:
    """Turn a function whose first parameter is a `Session` into one that Typer can call."""

    @functools.wraps(function)
    def run(*, context: typer.Context, **arguments: Any) -> None:
        given = {}
        for name in COMMON:
            from_environment = os.environ.get(f"WELLKEPT_{name.upper()}") or None
            for value in (from_environment, context.find_root().params[name], arguments.pop(name)):
                if isinstance(value, list | tuple):
                    value = ",".join(value) if value else None
                if value is not None:
                    given[name] = value
        idle.refuse(_name_of(context), context, [f"--{name}" for name in given])
        session = Session(given)
        with session.opened:
            try:
                function(session, **arguments)
            except NotFound as error:
                raise NotFound(f"{error}{_where_it_is(session, arguments)}") from None

    keyword = functools.partial(inspect.Parameter, kind=inspect.Parameter.KEYWORD_ONLY)
    parameters = [
        *list(inspect.signature(function).parameters.values())[1:],
        keyword("context", annotation=typer.Context),
        *(keyword(name, annotation=option, default=None) for name, option in COMMON.items()),
    ]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _name_of(context: typer.Context) -> str:
    """A command's name without the program's, as in "keys create"."""
    return context.command_path.removeprefix(context.find_root().command_path).strip()


def _where_it_is(session: Session, arguments: dict[str, Any]) -> str:
    """For an item or a thread that a person was shown from another scope, how to reach it."""
    id = arguments.get("id") or next(iter(arguments.get("ids") or ()), None)
    holder = None if id is None else session.here.holder(id)
    if holder is None or holder.scope == session.user.scope:
        return ""
    return f" It is in another project. Add: --project {shlex.quote(holder.scope.project)}"


def command(panel: str) -> Callable[[Callable[..., None]], typer.Typer]:
    """Make a function of a `Session` into a command, listed under a heading in the help."""

    def build(function: Callable[..., None]) -> typer.Typer:
        app = typer.Typer(add_completion=False)
        app.command(rich_help_panel=panel)(with_session(function))
        return app

    return build


def confirm(question: str) -> None:
    """Go on only if a person at the terminal agrees."""
    if not sys.stdin.isatty():
        raise InvalidInput("This cannot be undone. Add --yes to confirm it.")
    typer.confirm(question, abort=True, err=True)
