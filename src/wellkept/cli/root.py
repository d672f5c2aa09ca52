"""Finds the command that is asked for, runs it, and turns its errors into exit codes."""

import pkgutil
import sys
import warnings
from functools import cache
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from wellkept import InvalidInput, NotFound, WellkeptError, __version__
from wellkept.cli import commands, idle
from wellkept.cli.output import warn
from wellkept.cli.session import Db, Environment, Project, Shared, UserId, WithShared

PANELS = (
    "Start here",
    "Remember",
    "Recall",
    "Correct and forget",
    "Agents",
    "Move and sync",
    "Serve",
    "The store",
)


class Commands(TyperGroup):
    """Finds each command in its own module, and imports only the one that is run."""

    def list_commands(self, ctx: Any) -> list[str]:
        return sorted(_modules(), key=lambda name: PANELS.index(_load(name).rich_help_panel))

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        return _load(cmd_name) if cmd_name in _modules() else None

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] not in _modules():  # Typer suggests a name from among `commands`
            self.commands = {name: _load(name) for name in _modules()}
        return super().resolve_command(ctx, args)


def _modules() -> dict[str, str]:
    """A module whose name Python has taken, like `import`, ends in an underscore."""
    return {each.name.rstrip("_"): each.name for each in pkgutil.iter_modules(commands.__path__)}


@cache
def _load(name: str) -> Any:
    command = typer.main.get_command(import_module(f"{commands.__name__}.{_modules()[name]}").app)
    command.name = name
    parts = {f"{name} {part}": each for part, each in getattr(command, "commands", {}).items()}
    for path, each in (parts or {name: command}).items():
        for option in each.params:
            if option.opts[0] in idle.never_taken(path):
                option.hidden = True
    return command


app = typer.Typer(
    cls=Commands, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"wellkept {__version__}")
        raise typer.Exit


@app.callback()
def root(
    context: typer.Context,
    db: Db = None,
    user: UserId = None,
    project: Project = None,
    environment: Environment = None,
    shared: Shared = None,
    with_shared: WithShared = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Memory for AI agents. Start with: wellkept demo

    Exit codes: 0 done, 1 the store or a model failed, 2 bad input, 3 not found.
    """
    if context.invoked_subcommand in idle.TAKES:  # which may be one that has no session
        idle.refuse(context.invoked_subcommand, context)


def run() -> int:
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    warnings.showwarning = lambda message, *_, **__: warn(f"Warning: {message}")
    try:
        try:
            app(prog_name="wellkept")
        finally:
            sys.stdout.flush()
    except SystemExit as done:
        return int(done.code or 0)
    except BrokenPipeError:  # as in `wellkept list | head`
        return 1
    except (WellkeptError, OSError) as error:
        warn(f"Error: {error}")
        return 3 if isinstance(error, NotFound) else 2 if isinstance(error, InvalidInput) else 1
    return 0
