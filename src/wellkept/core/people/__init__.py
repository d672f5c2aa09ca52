"""The people in a user's life, worked out when asked from the user's own facts and messages.

Nothing is stored, so what is forgotten, private or off the record is never among it.
"""

from wellkept import secrets
from wellkept.core import included
from wellkept.core.engine import Scoped
from wellkept.core.people.roster import Member, Roster, Utterance
from wellkept.records import Person, Remark
from wellkept.storage import Transaction, facts, items, links, recent, threads
from wellkept.storage.stored import NEVER, StoredItem, from_micros
from wellkept.text import forms
from wellkept.text.reader import Text, reader_for

MESSAGES = 1_500  # the newest of each scope. What is older is known through its facts.
FACTS = 1_000
TELLS = 0.3  # the chance that a sentence states something

Place = tuple[int, int]  # the time and id of the message in which something was said


def listed(scoped: Scoped) -> list[Person]:
    """Return everyone of whom something is known, the last mentioned first."""
    members, now = roster(scoped).members[::-1], scoped.now()
    ids = {said.item.id for member in members for said in member.said}
    made: dict[int, list[str]] = {}  # by message: the wordings of its facts, current or not
    for _, part in included.of_same_person(scoped):
        with part.read() as tx:
            sources = links.to_origins(tx, ids, links.SOURCE)
            texts = {each.id: each.text for each in items.each(tx, {s.item for s in sources})}
        for link in sources:
            made.setdefault(link.origin, []).append(forms.wording(texts[link.item]))
    people = (_person(member, made, now) for member in members)
    return [person for person in people if person.facts or person.remarks]


def roster(scoped: Scoped, as_of: int = NEVER) -> Roster:
    placed: list[tuple[Place, StoredItem]] = []
    hidden, now = set[int](), scoped.now()
    for _, part in included.of_same_person(scoped):
        with part.read() as tx:
            messages = recent.user_messages(tx, -NEVER, as_of, MESSAGES)
            placed += (((each.at, each.id), each) for each in messages)
            placed += _facts(tx, now, as_of)
            hidden |= _hidden(tx, messages, now)
    placed.sort(key=lambda each: (each[0], each[1].id))
    return Roster((item for _, item in placed), hidden)


def tells(said: Utterance) -> bool:
    """Return whether a sentence says something of a person, and does not only ask."""
    return reader_for(None).read(Text(said.sentence)).chance("tell", "note", "rule") >= TELLS


def _facts(tx: Transaction, now: int, as_of: int) -> list[tuple[Place, StoredItem]]:
    """A promoted fact stands where it was said, since "my boss" is whoever that was then."""
    if as_of == NEVER:
        held = facts.unended(tx, FACTS, now)
    else:
        held, _ = facts.top_facts(tx, (), FACTS, now, as_of)
    sources = links.of_items(tx, [fact.id for fact in held], links.SOURCE)
    times = {each.id: each.at for each in items.each(tx, {link.origin for link in sources})}
    places = dict(sorted((link.item, (times[link.origin], link.origin)) for link in sources))
    return [(places.get(fact.id, (min(fact.at, now), fact.id)), fact) for fact in held]


def _hidden(tx: Transaction, messages: list[StoredItem], now: int) -> set[int]:
    """Where several people speak, "my" is not always the user's, so those turns are left out."""
    closed = {*threads.private(tx), *threads.expired(tx, now)}
    is_group = len({each.speaker for each in messages} - {None}) > 1
    ids = {each.id for each in messages if each.thread in closed or (is_group and each.speaker)}
    return ids.union(links.off_record(tx))


def _person(member: Member, made: dict[int, list[str]], now: int) -> Person:
    held = {said.item.id: said.item for said in member.said if said.item.kind == "fact"}
    remarks = (
        Remark(said.item.id, secrets.redact(said.sentence), from_micros(said.item.at))
        for said in member.said
        if said.item.kind == "message"
        and not any(forms.wording(said.sentence) in each for each in made.get(said.item.id, ()))
        and tells(said)
    )
    return Person(
        member.name,
        member.word or "",
        member.is_former,
        tuple(fact.as_fact(now) for fact in held.values()),
        tuple(remarks),
    )
