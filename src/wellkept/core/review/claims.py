"""What a fact asserts, as far as its wording shows. The word lists are English.

Embeddings tell that two facts share a topic, and not whether both can be true: by similarity,
"Allergic to sesame" is closer to "Allergic to kiwi" than "Lives in Ghent" is to "Moved to Turin".
These few rules are those that also held on pairs they were not written for. Do not add to them:
what they miss takes knowledge of the world, and is for a model to judge.
"""

import re
from dataclasses import dataclass

import Stemmer

from wellkept import forks

Words = frozenset[str]

OPENING_CHARS = 300  # a fact says what it is about early; the rest is only compared word by word

# Words that a rewording may add or drop without changing what is claimed.
FILLER = frozenset(
    """a an the is are am was were be been being has have had do does did to of in on at for by with
    as and that this it its i me my he she they his her their we our user s m ve re now currently
    recently just always usually really very also still every each own owns use uses using like
    likes love loves enjoy enjoys prefer prefers new got started go goes going enabled""".split()
)
NEGATION = re.compile(
    r"\b(?:no longer|not|no|never|any ?more|cannot|can't stand|\w+n't|used to|gave up|given up"
    r"|stop(?:ped|s)|quits?|sold|disabled|hates?|dislikes?|avoids?)\b"
)
# "Prefers tea over coffee" asserts the tea and rejects the coffee.
REJECTION = re.compile(
    r"(?:\bover|\binstead of|\brather than|, not) (\S+)|(?<=ed )from (\S+)(?= to\b)"
)
# So does "Prefers tea to coffee", but not "Prefers to walk" or "Prefers sending files to Sam".
_PREFERS_TO = re.compile(r"(\bprefers? (?!to |\S+ing )(?:\S+ ){1,2})to (?!be |the |an? )")
# "Name: Tom; Role: Designer", as a table's row is read, is about Tom.
_ROW = re.compile(r"[^:;\n]{1,40}: ([^;\n]{1,80}); (?=[^:;\n]{1,40}: )")
FIGURES = """one two three four five six seven eight nine ten monday tuesday wednesday thursday
    friday saturday sunday january february march april june july august september october
    november december"""
PEOPLE = """wife husband partner son daughter mother father mum mom dad sister brother friend boss
    colleague"""

# A person has one home and one employer at a time. These lead up to their names.
_ATTRIBUTE = re.compile(
    r"\b(?:(?P<home>(?:(?:lives?|living|based|settled) in|(?:moved|relocated) to)\b(?! an? | the )"
    r"|(?:home|city):)|(?P<employer>(?:works?|working|job) (?:at|for)\b(?! night| home)))"
)
_VALUE_END = re.compile(r"[,;(]|\.(?:\s|$)| (?:and|but|with|since|for|in|as|at|to|last|because) ")
# "The database is MySQL" or "Prefers dark mode", but not "Sam is allergic to cats".
_CHOICE = re.compile(
    r"\b(?P<preference>prefers?|uses?(?= \S+ (?:for|to) ))\b"
    r"|\b(?: is| are|\W{0,2}:) (?!(?:\w+ly )?\w+ing\b|\w+ (?:to|in|of|at|for|about) )"
)
_EVENT = re.compile(r"(?:the user |user |i |has )*(?!based|started)[a-z]{3,}ed\b")
_WORD = re.compile(r"[^\W_]+[+#]*")
_STEMMER, _STEMMER_LOCK = Stemmer.Stemmer("english"), forks.Lock()


@dataclass(frozen=True, slots=True)
class Claim:
    """A fact's words, stemmed and sorted by the part they play."""

    sequence: tuple[str, ...]
    words: Words
    figures: Words  # numbers, weekdays and months, which are not among `words`
    names: Words  # the words that say who or what is meant
    rejected: Words
    negative: bool
    event: bool  # it opens with a verb in the past tense
    choice: Words | None  # the subject, if the fact picks one option for it
    preference: bool
    attribute: tuple[Words, str] | None  # whose home or employer it gives
    value: Words  # of that attribute


def read(key: str | None, text: str) -> Claim:
    if key and len(text.split(maxsplit=2)) <= 2:
        text = f"{key.replace('_', ' ')}: {text}"  # a bare value means nothing without its key
    if row := _ROW.match(text):
        text = f"{row[1]} {text[row.end() :]}"
    plain = _PREFERS_TO.sub(r"\1over ", text.casefold().replace("’", "'"))
    rejected = [word for pair in REJECTION.findall(plain) for word in _content(" ".join(pair))]
    asserted, negations = NEGATION.subn("", REJECTION.sub("", plain) if rejected else plain)
    sequence = _content(asserted)
    figures = frozenset(word for word in sequence if word in _FIGURES or word[0].isdigit())
    capitalised = " ".join(word for word in _WORD.findall(text)[1:] if word[0].isupper())
    names = _PEOPLE.intersection(sequence).union(_content(capitalised.casefold()))
    opening = asserted[:OPENING_CHARS]
    choice = _CHOICE.search(opening)
    attribute, value = None, ""
    if lead := _ATTRIBUTE.search(opening):
        attribute = frozenset(_content(opening[: lead.start()])), str(lead.lastgroup)
        value = _VALUE_END.split(opening[lead.end() :].strip(), 1)[0]
    return Claim(
        sequence=tuple(sequence),
        words=frozenset(sequence) - figures,
        figures=figures,
        names=names.difference(figures, rejected),
        rejected=frozenset(rejected),
        negative=bool(negations),
        event=bool(_EVENT.match(asserted)),
        choice=frozenset(_content(opening[: choice.start()])) if choice else None,
        preference=bool(choice and choice["preference"]),
        attribute=attribute,
        value=frozenset(_content(value)),
    )


def _content(text: str) -> list[str]:
    with _STEMMER_LOCK:  # a stemmer holds state
        stems: list[str] = _STEMMER.stemWords([w for w in _WORD.findall(text) if w not in FILLER])
    return stems


_FIGURES, _PEOPLE = frozenset(_content(FIGURES)), frozenset(_content(PEOPLE))
