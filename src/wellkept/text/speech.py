"""Tells the sentences that a person wrote themselves from those that markup sets off."""

import re

from wellkept.text import lists, sentences
from wellkept.text.forms import CJK

GAP = "\ufffc"  # stands where something was set off
MESSAGE_CHARS = 12_000
SENTENCE_CHARS = 400
MOST_SENTENCES = 24  # a longer message is mostly pasted matter, and only its two ends are read
END_SENTENCES = 3

_SET_OFF = re.compile(
    r"""
      (```|~~~|\"\"\") .*? (?: \1 | \Z )
    | ^ [ ]* (?: > | \# | // | \| ) [^\n]*
    | < ([A-Za-z][\w-]*) [^<>\n]{0,200} > .{0,5000}? </ \2 >
    | ^ -{3,} $ .*? (?: ^ -{3,} $ | \Z )
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_QUOTATION = re.compile(
    rf"""(?<![\w"])»\w[^«»]*«|『[^』]*』"""
    rf"""|(?:(?<![\w"])["“„«]|(?<={CJK})“|「)[^"“”«»「」]*(?:["”“»」]|\Z)"""
)
_LONG_QUOTATION = re.compile(
    r"""(?<!\w)»\w[^«»]{23,}«|["“„«「][^"“”«»「」]{24,}["”“»」]|`[^`]{24,}`"""
    r"""|(?<!\w)['‘](?:[^'‘’]|['’](?=\w)){24,}['’](?!\w)"""
    rf"""|[“「『](?={CJK})[^“”「」『』]{{9,}}[”」』]"""  # which say as much in less
)
_SPEAKER = re.compile(r"^\W{0,3}\w[\w .]{0,20}(?:: |： ?)\S", re.MULTILINE)
_PRIVATE = re.compile(r"<private>.*?(?:</private>|\Z)", re.DOTALL | re.IGNORECASE)


def own_sentences(message: str) -> list[str]:
    """Return a message's sentences, with `GAP` for each piece of code, markup or quotation."""
    plain = _SET_OFF.sub(f"\n{GAP}\n", message[:MESSAGE_CHARS])
    spans = sentences.spans(plain)
    if len(spans) > MOST_SENTENCES:
        whole = len(message) <= MESSAGE_CHARS
        spans = spans[:END_SENTENCES] + (spans[-END_SENTENCES:] if whole else [])
    quoted = [match.span() for match in _QUOTATION.finditer(plain)]
    dialogue = [match.start() for match in _SPEAKER.finditer(plain)]
    if len(dialogue) > 1:
        quoted.append((dialogue[0], len(plain)))
    return [
        GAP
        if end - start > SENTENCE_CHARS or any(left <= start < right for left, right in quoted)
        else lists.unmarked(plain[start:end]).strip() or GAP
        for start, end in spans
    ]


def unquoted(sentence: str) -> str:
    """Empty a sentence's long quotations, so that their words are not taken for the writer's."""
    return _LONG_QUOTATION.sub('"..."', sentence)


def without_private(text: str) -> str:
    """Return a text without what stands between <private> and </private>, or after the first."""
    left, found = _PRIVATE.subn("", text)
    return left.strip() if found else text
