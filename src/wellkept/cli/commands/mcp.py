import logging
import os
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from wellkept import User
from wellkept.cli.session import Session, command
from wellkept.integrations.coding_agents.descriptions import AgentName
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
    hooks: Annotated[
        AgentName | None, Option(help="Also answer this agent's hooks, which makes them quick.")
    ] = None,
) -> None:
    """Serve the memory tools to an MCP client, over standard input and output."""
    from wellkept.mcp import build_server

    logging.basicConfig(level=logging.DEBUG if debug else logging.WARNING)
    user = session.user
    start = folder or Path(os.environ.get("CLAUDE_PROJECT_DIR") or Path.cwd())
    if hooks and not user.scope.shared:
        from wellkept.integrations.coding_agents.events import HookOptions
        from wellkept.integrations.coding_agents.listener import answering_hooks

        given = [f"--{name.replace('_', '-')}={value}" for name, value in session.given.items()]
        options = HookOptions.parse([f"--host={hooks}", *given])
        session.opened.enter_context(answering_hooks(options, start))
    if not with_project:
        return build_server(lambda _: user).run()
    here = partial(FolderMemory, session.memory, user, start)
    project = here().project

    def others(id: int | None) -> dict[str, User]:
        """For a call about a personal fact, the scope that holds it."""
        holder = None if id is None else here().holder(id)
        is_other = holder and holder.scope not in (user.scope, project.scope)
        return {holder.scope.project: holder} if holder and is_other else {}

    build_server(
        lambda _: user,
        project_for=lambda _: project,
        others_for=others,
        reach=lambda ids: here().reach(ids),
    ).run()
