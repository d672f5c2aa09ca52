from wellkept.cli import options as opt
from wellkept.cli.output import print_json, shorten, table, when
from wellkept.cli.session import Session, command


@command("Recall")
def app(session: Session, id: opt.Id, as_json: opt.Json = False) -> None:
    """Show every version of a fact."""
    versions = session.holder(id, as_json).history(id)
    if as_json:
        return print_json(versions)
    zone = session.memory.timezone
    rows = (
        (
            v.id,
            when(v.at, zone),
            when(v.until, zone) or ("now" if v.status == "current" else ""),
            v.status,
            shorten(v.text) + (f" (reason: {shorten(v.reason)})" if v.reason else ""),
        )
        for v in versions
    )
    table(("Id", "From", "Until", "Status", "Text"), rows)
