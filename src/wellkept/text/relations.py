"""Finds whom a sentence speaks of: the speaker's relations, their names, and "he" or "she"."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from wellkept.text import languages
from wellkept.text.detection import english_words
from wellkept.text.forms import CJK
from wellkept.text.translation import in_english, translate

# Each relation's words by the pronoun that they take: "she", "he", and either.
_WORDS = {
    "partner": (
        "wife missus mrs wifey girlfriend gf fiancee fiancée",
        "husband hubby boyfriend bf fiancé",
        "partner spouse fiance other-half better-half",
    ),
    "mother": ("mother mum mom mam mama mummy mommy mammy", "", ""),
    "father": ("", "father dad daddy papa", ""),
    "mother-in-law": ("mother-in-law mil", "", ""),
    "father-in-law": ("", "father-in-law fil", ""),
    "stepmother": ("stepmother stepmum stepmom", "", ""),
    "stepfather": ("", "stepfather stepdad", ""),
    "boss": ("", "", "boss manager supervisor team-lead gaffer"),
    "landlord": ("landlady", "", "landlord"),
    "doctor": ("", "", "doctor gp"),
    "dentist": ("", "", "dentist"),
    "therapist": ("", "", "therapist counsellor counselor"),
    "carer": ("", "", "carer caregiver"),
    "daughter": ("daughter girl stepdaughter", "", ""),
    "son": ("", "son boy lad stepson", ""),
    "child": ("", "", "child kid baby toddler teenager eldest youngest"),
    "sister": ("sister sis stepsister", "", ""),
    "brother": ("", "brother bro stepbrother", ""),
    "sister-in-law": ("sister-in-law", "", ""),
    "brother-in-law": ("", "brother-in-law", ""),
    "daughter-in-law": ("daughter-in-law", "", ""),
    "son-in-law": ("", "son-in-law", ""),
    "grandmother": ("grandmother grandma granny gran nan nana nonna oma abuela", "", ""),
    "grandfather": ("", "grandfather grandpa grandad granddad gramps opa abuelo", ""),
    "granddaughter": ("granddaughter", "", ""),
    "grandson": ("", "grandson", ""),
    "godchild": ("goddaughter", "godson", "godchild"),
    "aunt": ("aunt auntie aunty", "", ""),
    "uncle": ("", "uncle", ""),
    "niece": ("niece", "", ""),
    "nephew": ("", "nephew", ""),
    "cousin": ("", "", "cousin"),
    "friend": ("", "", "friend mate bestie bff buddy pal"),
    "neighbour": ("", "", "neighbour neighbor"),
    "flatmate": ("", "", "flatmate roommate housemate roomie lodger"),
    "colleague": ("", "", "colleague coworker co-worker workmate teammate business-partner"),
    "teacher": ("", "", "teacher tutor coach mentor"),
    "dog": ("", "", "dog puppy pup mongrel labrador beagle terrier spaniel collie greyhound"),
    "cat": ("", "", "cat kitten kitty"),
    "rabbit": ("", "", "rabbit bunny"),
    "horse": ("mare", "", "horse pony"),
    "bird": ("", "", "parrot budgie"),
    "pet": ("", "", "pet hamster tortoise guinea-pig"),
}
_CHILDREN = ("daughter", "son", "child")
_GRANDCHILDREN = ("granddaughter", "grandson")
_SIBLINGS, _PARENTS = ("sister", "brother"), ("mother", "father")
PETS = ("dog", "cat", "rabbit", "horse", "bird", "pet")
# Words that cover several relations
_WIDER = {
    **dict.fromkeys(("child", "children", "kid", "kids", "eldest", "youngest"), _CHILDREN),
    **dict.fromkeys(("grandchild", "grandchildren", "grandkids"), _GRANDCHILDREN),
    **dict.fromkeys(("parents", "folks"), _PARENTS),
    **dict.fromkeys(("sibling", "siblings"), _SIBLINGS),
    **dict.fromkeys(("pet", "pets"), PETS),
    "grandparents": ("grandmother", "grandfather"),
    "in-laws": ("mother-in-law", "father-in-law"),
    "family": ("partner", *_CHILDREN, *_PARENTS, *_SIBLINGS),
}
SUCCESSIVE = frozenset({"partner", "boss", "landlord", "doctor", "dentist", "therapist"})
"""The relations in which a new person takes the place of the last."""
SOLE = SUCCESSIVE | {*_PARENTS, "mother-in-law", "father-in-law", "stepmother", "stepfather"}

# What begins and ends a couple, where no word for a partner is used
_COURTING = frozenset({"dating", "engaged", "married"})
_PARTING = frozenset({"broke-up", "broken-up", "split-up", "divorced"})

_SELF = frozenset({"i", "im", "ive", "me", "we", "weve"})
_OWNERS = frozenset({"my", "our", "user"})
_HAVING = frozenset({"have", "has", "got", "ive", "adopted"})
_OTHERS = frozenset("a an the your his her their whose every any no this that".split())
_AS_NAMES = frozenset("mum mom mam dad nan nana gran granny grandma grandpa grandad hubby".split())
_AFTER_THE = frozenset("missus wife hubby boss landlord neighbour neighbor dog cat kids".split())
_FORMER = frozenset({"old", "ex", "former", "previous", "last"})
_DESCRIBING = _FORMER | frozenset(
    """new current little big baby older younger elder eldest oldest youngest middle twin half step
    great best close good dear lovely late elderly teenage year yr month line next door upstairs
    downstairs rescue own other two three four""".split()
)
_AFTER_A_NOUN = frozenset("in as or too again though here there abroad back nearby whose".split())
_NAMING = frozenset({"called", "named", "name"})
_CALENDAR = frozenset(
    """monday tuesday wednesday thursday friday saturday sunday january february march july
    august september october november december christmas xmas easter""".split()
)
# Typed in haste, these are in no list of words.
_SHORTHAND = frozenset("i im ive id ill u ur w bc rn tho btw lol tbh atm tmrw bday pls".split())
_PRONOUNS = {
    **dict.fromkeys(("she", "shes", "her", "hers"), "she"),
    **dict.fromkeys(("he", "hes", "him", "his"), "he"),
}
_MEANINGS = {
    word: (relation, pronoun)
    for relation, groups in _WORDS.items()
    for words, pronoun in zip(groups, ("she", "he", None), strict=True)
    for word in words.split()
}
_COMPOUNDS = [word for word in (*_MEANINGS, *_WIDER, *sorted(_PARTING)) if "-" in word]
_TOKEN = re.compile(
    rf"(?i:{'|'.join(word.replace('-', '[- ]') for word in _COMPOUNDS)})\b"
    r"|[^\W\d_]+(?:['’][^\W\d_]+)?|[,:;(]"
)
_PLAIN_WORD = re.compile(r"[^\W\d_]+")
_LONG_RUN = f"[\u3400-\u9fff]{{4}}|{CJK}{{6}}"  # compiled only if it is needed
_UNSPACED_NAME = re.compile(f"{CJK}{{2,}}")
_CUES = frozenset(
    form
    for word in (*_MEANINGS, *_WIDER, *_COURTING, "ex")
    for form in (word.split("-")[-1], word.split("-")[-1] + "s")
)


@dataclass(frozen=True, slots=True)
class Word:
    """`plain` has no case, apostrophe or "'s". A word `owns` if it had that ending.

    One that `is_foreign` is in no list of ours, so only a capital or "called" shows a name.
    """

    written: str
    plain: str
    owns: bool
    is_foreign: bool = False


@dataclass(frozen=True, slots=True)
class Reference:
    """A relation of the speaker's, as in "my new boss Tom". A plural has no one `relation`."""

    word: str
    relation: str | None
    covers: tuple[str, ...]
    pronoun: str | None = None
    name: str | None = None
    is_new: bool = False
    is_former: bool = False


def words(sentence: str) -> list[Word]:
    """Return a sentence's words, with those for relations and pronouns in English."""
    found, english = [], translate(sentence)
    for token in _TOKEN.findall(english.text.replace("’", "'")):
        written = token.removesuffix("'s")
        plain = written.casefold().replace("'", "").replace(" ", "-")
        found.append(Word(written, plain, written != token, english.language is not None))
    return found


def runs_into(name: str, text: str) -> bool:
    """Return whether a text has a name that no space need set apart, as in 小雨喜欢猫."""
    return not name.isascii() and name in text and bool(_UNSPACED_NAME.fullmatch(name))


def vocabulary(text: str) -> set[str]:
    """Return a text's words without case. It takes a fraction of the time of `words`."""
    return set(_PLAIN_WORD.findall(in_english(text).casefold()))


def has_relation(used: set[str]) -> bool:
    """Return whether a text with this vocabulary may have `references`."""
    return not _CUES.isdisjoint(used)


def references(said: Sequence[Word]) -> Iterator[Reference]:
    """Yield the speaker's own relations. In "my sister's dog", that is only the sister."""
    for at, word in enumerate(said):
        if word.plain in _COURTING:
            yield from _courted(said, at)
        singular = word.plain if word.plain in _MEANINGS else word.plain.removesuffix("s")
        after = said[at + 1].plain if said[at + 1 :] else ""
        is_ex = word.plain == "ex" and after not in _MEANINGS
        if not (is_ex or singular in _MEANINGS or word.plain in _WIDER):
            continue
        if after in _MEANINGS and word.plain in _DESCRIBING:  # my baby sister
            continue
        start = at
        while start and said[start - 1].plain in _DESCRIBING:
            start -= 1
        pet = _pet_name(said, start) if _MEANINGS.get(word.plain, ("",))[0] in PETS else None
        name = pet or _name_after(said, at) or _name_before(said, start - 1)
        if not (pet or _is_own(said, start, at, name)):
            continue
        described = {each.plain for each in said[start:at]}
        relation, pronoun = _MEANINGS.get("partner" if is_ex else singular, (None, None))
        covers = _WIDER.get(word.plain) or (relation or "",)
        # With no apostrophe, "my mums birthday" looks like a plural.
        if relation is None or not (is_ex or singular == word.plain or relation in SOLE):
            yield Reference(word.plain, None, covers)
        else:
            is_former = is_ex or (relation in SUCCESSIVE and bool(described & _FORMER))
            label = "partner" if is_ex else singular
            yield Reference(label, relation, covers, pronoun, name, "new" in described, is_former)


def tells_of_parting(said: Sequence[Word]) -> bool:
    """Return whether the speaker is part of a couple that ends, as in "me and Sam broke up"."""
    return any(
        word.plain in _PARTING and not _SELF.isdisjoint(each.plain for each in said[:at][-4:])
        for at, word in enumerate(said)
    )


def pronouns(said: Sequence[Word]) -> set[str]:
    """Return which of "she" and "he" are used, in any of their forms."""
    return {_PRONOUNS[word.plain] for word in said if word.plain in _PRONOUNS}


def given_name(said: Sequence[Word], start: int = 0, reach: int = 3) -> str | None:
    """Return the name in "called Ines" or "name is ines", if that begins within reach."""
    for at, word in enumerate(said[start : start + reach], start):
        rest = [each for each in said[at + 1 : at + 3] if each.plain not in ("is", ":")]
        if word.plain in _NAMING and rest:
            # "My aunt called yesterday" names nobody.
            is_certain = word.plain == "name" or (
                at > 0 and (said[at - 1].owns or said[at - 1].plain in ("is", "shes", "hes", *PETS))
            )
            is_certain &= rest[0].plain not in _PRONOUNS.keys() | _OTHERS
            if rest[0].is_foreign:  # with no spaces, a longer run is a clause
                is_certain &= not re.match(_LONG_RUN, rest[0].plain)
            if is_name(rest[0]) or is_certain:
                return _titled(rest[0])
    return None


def is_name(word: Word, opens: bool = False) -> bool:
    """Return whether a word may be a name. A capital says nothing if it `opens` the sentence."""
    plain = word.plain
    if not plain[1:] or plain in _MEANINGS or plain in _CALENDAR or plain in _SHORTHAND:
        return False
    if word.written.istitle() and not opens:
        return True
    if word.is_foreign:
        return word.written.istitle() and plain not in languages.words("common")
    is_inflected = len(plain) > 5 and plain.endswith(("ed", "ing", "ly"))
    return not (is_inflected or is_common(plain))


def is_common(plain: str) -> bool:
    forms = {plain, plain.removesuffix("s")} if len(plain) > 4 else {plain}
    return any(form in english_words() or form in _PRONOUNS for form in forms)


def _is_own(said: Sequence[Word], start: int, at: int, name: str | None) -> bool:
    """Return whether the words before `start` make the relation at `at` the speaker's."""
    word, before = said[at].plain, [each.plain for each in said[max(0, start - 2) : start]]
    last = before[-1] if before else ""
    if last in ("a", "an") and before[0] in _HAVING:
        return not (said[at + 1 :] and _is_noun(said[at + 1]))  # "I have a cat allergy"
    if last in _OWNERS:
        return True
    if last == "the" or (last in _HAVING and start < at):
        return word in _AFTER_THE or last != "the"
    if last in _OTHERS or (start and said[start - 1].owns):
        return False
    is_titled = said[at].written.istitle() and name is not None  # Aunt Ines
    return word in _AS_NAMES or is_titled or (start == 0 and (name is not None or said[at].owns))


def _is_noun(word: Word) -> bool:
    """Return whether the word after "I have a dog" is likely a noun. It cannot be a verb."""
    english, plain = languages.language("en"), word.plain
    is_minor = any(plain in english.words(each) for each in ("signs", "openers", "lead-ins"))
    is_minor |= plain in _SHORTHAND | _AFTER_A_NOUN or plain.endswith(("ed", "ing", "ly"))
    return word.written.islower() and is_common(plain) and not is_minor


def _courted(said: Sequence[Word], at: int) -> Iterator[Reference]:
    """Yield the partner in "I'm dating someone" or "I am married to Ines"."""
    rest = [word for word in said[at + 1 : at + 3] if word.plain != "to"]
    if rest and not _SELF.isdisjoint(word.plain for word in said[:at][-3:]):
        name = _titled(rest[0]) if is_name(rest[0]) else None
        if name or rest[0].plain in ("someone", "somebody"):
            yield Reference("partner", "partner", ("partner",), name=name, is_new=not name)


def _pet_name(said: Sequence[Word], start: int) -> str | None:
    """Return the name in "Rex is a beagle"."""
    is_introduced = [word.plain for word in said[1:start]] == ["is", "a"]
    return _titled(said[0]) if is_introduced and is_name(said[0], opens=True) else None


def _name_after(said: Sequence[Word], at: int) -> str | None:
    """Return the name in "aunt Ines", "aunt, Ines," or "aunt is called Ines"."""
    if name := given_name(said, at + 1, 1 if said[at].owns else 2):
        return name
    rest = said[at + 1 : at + 4]
    if not rest or said[at].owns:
        return None
    if rest[0].plain not in (",", ":", "(", "is"):
        return _titled(rest[0]) if is_name(rest[0]) else None
    stands_alone = len(rest) == 2 or (len(rest) == 3 and rest[2].plain in (",", "now"))
    # "My aunt is Irish" has no name in it, but one's boss is introduced that way.
    may_follow = rest[0].plain != "is" or _MEANINGS.get(said[at].plain, ("",))[0] == "boss"
    return _titled(rest[1]) if stands_alone and may_follow and is_name(rest[1]) else None


def _name_before(said: Sequence[Word], owner: int) -> str | None:
    """Return the name in "Ines is my aunt" or "Ines, my aunt"."""
    if owner < 1 or said[owner].plain not in _OWNERS:
        return None
    link = said[owner - 1]
    at = owner - 1 if link.owns else owner - 2
    if at < 0 or not (link.owns or link.plain in ("is", "(") or (link.plain == "," and at == 0)):
        return None
    return _titled(said[at]) if is_name(said[at], opens=at == 0) else None


def _titled(word: Word) -> str:
    return word.written if word.written[0].isupper() else word.written.capitalize()
