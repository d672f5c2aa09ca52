from typing import Annotated

from typer import Option

from wellkept.cli.output import warn
from wellkept.cli.session import Session, command
from wellkept.errors import needs_extra


@command("Serve")
def app(
    session: Session,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65_535, help="0 picks a free one.")] = 8000,
    model: Annotated[
        str | None,
        Option(envvar="WELLKEPT_MODEL", help="For summaries and more facts, as anthropic:ID."),
    ] = None,
    max_body: Annotated[int, Option(min=1, help="The largest request, in bytes.")] = 8 * 2**20,
    rate_limit: Annotated[
        int, Option(min=0, help="Requests a minute for each user of each key; 0 for no limit.")
    ] = 6_000,
    sweep_every: Annotated[float, Option(min=0.1, help="Seconds between runs of expiry.")] = 60,
    access_log: Annotated[bool, Option(help="Log a line for each request.")] = True,
    cors_origin: Annotated[
        list[str] | None,
        Option(help="An origin whose pages may call the API, as in https://app.example.com."),
    ] = None,
) -> None:
    """Serve the HTTP API, MCP and the web page. All of them need a key."""
    with needs_extra("server"):
        from wellkept.server import create_app
        from wellkept.server.listening import listen, run
        from wellkept.server.monitoring import probe

    memory = session.open(model=model)
    probe(memory)
    service = create_app(
        memory,
        max_body=max_body,
        rate_limit=rate_limit,
        sweep_every=sweep_every,
        cors_origins=cors_origin or (),
    )
    with listen(host, port) as (socket, url):
        warn(f"Serving {memory.location} at {url} (reference: /docs, web page: /ui)")
        if not memory.keys.list():
            warn("There are no keys yet. Make one with: wellkept keys create")
        run(service, socket, access_log=access_log)
