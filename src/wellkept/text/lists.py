"""The marks that open an item of a list: a bullet or a number, and perhaps a checkbox."""

import re

BULLETS = "•◦▪"  # people type these, but Markdown does not know them
_SIGN = rf"[-+*{BULLETS}]|\d{{1,9}}[.)]"
# With the marks of quotations and headings, which say as little about the words after them.
LINE_MARK = rf"(?:{_SIGN}|>|#{{1,6}})(?: \[[ xX]\])?"

_MARKER = re.compile(rf"\s*(?:{_SIGN})(?:[ \t]+|$)")
_LINE_MARKS = re.compile(rf"\s*(?:(?!> \d){LINE_MARK}\s+(?=\S))*")  # "> 5 mg" is a comparison


def marker(line: str) -> str:
    """Return the bullet or number that opens a line, with the space around it, or ""."""
    return found[0] if (found := _MARKER.match(line)) else ""


def unmarked(line: str) -> str:
    """Return a line without the bullets, numbers, checkbox, `>` and `#` before its words."""
    return _LINE_MARKS.sub("", line, count=1)
