import pytest

from wellkept.text import sentences


@pytest.mark.parametrize(
    "parts",
    [
        ["I'm vegan.", "The plumber comes Tuesday at 8.", "Is that ok?!", "thanks"],
        ["Dr. J. Okafor uses v2.3.1, e.g. in app.py.", "So do I.", 'He said "stop."', "Then left"],
        ["1. Peel the apples.", "**Serve warm.**", "I was 12.", "It rained"],
        ["我住在上海。", "你呢？"],
    ],
)
def test_sentences_end_where_a_reader_would_end_them(parts):
    assert sentences.split(" ".join(parts)) == parts
    assert sentences.split("\r\n\n  ".join(parts) + "\n") == parts


def test_blank_text_has_none():
    assert sentences.spans(" \n ") == []
