"""What differs by language, read from the text files in this folder when it is first needed.

A file has up to three sections, and each line in them is `name: value`. A name may come again.

`[words]` holds lists, with spaces between the words. `en.txt` says what each list is for.

`[phrases]` gives the English, then the phrases that mean it, with commas between them. Case is
ignored, and accents may be left out.

    last: pasad(o|a)        pasado and pasada
    -: la                   is dropped
    ~: santo domingo        stays as it is written
    i ~: ~amos              any other word with this ending, with "i" before it
    numbers: uno, dos/par   in order, as are `ordinals`, `month names` and `weekday names`

`[order]` then puts the English words in the English order. Each line gives the result, then a
regular expression for what it replaces. Both may hold the `SLOTS` of `translation`. A language's
lines apply in turn, and after them those of `en.txt`.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import product
from pathlib import Path

from wellkept.text.dates import MONTHS, WEEKDAYS
from wellkept.text.forms import caseless, unaccented

Phrase = tuple[str, ...]

# A number, a word in Latin or Cyrillic letters, or any other one character
TOKEN = re.compile(r"\d+|[A-Za-zÀ-ÖØ-öø-\u052f]+|[^\s'’-]")

_FOLDER = Path(__file__).parent
_DAYS = tuple(map(str, range(1, 32)))
_LISTS = {"month names": MONTHS, "weekday names": WEEKDAYS, "numbers": _DAYS, "ordinals": _DAYS}
_ENDING = re.compile(r"~\w+")
_CHOICE = re.compile(r"\((.*?)\)")


class Language:
    def __init__(self, file: Path) -> None:
        self.code = file.stem
        _, *parts = file.read_text(encoding="utf-8").split("\n[")
        self._sections = dict(part.split("]\n", 1) for part in parts)

    def lines(self, section: str) -> Iterator[tuple[str, str]]:
        for line in self._sections.get(section, "").splitlines():
            if line and not line.startswith("#"):
                name, _, value = line.partition(": ")
                yield name, value

    def words(self, name: str) -> frozenset[str]:
        return self._words.get(name, frozenset())

    @cached_property
    def common(self) -> frozenset[str]:
        """The words that name no subject, with and without their accents."""
        return self.words("common").union(_bare(" ".join(self.words("common"))).split())

    @cached_property
    def phrases(self) -> dict[Phrase, str]:
        """The English for each phrase, by its tokens."""
        lists = {name: iter(entries) for name, entries in _LISTS.items()}
        exact: dict[str, str] = {}
        for name, entries in self.lines("phrases"):
            for entry in entries.casefold().split(", "):
                english = next(lists[name]) if name in lists else name.strip("-")
                exact |= dict.fromkeys(_spellings(entry), english)
        accented = (phrase for phrase in exact if not phrase.isascii() and phrase[0] != "~")
        bare = {_bare(phrase): exact[phrase] for phrase in accented}
        bare = {phrase: bare[phrase] for phrase in bare.keys() - self.words("common")}
        return {tuple(TOKEN.findall(phrase)): english for phrase, english in (bare | exact).items()}

    @cached_property
    def endings(self) -> dict[str, str]:
        """The English for the words that end so."""
        return {phrase[1]: english for phrase, english in self.phrases.items() if phrase[0] == "~"}

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        """Every word of the file's language. English texts pay for it, so it parses little."""
        listed = "/".join(entries for _, entries in self.lines("phrases")).replace(", ", "/")
        written = TOKEN.findall(" ".join(_spellings(_ENDING.sub("", listed.casefold()))))
        return self.common.union(written, (_bare(word) for word in written if not word.isascii()))

    @cached_property
    def _words(self) -> dict[str, frozenset[str]]:
        found: dict[str, frozenset[str]] = {}
        for name, words in self.lines("words"):
            found[name] = found.get(name, frozenset()).union(words.split())
        return found


@cache
def language(code: str) -> Language:
    return Language(_FOLDER / f"{code}.txt")


@cache
def every() -> list[Language]:
    return [language(file.stem) for file in sorted(_FOLDER.glob("*.txt"))]


@cache
def words(name: str) -> frozenset[str]:
    """Return the words of one list in all languages."""
    return frozenset().union(*(each.words(name) for each in every()))


def tokens(text: str) -> Phrase:
    found = TOKEN.findall(text)
    return tuple(map(str.lower if text.isascii() else caseless, found))


def _spellings(entry: str) -> Iterator[str]:
    for spelling in entry.split("/"):
        if "(" in spelling:
            yield from map("".join, product(*(p.split("|") for p in _CHOICE.split(spelling))))
        else:
            yield spelling


def _bare(text: str) -> str:
    return unicodedata.normalize("NFC", unaccented(text))
