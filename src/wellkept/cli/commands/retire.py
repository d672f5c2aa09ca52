from wellkept.cli import options as opt
from wellkept.cli.output import describe, print_json, say
from wellkept.cli.session import Session, command


@command("Correct and forget")
def app(session: Session, id: opt.Id, as_json: opt.Json = False, reason: opt.Reason = None) -> None:
    """Mark a fact as no longer true, or call off an upcoming one. It stays in history."""
    fact = session.user.retire(id, reason=reason)
    if as_json:
        return print_json(fact)
    say(f"Retired {describe(fact)}\nTo undo that: wellkept restore {id}")
