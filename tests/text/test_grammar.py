import pytest

from wellkept.core.recall.excerpts import points_back
from wellkept.search import traits
from wellkept.search.small_talk import is_small_talk
from wellkept.text import grammar, languages, speech
from wellkept.text.detection import language_of
from wellkept.text.translation import in_english

SAMPLES = {
    "de": "Ich wohne seit Mai in Kassel",
    "es": "Vivo en Rosario desde mayo",
    "fr": "J'habite à Lyon depuis mai",
    "pt": "Moro em Braga desde maio",
    "ru": "Живу в Казани с мая",
    "zh": "我五月搬到了上海",
    "ja": "5月から大阪に住んでいます",
    "ko": "5월부터 부산에 살아요",
}


@pytest.mark.parametrize("code", SAMPLES)
def test_a_language_is_told_and_so_is_its_first_person(code):
    assert language_of(SAMPLES[code]) is languages.language(code)
    assert grammar.speaks_of_self(SAMPLES[code])


@pytest.mark.parametrize(
    "text",
    [
        *("Hates war films", "Son plays chess", "Mon standup moved", "Likes café lattes"),
        *("Lives in Los Angeles", "die hard", "no mayo", "I flew to Rio de Janeiro", "12:30", ""),
    ],
)
def test_english_stays_as_it_is(text):
    assert in_english(text) == text


@pytest.mark.parametrize(
    "text",
    [
        *("Im Winter ist es kalt", "En España se cena muy tarde", "Il pleut à Brest"),
        *("O trem sai cedo", "Москва большая", "北京很大", "首都はどこですか。"),
        *("添削してください", "바나나는 어디서 자라요?"),
    ],
)
def test_not_the_first_person(text):
    assert not grammar.speaks_of_self(text)


def test_a_pronoun_points_back():
    leaning = ["Ella es jueza", "Er ist Arzt", "C'est loin", "Она врач", "她是医生", "それは高い"]
    alone = ["El tren sale tarde", "He comido muy bien", "Il y a un souci", "其他人都走了"]
    assert [each for each in leaning + alone if points_back(each)] == leaning


@pytest.mark.parametrize(
    ("trait", "texts"),
    [
        (traits.TIME, "Llegó ayer|Das war im März|Это было вчера|上周下雨了|어제 비가 왔다"),
        (traits.QUESTION, "dónde está la llave|wo ist der Schlüssel|鍵はどこですか。|你去吗"),
        (traits.STANDING, "Nunca como carne|Je déteste le bruit|У меня аллергия|我对花生过敏"),
    ],
)
def test_traits(trait, texts):
    assert [each for each in texts.split("|") if not traits.traits_of(each, None) & trait] == []


@pytest.mark.parametrize(
    ("first", "link", "second"),
    [
        ("Soy celíaca", " y ", "vivo en Lima con mi hija"),
        ("Ich bin Veganer", ", aber ", "ich wohne in Ulm"),
        ("Я вегетарианец", " и ", "живу в Казани"),
        ("我吃素", "，而且", "住在上海"),
        ("채식주의자이고", " ", "부산에 살아요"),
    ],
)
def test_clauses(first, link, second):
    [cut] = grammar.clause_breaks(first + link + second)
    assert cut.span() == (len(first), len(first + link))


@pytest.mark.parametrize(
    ("message", "quoted", "own"),
    [
        ("Er schrieb: »Hallo. Ich bin Veganer.« Ich wohne in Ulm.", "Veganer", "Ulm"),
        ("他说“你好。我吃素。”我住在上海。", "吃素", "上海"),
        ("彼は「やあ。私は医者です。」私は大阪にいます。", "医者", "大阪"),
    ],
)
def test_a_quotation_is_not_the_writers(message, quoted, own):
    said = " ".join(speech.own_sentences(message))
    assert own in said and quoted not in said


def test_small_talk():
    idle = ["muchas gracias", "Danke schön!", "спасибо", "好的，谢谢", "네 감사합니다", "grazie"]
    assert list(filter(is_small_talk, [*idle, "receta de lentejas", "好吃的菜"])) == idle
