from wellkept.cli import options as opt
from wellkept.cli.output import describe, print_json, say
from wellkept.cli.session import Session, command


@command("Correct and forget")
def app(session: Session, id: opt.Id, as_json: opt.Json = False) -> None:
    """Make a retired or replaced fact current again."""
    fact = session.user.restore(id)
    print_json(fact) if as_json else say(f"Restored {describe(fact)}")
