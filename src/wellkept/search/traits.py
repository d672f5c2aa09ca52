"""What kind of thing a passage says, as bits stored beside it."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wellkept.text.grammar import speaks_of_self
from wellkept.text.reader import Reading
from wellkept.text.sentences import is_question
from wellkept.text.translation import in_english

FIRST_PERSON, QUESTION, TIME, NAME, STANDING, CHANGE, EVENT = (1 << n for n in range(7))

LIKELY = 0.3
STANDING_TOPICS = (
    *("health", "diet", "limits", "tastes"),
    *("style", "rules", "conventions", "decisions"),
)

# The reader says what a passage means, and these find what grammar marks, in its translation.
# People who type fast leave out apostrophes, capitals and question marks.
_CUES = {
    QUESTION: r"(?i)[?？]|^\W*(?:\w+,? )?(?:wh(?:at|ere|en|y|o|ich)s?|hows?|hbu|wbu"
    r"|(?:do|did|are|r|have|can|would|will|were) (?:you|u))\b[^.!]*$",
    TIME: r"(?i)\b(?:(?:yester|to|mon|tues|wednes|thurs|fri|satur|sun)?days?|tonight|tomorrow|ago"
    r"|recently|since|weeks?|weekend|months?|years?|(?:19|20)\d\d"
    r"|(?:last|next|this|past) (?:night|morning|summer|winter|spring|fall|autumn)"
    r"|january|february|march|april|june|july|august|september|october|november|december)\b",
    NAME: r'(?<=[a-z] )[A-Z][a-z]|(?<=[a-z], )[A-Z][a-z]+ [A-Za-z]|"\w',
    # The reader finds this in a short turn, but loses a passing preference in a long one.
    STANDING: r"(?i)\b(?:always|never|whenever|every time|from now on|going forward|in future"
    r"|prefer\w*|rather|avoid\w*|refuses?|hates?|dislikes?|detest|averse|aversion|allerg\w+"
    r"|intoleran\w+|not (?:\w+ ){0,2}(?:fan|keen|into|interested)"
    r"|(?:i|we) (?:\w+ )?(?:only|stick|can'?t|cannot|won'?t|don'?t (?:like|want|enjoy|eat|use)))\b",
    EVENT: r"(?i)\b(?:i|we)(?:'?ve)? (?:\w+ )?(?:\w{2,}ed|was|were|been|had|did|got|went|took|made"
    r"|saw|met|bought|found|came|ran|won|gave|lost|left|wrote|read|ate|began|built|spent)\b",
}


def traits_of(text: str, reading: Reading | None) -> int:
    text = text.replace("\u2019", "'")
    english = in_english(text)
    found = sum(trait for trait, cue in _CUES.items() if re.search(cue, english))
    found |= FIRST_PERSON * speaks_of_self(text) | QUESTION * is_question(text)
    if reading:
        found |= STANDING * (reading.chance(*STANDING_TOPICS) >= LIKELY)
        found |= CHANGE * (reading.chance("change", "end") >= LIKELY)
    return found


def detail(traits: NDArray[np.uint8], lengths: NDArray[np.int32]) -> NDArray[Any]:
    """How much turns tell, whatever is asked: from -2.3 for "lol" to 1.5 for a dated story."""
    cues = 0.7 * (traits & NAME > 0) + 0.45 * (traits & EVENT > 0) + 0.35 * (traits & TIME > 0)
    told: NDArray[Any] = cues + np.log(np.clip(lengths / 15, 0.1, 1))
    return told
