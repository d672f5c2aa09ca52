"""Splits text into sentences: the unit in which memories are recalled, promoted and erased."""

import re
from collections.abc import Callable

from wellkept.text import languages
from wellkept.text.detection import language_of
from wellkept.text.forms import CJK
from wellkept.text.patterns import on_first_use

Span = tuple[int, int]

# A line ends a sentence too, since lists, code and chat have no full stops.
_END = on_first_use(
    rf"""[.!?…]++ (?:[ \u00a0\u202f]»)? ["'”’“»«)\]*_]*+ (?=\s|$)
    | [。｡！？]++ (?: [」』”）]++ (?!と|って) | (?![」』”）]) )  # 「はい。」と言った goes on
    | [.．!?]++ (?<={CJK}.) (?={CJK})  # between words that need no space
    | \n""",
    re.VERBOSE,
)
_REACH = 40  # characters on either side of a full stop that say what it means
_LAST_WORD = re.compile(r"(?<![\w'’/°])(?:[^\W\d]\. (?=[^\W\d]{1,2}\Z))?\w[\w.]*\Z")
_NEXT_WORD = re.compile(r"\W*(\w*)(\.?)")
_DOTTED = re.compile(r"\d*(?:[^\W\d]{1,2}\.)+[^\W\d]|[\d.]+[ap]\.m")  # p.m, Ph.D, т.д
_LIST_NUMBER = re.compile(r"[\W_]*\d{1,2}")
_END_IN_FORMAT_2 = on_first_use(r"""[.!?…]++["'”’)\]*_]*+(?=\s|$)|[。！？]++[」』”）]*+|\n""")
_SHORTENED_IN_FORMAT_2 = re.compile(
    r"\b(?:[A-HJ-Z]|[Mm]rs?|Ms|Dr|Prof|St|Mt|Jr|Sr|vs|approx|e\.g|i\.e|U\.S)\Z"
)


def split(text: str) -> list[str]:
    return [text[start:end] for start, end in spans(text)]


def spans(text: str) -> list[Span]:
    """Return the start and end of each sentence, without the space around it."""
    return _spans(text, _END, _goes_on)


def format_2_spans(text: str) -> list[Span]:
    """Return the sentences as formats 1 and 2 cut them. Stores still hold hashes of those."""
    return _spans(
        text,
        _END_IN_FORMAT_2,
        lambda before, mark, *_: mark == "." and bool(_SHORTENED_IN_FORMAT_2.search(before)),
    )


def _spans(
    text: str, ends: re.Pattern[str], goes_on: Callable[[str, str, str, str], bool]
) -> list[Span]:
    found, start = [], 0
    for mark in ends.finditer(text):
        at, end = mark.span()
        if mark[0] == "." and at - start <= 12 and _LIST_NUMBER.fullmatch(text, start, at):
            continue
        before, opening = text[max(start, at - _REACH) : at], text[start : start + _REACH]
        if not goes_on(before, mark[0], text[end : end + _REACH], opening):
            found.append(_trimmed(text, start, end))
            start = end
    found.append(_trimmed(text, start, len(text)))
    return [(start, end) for start, end in found if start < end]


def _goes_on(before: str, mark: str, after: str, opening: str) -> bool:
    """Return whether a mark only closes an abbreviation, an initial or an ordinal."""
    if mark.rstrip("\"'”’)]*_") != ".":
        return False
    last, ahead = _LAST_WORD.search(before), _NEXT_WORD.match(after)
    if not last or not ahead:
        return False
    written, following, stop = last[0].replace(" ", ""), ahead[1], ahead[2]
    word = written.lower()
    if word.replace(".", "").isdigit() and _is_date(before, after, following):
        return True
    if word.isdigit():
        return _is_ordinal(before.lower().split(), following)
    if word in languages.words("linking") or (
        len(word) == 1 and stop and len(following) <= 2
    ):  # z. B.
        return True
    if word in languages.words("before numbers") and following[:1].isdigit():
        return True
    is_dotted = bool(_DOTTED.fullmatch(word))
    if following in ("I", "i") and (is_dotted or word in languages.words("trailing")):
        return opening.lower().split()[0] in languages.words("lead-ins")
    is_initial = written.isupper() and (len(word) == 1 or is_dotted) and written != "I"
    if is_initial or (
        word in languages.words("titles") and not written.isupper()
    ):  # MS is an illness
        opens = following == "i" or (
            following.istitle() and following.lower() in languages.words("openers")
        )
        return not opens or (len(following) == 1 and bool(stop))
    if is_dotted or word in languages.words("trailing"):
        is_zone = following.isupper() and len(following) > 2 and following[-1] in "TC"
        return (
            is_zone
            or not following[:1].isupper()
            or following.lower() in languages.words("after times")
        )
    return False


def _is_ordinal(words: list[str], following: str) -> bool:
    """Return whether the last of these words is a German ordinal, as in "am 3. Mai"."""
    if (
        len(words[-1]) > 2
        or following.lower() in languages.words("openers")
        or words[-3:-1] == ["i", "am"]
    ):
        return False
    return following.lower() in languages.words("after ordinals") or bool(
        languages.words("before ordinals") & {*words[-2:]}
    )


def _is_date(before: str, after: str, following: str) -> bool:
    """Return whether a number is the likes of "am 3.", where "am" may also be English."""
    if languages.words("before dates").isdisjoint(before.lower().split()[-2:-1]):
        return False
    language = language_of(before + after)
    opens = following.istitle() and following.lower() in languages.words("openers")
    return bool(language and language.words("before dates")) and not opens


def _trimmed(text: str, start: int, end: int) -> Span:
    piece = text[start:end]
    return end - len(piece.lstrip()), start + len(piece.rstrip())


def is_question(sentence: str) -> bool:
    if sentence.isascii():
        return sentence.rstrip("!\"')*_").endswith("?")
    bare = sentence.rstrip("!！\"'”’“»«」』)）*_ \u00a0\u202f")
    endings = tuple(languages.words("question endings"))
    return (
        bare.endswith(("?", "？")) or bare.startswith("¿") or bare.rstrip("。.").endswith(endings)
    )
