import json

from wellkept import as_dict
from wellkept.cli import options as opt
from wellkept.cli.output import print_json, table
from wellkept.cli.session import Session, command


@command("Recall")
def app(session: Session, id: opt.Id, as_json: opt.Json = False) -> None:
    """Show one item in full."""
    item = session.holder(id, as_json).get(id)
    if as_json:
        return print_json(item)
    rows = (
        (name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
        for name, value in as_dict(item).items()
        if value not in (None, [], {})
    )
    table(("", ""), rows)
