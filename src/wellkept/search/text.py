"""From text to passages and terms."""

import re
import unicodedata
import zlib

import numpy as np
import Stemmer
from numpy.typing import NDArray

PASSAGE_CHARS = 800
CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
WORD = re.compile(rf"(?=([{CJK}]{{2}}))|([^\W{CJK}]+|[{CJK}])")
STOP_WORDS = frozenset(
    "a an and are as at be been but by did do does for from had has have he her his how i if in is "
    "it its me my of on or s she so t that the their them they this to was we were what when where "
    "which who why will with would you your".split()
)


def split(text: str) -> list[str]:
    return re.findall(rf"(?s)\S.{{0,{PASSAGE_CHARS}}}(?!\S)|\S{{1,{PASSAGE_CHARS}}}", text)


def terms(text: str) -> NDArray[np.uint32]:
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    words = [pair or word for pair, word in WORD.findall(plain)]
    stems = Stemmer.Stemmer("english").stemWords([w for w in words if w not in STOP_WORDS])
    return np.array([zlib.crc32(stem.encode()) for stem in stems], np.uint32)
