from wellkept import as_dict
from wellkept.cli import options as opt
from wellkept.cli.output import print_json, table
from wellkept.cli.session import Session, command


@command("The store")
def app(session: Session, as_json: opt.Json = False) -> None:
    """Count what a scope holds."""
    user = session.user
    report = {"store": session.memory.location} | as_dict(user.scope) | as_dict(user.stats())
    if as_json:
        return print_json(report)
    table(("", ""), ((name.replace("_", " "), value) for name, value in report.items()))
