"""The `wellkept` command."""

import pkgutil
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from wellkept import InvalidInput, NotFound, WellkeptError, __version__
from wellkept.cli import commands
from wellkept.cli.output import warn
from wellkept.cli.session import Db, Environment, Project, UserId


class Commands(TyperGroup):
    """Finds each command in its own module, and imports only the one that is run."""

    def list_commands(self, ctx: Any) -> list[str]:
        return [module.name.rstrip("_") for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        for module in pkgutil.iter_modules(commands.__path__):
            if module.name.rstrip("_") == cmd_name:
                found = import_module(f"{commands.__name__}.{module.name}")
                command = typer.main.get_command(found.app)
                command.name = cmd_name
                return command
        return None


app = typer.Typer(
    cls=Commands, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"wellkept {__version__}")
        raise typer.Exit


@app.callback()
def root(
    db: Db = None,
    user: UserId = None,
    project: Project = None,
    environment: Environment = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Memory for AI agents. Start with: wellkept demo

    Exit codes: 0 done, 1 the store or a model failed, 2 bad input, 3 not found.
    """


def main() -> None:
    try:
        app(prog_name="wellkept")
    except (WellkeptError, OSError) as error:
        warn(f"Error: {error}")
        sys.exit(3 if isinstance(error, NotFound) else 2 if isinstance(error, InvalidInput) else 1)
