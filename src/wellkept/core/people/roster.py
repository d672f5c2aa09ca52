"""Works out, from what a user said in order, who their people are and what is about whom."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from wellkept.storage.stored import MICROSECOND, StoredItem
from wellkept.text import relations, sentences
from wellkept.text.reader import Text, reader_for
from wellkept.text.relations import Reference, Word

CHARS_READ = 1_500  # of an item. A longer one is mostly pasted material.
PRONOUN_REACH = 2  # in the user's sentences
STILL_NEW = timedelta(days=120) // MICROSECOND  # for how long "my new boss" is the same person
SUPPOSED = 0.6  # the chance that a sentence is not the user's own claim


@dataclass(frozen=True, slots=True)
class Utterance:
    """A sentence about someone. `leans_on` is the one that says who its "she" or "he" is."""

    item: StoredItem
    sentence: str
    leans_on: "Utterance | None" = None


@dataclass(eq=False)
class Member:
    """One person or pet. `word` is what the user last called them, such as "wife"."""

    relation: str | None = None
    word: str | None = None
    name: str | None = None
    pronoun: str | None = None
    is_former: bool = False
    new_since: int | None = None
    said: list[Utterance] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class _Focus:
    """Whom a pronoun may mean, where they were named, and for how many more sentences."""

    members: Sequence[Member] = ()
    named_in: Utterance | None = None
    reach: int = 0


class Roster:
    """`members` are in the order of their last mention. Items that are `hidden` tell nothing."""

    def __init__(self, items: Iterable[StoredItem], hidden: set[int]) -> None:
        self.members: list[Member] = []
        self._names: dict[str, Member] = {}
        focuses: dict[int | None, _Focus] = {}
        for item in items:
            focus, text = focuses.pop(item.thread, _Focus()), item.statement[:CHARS_READ]
            if item.id in hidden or not (focus.reach or self._may_refer(text)):
                continue
            for sentence in sentences.split(text):
                focus = self._read(Utterance(item, sentence), focus)
            if item.thread:
                focuses[item.thread] = focus

    def meant_by(self, request: str) -> list[Member]:
        """Return the people whom a request names, or calls by their relation."""
        said = relations.words(request)
        found = self._named(said)
        for each in relations.references(said):
            if not (each.name and each.name.casefold() in self._names):
                found += self._holders(each, each.pronoun)
        return list(dict.fromkeys(found))

    def _may_refer(self, text: str) -> bool:
        used = relations.vocabulary(text)
        return relations.has_relation(used) or any(
            name in used or f"{name}s" in used or relations.runs_into(name, text)
            for name in self._names
        )

    def _read(self, told: Utterance, focus: _Focus) -> _Focus:
        said = relations.words(told.sentence)
        referred, named = list(relations.references(said)), self._named(said)
        if (referred or named) and _is_supposed(told.sentence):
            return _Focus()
        found = [m for each in referred for m in self._resolve(each, told.item.at, focus, named)]
        found = list(dict.fromkeys([*found, *named]))
        meant = self._antecedents(said, found, focus)
        for member in (*meant, *found):
            leans_on = focus.named_in if member in meant else None
            member.said.append(Utterance(told.item, told.sentence, leans_on))
            if member.relation == "partner" and relations.tells_of_parting(said):
                member.is_former = True
            self.members.remove(member)
            self.members.append(member)
        if found or meant:
            return _Focus([*meant, *found], focus.named_in if meant else told, PRONOUN_REACH)
        has_stranger = any(word.written.istitle() and relations.is_name(word) for word in said[1:])
        if has_stranger or focus.reach <= 1:
            return _Focus()
        return _Focus(focus.members, focus.named_in, focus.reach - 1)

    def _antecedents(
        self, said: Sequence[Word], found: list[Member], focus: _Focus
    ) -> list[Member]:
        """Return those from earlier sentences whom this one's pronouns mean."""
        meant = []
        for pronoun in sorted(relations.pronouns(said)):
            if any(member.pronoun in (None, pronoun) for member in found):
                continue
            fitting = [member for member in focus.members if member.pronoun in (None, pronoun)]
            if fitting and fitting[0] not in meant:
                meant.append(member := fitting[0])
                member.pronoun = pronoun
                if not member.name and (name := relations.given_name(said)):
                    self._name(member, name)
        return meant

    def _named(self, said: Sequence[Word]) -> list[Member]:
        """A name that is also a word, as Rose is, counts only with a capital, unless a pet's."""
        foreign = " ".join(word.plain for word in said if word.is_foreign)
        return [m for name, m in self._names.items() if relations.runs_into(name, foreign)] + [
            member
            for word in said
            if (
                member := self._names.get(word.plain)
                or self._names.get(word.plain.removesuffix("s"))
            )
            and (
                word.written[0].isupper()
                or member.relation in relations.PETS
                or not relations.is_common(word.plain)
            )
        ]

    def _holders(self, reference: Reference, pronoun: str | None = None) -> list[Member]:
        return [
            member
            for member in self.members
            if member.relation in reference.covers
            and member.is_former == reference.is_former
            and (pronoun is None or member.pronoun in (None, pronoun))
        ]

    def _resolve(self, to: Reference, at: int, focus: _Focus, named: list[Member]) -> list[Member]:
        holders = self._holders(to)
        if to.relation is None:
            return holders
        member = self._choose(to, holders, at, [*named, *focus.members])
        if member is None:
            self.members.append(member := Member(new_since=at if to.is_new else None))
        if to.name and not member.name:
            self._name(member, to.name)
        # "My kid" says less than "my son", and "my partner" less than "my wife".
        if member.relation is None or (
            len(to.covers) == 1 and (to.pronoun or to.word != "partner")
        ):
            member.relation, member.word = to.relation, to.word
        member.pronoun, member.is_former = to.pronoun or member.pronoun, to.is_former
        if to.relation in relations.SUCCESSIVE and not to.is_former:
            for other in holders:
                other.is_former = other is not member
        return [member]

    def _choose(
        self, to: Reference, holders: list[Member], at: int, near: list[Member]
    ) -> Member | None:
        """Return the known person that a reference means, if it is not to someone new."""
        if to.name and (known := self._names.get(to.name.casefold())):
            is_akin = known.relation in (*to.covers, "child") or to.relation in ("friend", "boss")
            if is_akin or to.relation == "partner":
                return known
        if to.is_new:
            holders = [m for m in holders if m.new_since and at - m.new_since < STILL_NEW]
        if to.pronoun:
            holders = [m for m in holders if m.pronoun in (None, to.pronoun)]
        if to.name:
            return next((m for m in reversed(holders) if not m.name), None)
        if len(holders) == 1 or (holders and to.relation in relations.SOLE):
            return holders[-1]
        # Of two sisters, "my sister" is the one just spoken of. If neither was, it is left open.
        return next((m for m in near if m in holders), None) or next(
            (m for m in holders if not m.name), None
        )

    def _name(self, member: Member, name: str) -> None:
        member.name = name
        self._names[name.casefold()] = member


def _is_supposed(sentence: str) -> bool:
    return reader_for(None).read(Text(sentence)).chance("suppose") >= SUPPOSED
