from wellkept import Person
from wellkept.cli import options as opt
from wellkept.cli.output import print_json, table, with_period
from wellkept.cli.session import Session, command


@command("Recall")
def app(session: Session, as_json: opt.Json = False) -> None:
    """List the people and pets in your life, with what is known of each."""
    people = session.joined(as_json).people()
    if as_json:
        return print_json(people)
    zone, rows = session.memory.timezone, []
    for person in people:
        known = [(fact.id, with_period(fact, zone)) for fact in person.facts]
        known += [(remark.message, remark.text) for remark in person.remarks]
        rows += [("" if at else _title(person), *each) for at, each in enumerate(known)]
    table(("Who", "Id", "What is known"), rows, empty="Nobody has been mentioned yet.")


def _title(person: Person) -> str:
    relation = f"former {person.relation}" if person.former else person.relation
    return f"{person.name} ({relation})" if person.name else relation
