import logging
from pathlib import Path
from typing import Annotated

from typer import Option

from wellkept.cli.session import Session, command


@command("Agents")
def app(
    session: Session,
    with_project: Annotated[
        bool, Option("--with-project", help="Also keep a memory for the current repository.")
    ] = False,
    debug: Annotated[bool, Option("--debug", help="Log in detail to standard error.")] = False,
) -> None:
    """Serve the memory tools to an MCP client, over standard input and output."""
    from wellkept.integrations.claude_code import project_name
    from wellkept.mcp import build_server

    logging.basicConfig(level=logging.DEBUG if debug else logging.WARNING)
    user = session.user
    if with_project:
        name = project_name(Path.cwd())
        project = session.memory.user(user.scope.user, name, user.scope.environment)
    build_server(lambda _: user, project_for=(lambda _: project) if with_project else None).run()
