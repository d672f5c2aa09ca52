"""Tells a prompt that has no subject, such as "thanks!" or "go on", from one that has.

An embedder cannot tell: it finds "ok" close to any short text, and gives all words of a language
that it cannot read much the same vector.
"""

import re
from functools import cache

from wellkept.search import text
from wellkept.text import languages

_DAYS = re.compile(r"\b(?:today|tonight|tomorrow|morning|afternoon|evening|night)\b", re.IGNORECASE)
_ASKS = re.compile(r"\?|\b(?:what|who|where|when|which|why|how)\b", re.IGNORECASE)
_LONGEST = 80


def is_small_talk(prompt: str) -> bool:
    if len(prompt) > _LONGEST:
        return False
    if _DAYS.fullmatch(prompt.strip()) or (_DAYS.search(prompt) and _ASKS.search(prompt)):
        return False  # "how did today go?" asks for a day
    if re.search(r"\b(?:who|where|when|call me)\b", prompt, re.IGNORECASE):
        return False  # "who am I?" has a subject, although none of its words is searched for
    terms, unspaced = _small_talk()
    return all(word.term in terms for word in text.words(unspaced.sub(" ", prompt)))


@cache
def _small_talk() -> tuple[frozenset[int], re.Pattern[str]]:
    """Return the terms of its words, and a pattern for those that no space sets apart."""
    words = languages.words("small talk")
    unspaced = {word for word in words if text.pairs(2 * word)}
    terms = frozenset(word.term for word in text.words(" ".join(words - unspaced)))
    return terms, re.compile("|".join(sorted(unspaced, key=len, reverse=True)))
