from threading import Thread
from typing import Annotated

from typer import Option

from wellkept.cli.output import warn
from wellkept.cli.session import Session, command
from wellkept.errors import LocalOnly, needs_extra


@command("Serve")
def app(
    session: Session,
    port: Annotated[int, Option(min=0, max=65_535, help="0 picks a free one.")] = 0,
    open_browser: Annotated[
        bool, Option("--open/--no-open", help="Open the link in your browser, or only print it.")
    ] = True,
) -> None:
    """See and correct memory in your browser, through a link that works once."""
    import webbrowser

    with needs_extra("server"):
        from wellkept.server.listening import listen, run
        from wellkept.server.logs import Logs
        from wellkept.server.web import create_local_web

    if session.is_remote:
        raise LocalOnly(f"A server has its own page. Open {session.memory.location}/ui/")
    given, scope = session.given, session.user.scope
    page, path = create_local_web(
        session.memory,
        scope if given.keys() & {"user", "shared"} else None,
        project=given.get("project"),
        environment=given.get("environment"),
    )
    with listen("127.0.0.1", port) as (socket, url):
        warn(f"Showing {session.memory.location}. This link works once; Ctrl-C stops the page.")
        print(url + path, flush=True)
        if open_browser:
            # Some browsers do not return until they are closed.
            Thread(target=webbrowser.open, args=[url + path], daemon=True).start()
        run(page, socket, logs=Logs())
