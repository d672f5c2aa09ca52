import logging
import os
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from wellkept import User
from wellkept.cli.session import Session, command
from wellkept.integrations.coding_agents.scopes import FolderMemory


@command("Agents")
def app(
    session: Session,
    with_project: Annotated[
        bool, Option("--with-project", help="Also keep a memory for the current repository.")
    ] = False,
    debug: Annotated[bool, Option("--debug", help="Log in detail to standard error.")] = False,
    folder: Annotated[
        Path | None, Option(help="The folder for --with-project. Default: the current one.")
    ] = None,
) -> None:
    """Serve the memory tools to an MCP client, over standard input and output."""
    from wellkept.mcp import build_server

    logging.basicConfig(level=logging.DEBUG if debug else logging.WARNING)
    user = session.user
    if not with_project:
        return build_server(lambda _: user).run()
    start = folder or Path(os.environ.get("CLAUDE_PROJECT_DIR") or Path.cwd())
    here = partial(FolderMemory, session.memory, user, start)
    project = here().project

    def others(id: int | None) -> dict[str, User]:
        """The worktrees' scopes and, for a call about a personal fact, the scope that holds it."""
        now = here()
        found = [*now.users, None if id is None else now.holder(id)]
        own = (user.scope, project.scope)
        return {each.scope.project: each for each in found if each and each.scope not in own}

    build_server(lambda _: user, project_for=lambda _: project, others_for=others).run()
