"""A local token count that errs on the high side, so that a budget holds for any model."""

import re
from collections.abc import Callable

TokenCounter = Callable[[str], int]

# Up to four letters make a token, and so does any other character; one space before them is free.
_PIECE = re.compile(r" ?[A-Z]?[a-z]{1,4}| ?[^\s\d]|[\s\d]")
# Tokenizers cut unpronounceable text, such as hashes and identifiers, much finer than words.
_CONSONANTS = re.compile(r"[b-df-hj-np-tv-xz]{3}")


def count_tokens(text: str) -> int:
    """An upper estimate for prose, code and CJK. Pass `token_counter=` to use an exact one."""
    pieces = _PIECE.subn("", text)[1] + _CONSONANTS.subn("", text)[1]
    extra_bytes = len(text.encode(errors="replace")) - len(text)
    return pieces + (extra_bytes * 2 + 2) // 3
