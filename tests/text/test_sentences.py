import pytest

from wellkept.text import sentences


@pytest.mark.parametrize(
    "parts",
    [
        ["I'm vegan.", "The plumber comes Tuesday at 8.", "Is that ok?!", "thanks"],
        ["Dr. J. Okafor uses v2.3.1, e.g. in app.py.", "So do I.", 'He said "stop."', "Then left"],
        ["1. Peel the apples.", "**Serve warm.**", "I was 12.", "It rained"],
        ["I take lithium at 8 a.m. for my mood.", "Never deploy after 5 p.m. on Fridays."],
        ["thanks.", "i moved to No. 5 last year.", "no.", "im 41.", "live alone"],
        ["We ate at 5 p.m.", "Then we left.", "After 5 p.m. I rest.", "Call at 9 a.m. EST."],
        ["Bring pens, ink etc. and paper.", "I take vitamin D.", "My dose is 2.5 mg.", "ok"],
        ["I have MS.", "Anna has a Ph.D. in law.", "J. R. R. Tolkien left the U.S. Army."],
        ["I am 41.", "April is my sister.", "She lives on Baker St.", "We meet Dec. 3 at noon."],
        ["Ich komme am 3. Mai, z. B. mit Dr. Weber.", "Er wohnt im 2. Stock bzw. oben.", "Gut"],
        ["La Sra. Ruiz llega a las 8 a. m. con pan, p. ej. integral.", "Luego se va."],
        ["M. Roy habite av. Foch.", "A Dra. Lima mora na Av. Paulista."],
        ["Я живу в г. Казань, т. е. на ул. Мира.", "Купил хлеб и т. д.", "Потом ушёл."],
        ["我住在上海。", "你呢？"],
        ["¡Hola!", "¿Viene el Sr. Gil?", "Dijo: «Ya voy.»", "Bien"],
        ["Ça va ?", "Mme Roy a dit : « Je viens. »", "Super\u202f!", "Merci"],
        ["Sie rief: „Komm!“", "Am 23. habe ich frei.", "Ich fliege am 3.5. nach Rom.", "Gut"],
    ],
)
def test_sentences_end_where_a_reader_would_end_them(parts):
    assert sentences.split(" ".join(parts)) == parts
    assert sentences.split("\r\n\n  ".join(parts) + "\n") == parts


@pytest.mark.parametrize(
    "parts",
    [
        ["我住在上海。", "你呢？", "太好了!", "他说：“好。”", "版本是3.5吗?", "对"],
        ["「行きます。」と言いました。", "本当！？", "app.pyを見て"],
        ["부산에 살아요.", "어디 살아요?", "좋아요"],
    ],
)
def test_some_scripts_need_no_space_after_a_sentence(parts):
    assert sentences.split("".join(parts)) == parts


def test_the_cuts_of_format_2_stay_as_they_were():
    text = "Sie rief: „Komm!“ Gut. 太好了!对。「はい。」と言った"
    cut = [text[start:end] for start, end in sentences.format_2_spans(text)]
    assert cut == ["Sie rief: „Komm!“ Gut.", "太好了!对。", "「はい。」", "と言った"]


def test_a_question_in_other_languages():
    asked = ["¿vienes", "« Tu viens ? »", "你去吗", "行きますか。", "어디 갈까요", "Ты где?"]
    told = ["¡Ven!", "我去。", "行きます。", "바쁘니까", "부산에서 만나요"]
    assert [each for each in asked + told if sentences.is_question(each)] == asked


def test_blank_text_has_none():
    assert sentences.spans(" \n ") == []
