"""What a block takes and leaves out when its request names one of the user's people."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from wellkept.core import people
from wellkept.core.engine import Scoped
from wellkept.core.people.roster import CHARS_READ, Member, Utterance
from wellkept.core.recall import excerpts, search
from wellkept.core.recall.block import Block
from wellkept.core.recall.companions import Part
from wellkept.core.recall.excerpts import Scored
from wellkept.core.recall.profile import Claims
from wellkept.core.recall.sources import Sources
from wellkept.core.recall.updates import Updates
from wellkept.records import Fact, Item, Message
from wellkept.search.filters import Filter
from wellkept.search.index import Found
from wellkept.search.query import Query
from wellkept.text import relations

MOST_ITEMS = 60
BARE = 2  # words with meaning. A request with no more has no subject but the person.
FACTS_FOR_HELP = 8
SHARE_FOR_LOOKUP, SHARE_FOR_HELP = 0.4, 0.15  # of the budget, for quotations


@dataclass(frozen=True)
class Subject:
    """The facts and quotations about those who are named, the most fitting first.

    `others` are the ids of items that would be mistaken for theirs. A request that `is_lookup`
    asks about the person, and not for help that involves them.
    """

    facts: Sequence[Fact] = ()
    quotations: Sequence[Sequence[Part]] = ()
    others: frozenset[int] = frozenset()
    is_lookup: bool = False

    @property
    def messages(self) -> list[Item]:
        return [excerpt.item for parts in self.quotations for excerpt, _ in parts]

    def quote(self, block: Block, updates: Updates, budget: int) -> None:
        most = block.used + round(budget * (SHARE_FOR_LOOKUP if self.is_lookup else SHARE_FOR_HELP))
        for parts in self.quotations:
            hit, [at] = parts[0]
            if not updates.is_outdated(hit.item.id, hit.sentences[at]):
                block.quote(parts, most)

    def narrowed(self, claims: Claims) -> Claims:
        """What is pinned or was saved by hand keeps its claim, whoever it is about."""
        called_for, profile = map(self.without_others, (claims.called_for, claims.profile))
        return replace(claims, called_for=called_for, profile=profile)

    def without_others(self, facts: Iterable[Fact]) -> list[Fact]:
        return [fact for fact in facts if fact.id not in self.others]


def subject(
    scoped: Scoped, sources: Sources, query: Query | None, found: Sequence[Found], only: Filter
) -> Subject:
    """Return what bears on the people whom a request names. `found` are its ordinary hits."""
    if query is None or not _may_name_someone(query.text, found):
        return Subject()
    roster = people.roster(scoped, only.as_of)
    if not (meant := roster.meant_by(query.text)):
        return Subject()
    is_lookup = len(query.terms) <= BARE or query.reading.chance("help", "remark") < 0.5
    # Help with one person's dinner may need another's allergy, but never a predecessor's.
    held = {member.relation for member in meant}
    rest = [m for m in roster.members if is_lookup or (m.is_former and m.relation in held)]
    own, others = _ids(meant), _ids(member for member in rest if member not in meant)

    among = own if only.among is None else own & only.among
    theirs = search.search_joined(scoped, query, MOST_ITEMS, replace(only, among=among))
    sources.origins.update((each.hit.id, each.hit.origin) for each in theirs)
    facts = [each.hit.item for each in theirs if isinstance(each.hit.item, Fact)]
    hits = excerpts.of_hits([each for each in theirs if each.hit.kind == "message"])
    return Subject(
        facts if is_lookup else facts[:FACTS_FOR_HELP],
        list(_quotations(hits, [said for member in meant for said in member.said])),
        others - {fact.id for fact in facts},
        is_lookup,
    )


def _may_name_someone(request: str, found: Sequence[Found]) -> bool:
    """A cheap test: the request has a relation, or a word that a hit uses beside one."""
    asked = relations.words(request)
    if any(relations.references(asked)):
        return True
    names = {word.plain for word in asked if relations.is_name(word)}
    names |= {name.removesuffix("s") for name in names}  # typed with no apostrophe
    for item in (each.hit.item for each in found) if names else ():
        is_own = isinstance(item, Message) and item.role == "user" and not item.speaker
        if is_own or isinstance(item, Fact):
            text = item.text[:CHARS_READ]
            used = relations.vocabulary(text)
            if names & used:
                said = relations.words(text)
                given = [
                    relations.given_name(said, reach=len(said)),
                    *(r.name for r in relations.references(said)),
                ]
                if any(name and name.casefold() in names for name in given):
                    return True
    return False


def _ids(members: Iterable[Member]) -> frozenset[int]:
    return frozenset(said.item.id for member in members for said in member.said)


def _quotations(hits: Sequence[Scored], told: Sequence[Utterance]) -> Iterator[list[Part]]:
    """Yield each sentence about the person, with the one that says who its "she" is."""
    by_id = {hit.item.id: hit for hit in hits}

    def part(said: Utterance | None) -> list[Part]:
        if said and (hit := by_id.get(said.item.id)) and said.sentence in hit.sentences:
            return [(hit, [hit.sentences.index(said.sentence)])]
        return []

    for id in by_id:
        for said in told:
            if said.item.id == id and (quoted := part(said)) and people.tells(said):
                yield [*quoted, *part(said.leans_on)]
