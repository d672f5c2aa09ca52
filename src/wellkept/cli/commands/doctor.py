import typer

from wellkept import Check, WellkeptError
from wellkept.cli import options as opt
from wellkept.cli.output import print_json, table
from wellkept.cli.session import Session, command
from wellkept.integrations.coding_agents import failures


@command("The store")
def app(session: Session, as_json: opt.Json = False) -> None:
    """Check the store, the embedder and agents' hooks. Exits with 1 if something is wrong."""
    try:
        checks = session.memory.doctor()
    except WellkeptError as error:
        checks = [Check("store", False, str(error))]
    checks += failures.checks()
    if as_json:
        print_json(checks)
    else:
        table(("", "", ""), (("ok" if c.ok else "FAILED", c.name, c.detail) for c in checks))
    if not all(check.ok for check in checks):
        raise typer.Exit(1)
