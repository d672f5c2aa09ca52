"""What is kept of a shell command and its output: never the text of a file."""

import re
import textwrap

COMMAND_CHARS, ERROR_CHARS = 400, 240
# Programs that only look. An agent runs hundreds, and none says anything about the work.
LOOKS = re.compile(
    r"(?:cd|ls|pwd|cat|head|tail|nl|wc|rg|grep|find|tree|which|sort|uniq|echo|true|sed -n"
    r"|git (?:status|diff|log|show|ls-files|grep|blame))(?:\s.*)?"
)

_QUOTED = r"""'[^']*+'|"(?:[^"\\]|\\.)*+\""""
_STRING = re.compile(_QUOTED, re.DOTALL)
_HERE_DOCUMENT = re.compile(
    r"""((?<!<)<<-?[ \t]*\\?(['"]?)([\w.-]+)\2[^\n]*+)\n.*?(?:^\s*\3[ \t\r]*$|\Z)""", re.S | re.M
)
# The text that goes into a file, or into another program.
_WRITTEN = re.compile(
    rf"""(\b(?:echo|printf) )(?:{_QUOTED}|[^'">|;&\n])++(?=>|\|(?!\|))|(<<< ?)(?:{_QUOTED}|\S)++""",
    re.DOTALL,
)
_HARMLESS_REDIRECT = re.compile(r"\d?>(?:&\d| ?/dev/null)")
_CODE_BLOCK = re.compile(r"^[ \t]*```.*?(?:^[ \t]*```|\Z)", re.DOTALL | re.MULTILINE)
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# The most telling first: a named exception, a diagnostic, then any word of failure.
_ERRORS = [
    re.compile(r"^(?:E +|Caused by: |Uncaught )?[\w.$]*(?:Error|Exception)(?: \[\w+\])?: \S"),
    re.compile(r"(?i)(?:^|: |- )(?:fatal|panic|error)(?:\[\w+\]| [A-Z]+\d+)?: \S|panicked at"),
    re.compile(
        r"(?i)\b(?:err(?:or)?|fail(?:ed|ure)?|fatal|cannot|can't|could not|unable|not found|no such"
        r"|denied|refused|invalid|missing|unknown|timed out|killed|fault|conflict)\b"
    ),
]


def shown(command: str) -> str:
    """Return a command on one line without the text that it writes, or "" if it only looks."""
    bare = _WRITTEN.sub(lambda m: f"{m[1] or m[2]}… ", _HERE_DOCUMENT.sub(r"\1", command))
    bare = _STRING.sub(lambda m: "…" if "\n" in m[0] else m[0], bare.replace("\\\n", " "))
    plain = _HARMLESS_REDIRECT.sub("", _STRING.sub("x", bare))
    parts = filter(None, map(str.strip, re.split(r"[;&|\n]", plain)))
    if ">" not in plain and all(map(LOOKS.fullmatch, parts)):
        return ""
    return _cut("; ".join(filter(str.strip, bare.splitlines())), COMMAND_CHARS)


def words(command: str) -> list[str]:
    """Return the words of a command, any of which may be a path."""
    bare = _HERE_DOCUMENT.sub(r"\1", command)
    quoted = (each[1:-1] for each in _STRING.findall(bare))
    return [*quoted, *re.findall(r"""[^\s'"=;&|<>()]+""", bare)]


def error(output: str) -> str:
    """Return the line that best says why a command failed, or "" if none does."""
    lines = [line.strip() for line in _COLOUR.sub("", output).splitlines() if line.strip()]
    if output.count("Traceback (most recent call last)") > 1:
        lines.reverse()  # of chained exceptions, the last one ended the program
    telling = (line for sign in _ERRORS for line in lines if sign.search(line[:1000]))
    return _cut(next(telling, lines[0] if len(lines) == 1 else ""), ERROR_CHARS)


def without_code_blocks(text: str) -> str:
    return _CODE_BLOCK.sub("", text)


def _cut(text: str, most: int) -> str:
    """Cut between words, since half a credential would not be recognised and masked."""
    return textwrap.shorten(
        text[: 4 * most], most, placeholder=" …", break_long_words=False, break_on_hyphens=False
    )
