"""What kind of thing a passage says, as bits stored beside it. The cues are English."""

import re

FIRST_PERSON, QUESTION, TIME, NAME, STANDING, CHANGE = (1 << bit for bit in range(6))

_CUES = {
    FIRST_PERSON: r"(?i)\b(?:i|me|my|we|our)\b",
    QUESTION: r"[?？]",
    TIME: r"(?i)\b(?:(?:yester|to|mon|tues|wednes|thurs|fri|satur|sun)?days?|tonight|tomorrow|ago"
    r"|recently|since|weeks?|weekend|months?|years?|(?:19|20)\d\d"
    r"|(?:last|next|this|past) (?:night|summer|winter|spring|fall|autumn)"
    r"|january|february|march|april|june|july|august|september|october|november|december)\b",
    NAME: r'(?<=[a-z] )[A-Z][a-z]|(?<=[a-z], )[A-Z][a-z]+ [A-Za-z]|"\w',
    STANDING: r"(?im)(?:^|[.!:] )(?:please )?(?:always|never|don't|do not|make sure|remember)\b"
    r"|\b(?:prefer|from now on|going forward|in future|i'd rather|i would rather)",
    CHANGE: r"(?i)\b(?:now|no longer|any ?more|moved|relocated|switched|changed|migrated|quit"
    r"|stopped|gave up|instead|replaced|became)\b",
}


def traits_of(text: str) -> int:
    return sum(trait for trait, cue in _CUES.items() if re.search(cue, text))


def tells_of_change(text: str) -> bool:
    return bool(re.search(_CUES[CHANGE], text))
