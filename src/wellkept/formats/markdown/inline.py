"""The spelling of a single line: labels, times, and the escapes that keep text from being syntax.

Only what `escape` writes is ever unescaped, so a person's backslashes and emphasis are kept.
"""

import re
import sys
from datetime import date, datetime

LABEL = re.compile(
    r"\*\*(?P<inside>[^*\n]+?)[:：]\*\*[ \t]*"
    r"|\*\*(?P<before>[^*\n]+)\*\*[ \t]*(?:[:：—–]|--?(?=\s))[ \t]*"
)
STAMP = re.compile(
    r"""
    (?:\*\*)?(?P<bracket>\[)?
    (?:(?P<day>\d{4}[-/]\d\d[-/]\d\d)[T ])?
    (?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:\.\d+)?)?)
    (?:[ ]?(?P<half>[AaPp])[Mm]\b)?
    (?P<zone>Z|[ ]UTC|(?(day)[+-]\d\d:?\d\d|(?!)))?
    (?(bracket)\](?!\())(?P<bold>\*\*)?
    (?: [ ]+[-–—|](?=\s) | :(?=\s)
        # With nothing to set it off, a time may be part of the sentence: "12:30 is too late".
      | (?(bracket)|(?(day)(?=\s)|(?(bold)|(?=[ ][A-Z][a-z]))))
    )[ \t]*
    """,
    re.VERBOSE | re.ASCII,
)

_SYNTAX_AT_START = re.compile(r"^(?:\d{1,9}(?=[.)](?:\s|$))|(?=[-+*_=#>|:~\[\\]|```))", re.ASCII)
_ESCAPE_AT_START = re.compile(r"^(?:(\d{1,9})\\(?=[.)])|\\(?=[-+*_=#>|:~\[\\`]))", re.ASCII)
_UNSAFE = re.compile(
    r"""
    [\x00-\x08\x0a-\x1f\x7f-\xa0\u2028\u2029\ufeff]  # controls, line ends and no-break spaces
    | &(?=\#|lt;) | <(?=[A-Za-z/!?]) | (?<=!)\[      # references, HTML and images
    | (?<!\S)%(?=%)                                  # Obsidian's comments
    | ^\s | [\s\\]\Z | (?<=\d)\\(?=[.)])
    """,
    re.VERBOSE,
)
_REFERENCE = re.compile(r"&lt;|&#(\d{1,7});", re.ASCII)


def escape(text: str) -> list[str]:
    """Lines that are one paragraph whatever the text is, and that read back as exactly it."""
    body = text.rstrip("\n")
    *lines, last = map(_encode, body.split("\n"))
    # A final colon would make it a blank to fill in, or the caption of what follows.
    last = re.sub("[:：]$", _reference, last) + "&#10;" * (len(text) - len(body))
    *lines, last = (_SYNTAX_AT_START.sub(r"\g<0>\\", line) for line in [*lines, last])
    return [*(line + "\\" for line in lines), last]


def escape_name(name: str) -> str:
    """A key or a section, fit to be a label or a heading."""
    return re.sub(r"\*|[#:：]$", _reference, _encode(name))


def unescape(line: str) -> str:
    return decode(_ESCAPE_AT_START.sub(r"\1", line))


def decode(text: str) -> str:
    return _REFERENCE.sub(_character, text)


def split_stamp(line: str, day: date) -> tuple[datetime | None, str]:
    """The time that a line begins with, if it does, and the rest."""
    if not (found := STAMP.match(line)):
        return None, line
    hour = int(found["hour"])
    if found["half"]:
        hour = hour % 12 + 12 * (found["half"] in "Pp")
    written = (found["day"] or day.isoformat()).replace("/", "-")
    zone = (found["zone"] or "").replace(" UTC", "Z")
    from dateutil.parser import isoparse  # slow to import, and most commands never get here

    try:
        return isoparse(f"{written}T{hour:02}{found['rest']}{zone}"), line[found.end() :]
    except (ValueError, OverflowError):
        return None, line


def _encode(line: str) -> str:
    return _UNSAFE.sub(_reference, line)


def _reference(found: re.Match[str]) -> str:
    return "&lt;" if found[0] == "<" else f"&#{ord(found[0])};"


def _character(found: re.Match[str]) -> str:
    code = int(found[1] or ord("<"))
    return chr(code) if 0 < code <= sys.maxunicode and not 0xD800 <= code < 0xE000 else found[0]
