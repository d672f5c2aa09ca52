"""The profile, dates and follow-ups with the multilingual embedder and its reader."""

from datetime import date
from typing import NamedTuple

import pytest


class Phrases(NamedTuple):
    allergy: str
    dinner: str
    forget: str
    forget_cats: str
    home: str
    moved: str
    plan: str
    chatter: str
    laptops: str
    which: str
    hinge: str


LANGUAGES = {
    "es": Phrases(
        "Tengo alergia al sésamo, y bastante grave.",
        "Propón algo para cenar esta noche",
        "Olvida lo de mi alergia al sésamo.",
        "Olvida lo de mi alergia a los gatos.",
        "Vivo en Madrid.",
        "Me acabo de mudar a Cádiz.",
        "Tengo cita con el notario el 3 de agosto.",
        "Qué día más gris hace hoy. ¿Cuántos gramos tiene una onza?",
        "Estoy dudando entre dos portátiles.",
        "¿Y tú cuál elegirías?",
        "El portátil anterior se me rompió por la bisagra.",
    ),
    "de": Phrases(
        "Ich bin stark allergisch gegen Sesam.",
        "Schlag mir was fürs Abendessen vor",
        "Vergiss bitte meine Allergie gegen Sesam.",
        "Vergiss bitte meine Allergie gegen Katzen.",
        "Ich wohne in Celle.",
        "Ich bin gerade nach Passau gezogen.",
        "Am 3. August habe ich einen Termin beim Notar.",
        "Was für ein grauer Tag. Wie viel Gramm hat eine Unze?",
        "Ich schwanke zwischen zwei Laptops.",
        "Und welchen würdest du nehmen?",
        "Bei meinem letzten Laptop ist das Scharnier gebrochen.",
    ),
    "fr": Phrases(
        "Je fais une grosse allergie au sésame.",
        "Propose-moi quelque chose pour le dîner",
        "Oublie mon allergie au sésame.",
        "Oublie mon allergie aux chats.",
        "J'habite à Vannes.",
        "Je viens de déménager à Colmar.",
        "J'ai rendez-vous chez le notaire le 3 août.",
        "Quelle grisaille aujourd'hui. Combien de grammes dans une once ?",
        "J'hésite entre deux ordinateurs portables.",
        "Et toi, tu prendrais lequel ?",
        "La charnière de mon dernier ordinateur portable a cassé.",
    ),
    "pt": Phrases(
        "Tenho uma alergia forte a gergelim.",
        "Sugere alguma coisa para o jantar",
        "Esquece a minha alergia a gergelim.",
        "Esquece a minha alergia a gatos.",
        "Moro em Sorocaba.",
        "Acabei de me mudar para Maceió.",
        "Tenho hora marcada no cartório no dia 3 de agosto.",
        "Que dia cinzento hoje. Quantos gramas tem uma onça?",
        "Estou na dúvida entre dois notebooks.",
        "E qual você escolheria?",
        "A dobradiça do meu último notebook quebrou.",
    ),
    "ru": Phrases(
        "У меня сильная аллергия на кунжут.",
        "Предложи что-нибудь на ужин",
        "Забудь про мою аллергию на кунжут.",
        "Забудь про мою аллергию на кошек.",
        "Я живу в Пскове.",
        "Я только что переехала в Калугу.",
        "3 августа у меня запись к нотариусу.",
        "Какой серый день. Сколько граммов в унции?",
        "Выбираю между двумя ноутбуками.",
        "А ты бы какой взял?",
        "У прошлого ноутбука сломалась петля.",
    ),
    "zh": Phrases(
        "我对芝麻严重过敏。",
        "今晚吃什么好，给我出个主意",
        "请忘掉我对芝麻过敏这件事。",
        "请忘掉我对猫过敏这件事。",
        "我住在绍兴。",
        "我刚搬到了珠海。",
        "8月3日我约了去公证处。",
        "今天天好阴。一盎司是多少克？",
        "我在两台笔记本电脑之间犹豫。",
        "那你会选哪个？",
        "上一台笔记本电脑的转轴断了。",
    ),
    "ja": Phrases(
        "私はひどいごまアレルギーがあります。",
        "今夜の夕飯を何か提案して",
        "ごまアレルギーのことは忘れてください。",
        "猫アレルギーのことは忘れてください。",
        "松本に住んでいます。",
        "最近、函館に引っ越しました。",
        "8月3日に公証役場の予約があります。",
        "今日はどんよりしてるね。1オンスは何グラム？",
        "ノートパソコン2台で迷っています。",
        "どっちがいいと思う？",
        "前のノートパソコンはヒンジが壊れました。",
    ),
    "ko": Phrases(
        "저는 참깨 알레르기가 심해요.",
        "오늘 저녁 메뉴 좀 추천해 줘",
        "제 참깨 알레르기 얘기는 잊어 주세요.",
        "제 고양이 알레르기 얘기는 잊어 주세요.",
        "저는 군산에 살아요.",
        "얼마 전에 춘천으로 이사했어요.",
        "8월 3일에 공증 사무소 예약이 있어요.",
        "오늘 날씨 참 흐리네. 1온스는 몇 그램이야?",
        "새 노트북을 사려고 하는데 두 대 중에서 고민이야.",
        "너라면 어느 걸 고를래?",
        "지난번 노트북은 힌지가 부러졌어.",
    ),
}

pytestmark = pytest.mark.parametrize("said", LANGUAGES.values(), ids=LANGUAGES)


@pytest.fixture
def embedder(multilingual):
    return multilingual


def test_a_need_reaches_a_request_in_any_language(ana, say, prompt, said):
    assert say(ana, said.chatter, said.allergy) == [said.allergy]
    assert ana.facts()[0].tags[0] == "health"
    assert said.allergy in prompt(ana, said.dinner)
    assert said.allergy in prompt(ana, "Suggest something for dinner")


def test_a_change_replaces_the_old(ana, say, said):
    assert say(ana, said.home, said.moved) == [said.moved]


def test_a_change_replaces_what_was_said_in_english(ana, say, said):
    assert say(ana, "I live in Leeds.", said.moved) == [said.moved]


@pytest.mark.parametrize("in_english", [False, True])
def test_a_request_to_forget_ends_that_fact_alone(ana, say, prompt, said, in_english):
    allergy = "I have a bad cat allergy." if in_english else said.allergy
    say(ana, allergy, "I'm allergic to penicillin too.", said.home)
    left = say(ana, said.forget_cats if in_english else said.forget, thread="later")
    assert sorted(left) == sorted(["I'm allergic to penicillin too.", said.home])
    assert allergy not in prompt(ana, said.allergy)


def test_a_plan_has_its_date(ana, say, said):
    say(ana, said.plan)
    [plan] = ana.facts(upcoming=True)
    assert plan.at.date() == date(2026, 8, 3)


def test_a_follow_up_is_searched_with_the_turn_before(ana, said):
    ana.thread("old").extend(
        {"role": "user", "content": text} for text in (said.chatter, said.hinge, said.dinner)
    )
    assert said.hinge in ana.context(said.which, earlier=[said.laptops], kinds=["message"]).text
