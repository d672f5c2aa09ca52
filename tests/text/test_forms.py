import unicodedata

import pytest

from wellkept.text.forms import wording


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Zoë was in São Paulo.", unicodedata.normalize("NFD", "zoë  was in SÃO PAULO")),
        ("- [x] **Don’t** call, ever!", "don't call ever"),
        ("1. A well-known “fact” - yes…", "a well known fact yes"),
        ("Blood type is A−.", "blood type is a-"),
        ({"b": 1, "a": True}, '{"a":true,"b":1}'),
        ("我住在 上海。", "我住在上海"),
    ],
)
def test_one_wording(one, other):
    assert wording(one) == wording(other)


def test_keys_and_symbols_keep_wordings_apart():
    texts = "A+ A- A A* C++ C# C 1.5 15 -15 .15 $15 €15 15% 41. x!=1 x=1 👍 👎 कल काल".split()
    texts += ["> 15", "< 15", "1 5", {"smoker": True}, {"diabetic": True}, ""]
    assert len(set(map(wording, texts))) == len(texts)
