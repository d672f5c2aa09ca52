"""Splits text into sentences: the unit in which memories are recalled, promoted and erased."""

import re

# A line ends a sentence too, since lists, code and chat have no full stops.
_END = re.compile(r"""[.!?…]++["'”’)\]*_]*+(?=\s|$)|[。！？]++[」』”）]*+|\n""")
# What a full stop may follow without ending the sentence: an initial, a title, a list's number.
_SHORTENED = re.compile(
    r"(?:\b(?:[A-HJ-Z]|[Mm]rs?|Ms|Dr|Prof|St|Mt|Jr|Sr|vs|approx|e\.g|i\.e|U\.S)|^[\W_]*\d{1,2})\Z"
)
_LONGEST_SHORTENED = 12


def spans(text: str) -> list[tuple[int, int]]:
    """The start and end of each sentence, without the space around it."""
    found, start = [], 0
    for mark in _END.finditer(text):
        before = text[max(start, mark.start() - _LONGEST_SHORTENED) : mark.start()]
        is_cut = mark.start() - start > _LONGEST_SHORTENED
        if mark[0] != "." or not _SHORTENED.search("x" * is_cut + before):
            found.append(_trimmed(text, start, mark.end()))
            start = mark.end()
    found.append(_trimmed(text, start, len(text)))
    return [(start, end) for start, end in found if start < end]


def split(text: str) -> list[str]:
    return [text[start:end] for start, end in spans(text)]


def _trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    piece = text[start:end]
    return end - len(piece.lstrip()), start + len(piece.rstrip())
