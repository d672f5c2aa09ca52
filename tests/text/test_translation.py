from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wellkept.text.dates import find_dates
from wellkept.text.translation import translate

WEDNESDAY = date(2026, 7, 15)
# In German, Spanish, French, Portuguese, Chinese, Japanese, Korean and Russian
SAYINGS = {
    "today": "heute Morgen|hoy|aujourd'hui|hoje|今天|今日|오늘|сегодня",
    "yesterday": "gestern|ayer|hier|ontem|昨天|昨日|어제|вчера",
    "3 days ago": "vor drei Tagen|hace 3 días|il y a trois jours|há 3 dias|三天前|3日前|3일 전"
    "|три дня назад",
    "2 weeks ago": "vor 2 Wochen|hace dos semanas|il y a 2 semaines|duas semanas atrás|两周前"
    "|２週間前|2주 전"
    "|2 недели назад",
    "Monday": "am Montag|el lunes|lundi|na segunda-feira|星期一|月曜日に|월요일에|в понедельник",
    "last Wednesday": "letzten Mittwoch|el miércoles pasado|mercredi dernier|quarta-feira passada"
    "|上周三|先週の水曜日|지난 수요일"
    "|в прошлую среду",
    "Monday last week": "Montag letzter Woche|el lunes de la semana pasada"
    "|lundi de la semaine dernière|segunda-feira da semana passada|上周一|先週の月曜|지난주 월요일"
    "|в понедельник на прошлой неделе",
    "last week": "letzte Woche|la semana pasada|la semaine dernière|na semana passada|上周|先週"
    "|지난주에"
    "|на прошлой неделе",
    "last weekend": "am Wochenende|el fin de semana pasado|le week-end dernier"
    "|no fim de semana passado|上周末|先週末|지난 주말"
    "|в прошлые выходные",
    "this month": "diesen Monat|este mes|ce mois-ci|neste mês|这个月|今月|이번 달|в этом месяце",
    "last year": "letztes Jahr|el ano pasado|l\u2019année dernière|no ano passado|去年|昨年|작년"
    "|в прошлом году",
    "in March": "im März|en marzo|en mars|em março|三月份|3月に|3월에|в марте",
    "in 2024": "im Jahr 2024|en 2024|en 2024|em 2024|2024年|2024年に|2024년에|в 2024 году",
    "29 December 2023": "am 29. Dezember 2023|el 29 de diciembre de 2023|le 29 décembre 2023"
    "|em 29 de dezembro de 2023|2023年十二月二十九号|2023年12月29日|2023년 12월 29일"
    "|29 декабря 2023 года",
    "the last 3 days": "in den letzten 3 Tagen|los últimos tres días|ces 3 derniers jours"
    "|nos últimos 3 dias|过去三天|過去3日間|최근 3일간"
    "|за последние 3 дня",
    "since Monday": "seit Montag|desde el lunes|depuis lundi|desde segunda-feira|周一以来"
    "|月曜日から|월요일부터"
    "|с понедельника",
    "from 3 May to 9 May": "vom 3. Mai bis zum 9. Mai|del 3 de mayo al 9 de mayo|du 3 mai au 9 mai"
    "|de 3 de maio a 9 de maio|从5月3日到5月9日|5月3日から5月9日まで|5월 3일부터 5월 9일까지"
    "|с 3 мая по 9 мая",
    "in March 2025": "im März letzten Jahres|en marzo del año pasado|en mars de l'année dernière"
    "|em março do ano passado|去年3月|去年の3月|작년 3월에|в марте прошлого года",
    "last summer": "letzten Sommer|el verano pasado|l'été dernier|no verão passado|去年夏天"
    "|去年の夏|작년 여름|прошлым летом",
    "3 May 2024": "am 3.5.2024|el 3/5/2024|le 03/05/2024|em 3/5/2024|2024年5月3日|2024年5月3日に"
    "|2024년 5월 3일|в 03.05.2024",
}


def periods(query):
    return [
        mention.periods for mention in find_dates(translate(query).on(WEDNESDAY).text, WEDNESDAY)
    ]


@pytest.mark.parametrize("english", SAYINGS)
def test_a_date_is_read_as_in_english(english):
    sayings = SAYINGS[english].split("|")
    assert periods(english)
    assert {saying: periods(saying) for saying in sayings} == dict.fromkeys(
        sayings, periods(english)
    )


@pytest.mark.parametrize(
    "query",
    [
        "Was ist hier los?",
        "Wo bin ich hier?",
        "Santo Domingo hotels",
        "Is there life on Mars?",
        "a segunda reunião",
        "Ich habe Angst vor Hunden",
        "下周一开会",
        "我有三个孩子",
    ],
)
def test_a_lookalike_is_no_date(query):
    assert periods(query) == []


def test_a_date_alone_gives_that_days_log(open_memory, path):
    user = open_memory(path).user("u")
    wanted = user.log("Tuned the cache", at="2026-07-13T10:00")
    user.log("Wrote release notes", at="2026-07-14T10:00")
    user.log("Was habe ich gemacht? ¿Qué hice? 我做了什么", at="2026-07-01T10:00")
    for query in (
        "Was habe ich vorgestern gemacht?",
        "¿Qué hice anteayer?",
        "Qu'est-ce que j'ai fait avant-hier ?",
        "Qu'ai-je fait avant-hier ?",
        "O que eu fiz anteontem?",
        "我前天做了什么\uff1f",
        "一昨日は何をしましたか",
        "おととい何してたっけ",
        "그저께 내가 뭐 했지?",
        "그저께 무엇을 했나요?",
    ):
        assert [hit.id for hit in user.recall(query)] == [wanted.id], query


@given(st.lists(st.sampled_from([*"|".join(SAYINGS.values()).split("|"), " ", "'", "ß", "İ", "x"])))
def test_every_date_has_its_place_in_the_query(pieces):
    english = translate(query := "".join(pieces))
    for mention in find_dates(english.text, WEDNESDAY):
        start, end = english.origin(mention.span)
        assert 0 <= start < end <= len(query)
