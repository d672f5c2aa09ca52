"""What the grammar of a sentence shows, in any language that has a file."""

import re
from functools import cache

from wellkept.text import languages
from wellkept.text.detection import language_of
from wellkept.text.forms import CJK
from wellkept.text.languages import Language
from wellkept.text.sentences import is_question
from wellkept.text.translation import translate

# People who type fast leave out apostrophes and capitals.
_FIRST_PERSON = re.compile(r"\b(?:i|im|ive|me|my|we|our)\b", re.IGNORECASE)
_OTHER_PERSON = re.compile(r"\b(?:you|your|please|he|she|they)\b")
_SEVERAL_WORDS = f" |{CJK}{{3}}"


def speaks_of_self(text: str) -> bool:
    """Whether a text is in the first person. Some languages show that by naming nobody."""
    english = translate(text)
    if _FIRST_PERSON.search(english.text):
        return True
    if not (english.language and "subject" in english.language.words("omits")):
        return False
    return not (is_question(text) or _OTHER_PERSON.search(english.text))


def clause_breaks(sentence: str) -> list[re.Match[str]]:
    """Return the marks and conjunctions at which a sentence may be cut into clauses."""
    return list(_clause_break(language_of(sentence) or languages.language("en")).finditer(sentence))


def has_several_words(text: str) -> bool:
    return bool(re.search(_SEVERAL_WORDS, text))


@cache
def _clause_break(language: Language) -> re.Pattern[str]:
    """With no comma before it, "and" more often joins two words than two clauses."""
    joins = "|".join(sorted(language.words("conjunctions"))) or "(?!)"
    endings = "".join(rf"|(?<={each})\s+" for each in sorted(language.words("clause endings")))
    return re.compile(
        rf"(?:[,;]| [-–—]+)\s+(?:(?:{joins})\s+)?|\s(?:{joins})\s+(?=(?:[^\s,]+ ){{2}}[^\s,])"
        rf"|[，；、]\s*(?:{joins})?{endings}"
    )
