"""Dates, people and forgetting in other languages, through the public calls."""

from datetime import UTC, datetime

import pytest


@pytest.fixture
def user(open_memory, path):
    return open_memory(path).user("u")


def people(user, *facts):
    for fact in facts:
        user.remember(fact)
    return [(person.relation, person.name) for person in user.people()]


@pytest.mark.parametrize(
    ("fact", "known"),
    [
        ("Mi tía Inés vive en Cádiz.", [("aunt", "Inés")]),
        ("Mi hermana mayor se llama Lucía.", [("sister", "Lucía")]),
        ("Tengo un perro que se llama Toby.", [("dog", "Toby")]),
        ("Meine neue Chefin heißt Petra.", [("boss", "Petra")]),
        ("Ich schenke meiner Schwester Blumen.", [("sister", None)]),
        ("Ma tante Odile est infirmière.", [("aunt", "Odile")]),
        ("Minha irmã Joana mora no Porto.", [("sister", "Joana")]),
        ("Мою сестру зовут Оля.", [("sister", "Оля")]),
        ("我妈妈对花生过敏。", [("mother", None)]),
        ("我妹妹叫小雨。", [("sister", "小雨")]),
        ("妹の名前は美咲です。", [("sister", "美咲")]),
        ("우리 엄마는 당뇨가 있어요.", [("mother", None)]),
        ("남편 이름은 정우진이에요.", [("husband", "정우진")]),
        *(
            (fact, [])
            for fact in (
                *("La madre de Ana es celíaca.", "Его сестра врач.", "他的妈妈是医生。"),
                *("田中さんの妹は医者です。", "大丈夫です。", "딸기를 좋아해요."),
            )
        ),
    ],
)
def test_a_relation_and_its_name(user, fact, known):
    assert people(user, fact) == known


def test_one_person_across_languages(user):
    facts = "Mi tía Inés vive en Cádiz.", "My aunt keeps bees.", "Meine Tante war Richterin."
    assert people(user, *facts) == [("aunt", "Inés")]
    for request in ("what do you know about my aunt?", "Что ты знаешь о моей тёте?"):
        assert all(fact in user.preview(request).text for fact in facts), request


def test_a_name_is_found_with_no_spaces_around_it(user):
    people(user, "我妹妹叫小雨。", "小雨喜欢画画。")
    assert [len(person.facts) for person in user.people()] == [2]


def test_a_question_about_the_past_finds_what_held_then(user, clock):
    clock.now = datetime(2026, 1, 10, tzinfo=UTC)
    old = user.remember("Vivo en Madrid", key="casa")
    clock.now = datetime(2026, 6, 10, tzinfo=UTC)
    user.remember("Vivo en Sevilla", key="casa")
    clock.advance(days=60)
    assert old.id not in [hit.id for hit in user.recall("¿Dónde vivo?")]
    for query in ("¿En qué ciudad vivía antes?", "¿Dónde vivo en marzo?"):
        assert user.recall(query)[0].id == old.id, query


def test_forgetting_spares_what_only_shares_the_frame(user):
    thread = user.thread("t")
    fact = user.remember("El usuario es alérgico a los kiwis")
    thread.add("user", "¿A qué soy alérgico?")
    thread.window(4000, recall=500)
    kept = "El usuario es alérgico a los gatos, según dijo otro."
    thread.add("assistant", f"Eres alérgico a los kiwis. {kept}")
    user.forget(fact.id)
    assert thread.messages()[-1].text == kept
