import base64
import random
import uuid
from pathlib import Path

import pytest
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from wellkept import count_tokens

CHAT = """\
- Nadia: Hey! Sorry I missed your call, we were at my sister's place until late.
- Tom: no worries lol. did you ever hear back about the apartment on Elm Street?
- Nadia: Yes, they want $1,450 a month and we'd have to move in by March 3rd. I'm not sure...
- Tom: That's not bad for two bedrooms. What does Priya think?
- Nadia: She loves the kitchen, but her commute would be almost an hour each way.
"""
PROSE = (
    "The committee met on Thursday to consider the proposal, which had been circulating since the "
    "autumn. Several members doubted that the harbour could be deepened without disturbing the "
    "oyster beds, and the chairman, who had grown up among fishermen, asked for an independent "
    "survey. It was agreed that nothing would be decided until the results were published."
)
NOTES = "- Lives in Porto\n- Allergic to peanuts\n- Prefers short answers\n- Works as a nurse\n"
seeded = random.Random(0)


@pytest.fixture(scope="module")
def real():
    tokenizer = Tokenizer.from_file(hf_hub_download("openai-community/gpt2", "tokenizer.json"))
    return lambda text: len(tokenizer.encode(text).ids)


@pytest.mark.parametrize("text", [CHAT, PROSE, NOTES], ids=["chat", "prose", "notes"])
def test_english_is_counted_closely(real, text):
    assert 1 <= count_tokens(text) / real(text) <= 1.2


HARDER = {
    "c": "for (int i=0;i<n;++i){x[i]+=y->z[i]*0.5f;}",
    "python": Path(random.__file__).read_text(encoding="utf-8"),
    "json": '{"user_id": 48213, "tags": ["a", "b"], "createdAt": "2026-03-01T09:30:00Z"}',
    "identifiers": "parseShipmentManifest MAX_RETRY_COUNT kubectl nginx_ingress_v1 XMLHttpRequest",
    "url": "https://example.com/a/b?utm_source=newsletter&id=8f3k2",
    "hash": seeded.randbytes(32).hex(),
    "uuids": " ".join(str(uuid.UUID(int=seeded.getrandbits(128))) for _ in range(5)),
    "base64": base64.b64encode(seeded.randbytes(300)).decode(),
    "numbers": "3.14159265358979 +351 912 345 678 1,204,337.50 20260301093000",
    "polish": "W przyszłym tygodniu jadę do Krakowa odwiedzić rodziców.",
    "indonesian": "Saya tinggal di Bandung dan bekerja sebagai guru sekolah dasar.",
    "arabic": "أسكن في القاهرة وأعمل مهندسا",
    "hindi": "मुझे मूंगफली से एलर्जी है",
    "tamil": "நான் சென்னையில் வசிக்கிறேன்",
    "emoji": "🎉🧑‍🚀🇵🇹❤️",
    "spaces": "\t \n\n   \r\n",
}


@pytest.mark.parametrize("text", HARDER.values(), ids=HARDER)
def test_anything_else_is_counted_high(real, text):
    assert real(text) <= count_tokens(text) <= 2 * real(text)


@pytest.mark.parametrize(
    ("text", "by_cl100k"),
    [
        ("Ich wohne seit drei Jahren in München und fahre am Wochenende gern in die Berge.", 23),
        ("Mi hermana vive en Sevilla y trabaja como enfermera en un hospital pequeño.", 19),
        ("Я люблю борщ и пельмени, а по выходным езжу к родителям в Казань.", 35),
        ("Наступного тижня я їду до Львова, щоб відвідати своїх батьків.", 43),
        ("我周末喜欢爬山，也喜欢在家里做饭。", 26),
        ("我下週要去臺灣參加醫學會議，順便探望親戚。", 36),
        ("週末は山に登るのが好きです。来月は京都で会議があります。", 28),
        ("저는 주말에 등산하는 것을 좋아합니다.", 17),
    ],
)
def test_the_languages_with_a_file_are_counted_like_a_hosted_model(text, by_cl100k):
    assert 0.9 * by_cl100k <= count_tokens(text) <= 1.6 * by_cl100k


def test_lines_add_up_so_that_a_block_can_be_filled_line_by_line():
    lines = (CHAT + NOTES + HARDER["polish"]).splitlines(keepends=True)
    assert count_tokens("".join(lines)) == sum(map(count_tokens, lines))


def test_any_string_has_a_count():
    assert count_tokens("") == 0
    assert count_tokens("\ud800\x00") == 4
