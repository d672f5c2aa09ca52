from datetime import date

import pytest

from wellkept.text.future import days_ahead, lasts_until

WEDNESDAY = date(2026, 4, 15)
# In German, Spanish, French, Portuguese, Chinese, Japanese, Korean and Russian
PLANS = {
    "tomorrow": "Morgen früh gehe ich zum Arzt|Mañana por la mañana voy al médico"
    "|Je vois le médecin demain|Vou ao médico amanhã|我明天去看医生|明日病院に行きます"
    "|내일 병원에 가요|Завтра иду к врачу",
    "the day after tomorrow": "Prüfung übermorgen|Examen pasado mañana|Examen après-demain"
    "|Prova depois de amanhã|后天考试|明後日は試験です|모레 시험이야|Экзамен послезавтра",
    "on Friday": "Am Freitag habe ich frei|El viernes tengo dentista|Je pars vendredi"
    "|Tenho dentista na sexta|周五十点开会|金曜日に会議があります|금요일에 회의가 있어요"
    "|В пятницу у меня экзамен",
    "next Friday": "Ich fliege nächsten Freitag|Vuelo el viernes que viene"
    "|Je pars vendredi prochain|Viajo na próxima sexta-feira|我下周五出发|来週の金曜日に出発します"
    "|다음 주 금요일에 출발해요|Улетаю в следующую пятницу",
    "on 3 May": "Die Hochzeit ist am 3. Mai|La boda es el 3 de mayo|Le mariage est le 3 mai"
    "|O casamento é no dia 3 de maio|婚礼在五月三号|結婚式は5月3日です|결혼식은 5월 3일이에요"
    "|Свадьба 3-го мая",
    "on May 3rd": "Ich fliege am 3.5.|Tengo cita el 3/5|J'ai rendez-vous le 03/05"
    "|Tenho consulta dia 3/5|5月3日10点见|5/3に面接|5월 3일쯤 가요|Приём 3 мая в 10",
    "on the 23rd": "Am 23. habe ich einen Termin|El 23 tengo cita|J'ai rendez-vous le 23 à 9h"
    "|Tenho consulta no dia 23 às nove|我23号去上海|23日に面接があります|23일에 면접이 있어요"
    "|23-го у меня приём",
    "the 5th of next month": "am 5. nächsten Monats|el 5 del mes que viene|le 5 du mois prochain"
    "|dia 5 do mês que vem|下个月5号|来月の5日|다음 달 5일|5 числа следующего месяца",
    "in three days": "Ich ziehe in drei Tagen um|Me mudo dentro de tres días"
    "|Je déménage dans trois jours|Mudo daqui a três dias|三天后搬家|3日後に引っ越します"
    "|3일 후에 이사해요|Переезжаю через три дня",
    "in a week": "in einer Woche|en una semana|dans une semaine|em uma semana|一周后|1週間後"
    "|일주일 뒤에|через неделю",
    "in two months": "in zwei Monaten|en dos meses|dans deux mois|em dois meses|两个月后|2か月後"
    "|두 달 후에|через два месяца",
    "on 25 May": "Am fünfundzwanzigsten Mai habe ich frei|el 25 de mayo|le 25 mai|dia 25 de maio"
    "|五月二十五日|5月25日に|5월 25일에|Двадцать пятого мая лечу",
    "next week": "nächste Woche|la próxima semana|la semaine prochaine|semana que vem|下周|来週"
    "|다음주에|на следующей неделе",
    "this weekend": "dieses Wochenende|este fin de semana|ce week-end|neste fim de semana|这周末"
    "|今週末|이번 주말에|в эти выходные",
    "in June": "Ich heirate im Juni|Me caso en junio|Je me marie en juin|Caso em junho|我六月结婚"
    "|6月に結婚します|6월에 결혼해요|Свадьба в июне",
    "in June 2027": "im Juni nächsten Jahres|en junio del año que viene|en juin l'année prochaine"
    "|em junho do ano que vem|明年6月|来年の6月|내년 6월에|в июне следующего года",
    "end of June": "Ende Juni|a finales de junio|fin juin|no fim de junho|6月底|6月末|6월 말에"
    "|в конце июня",
    "this summer": "diesen Sommer|este verano|cet été|neste verão|今年夏天|この夏|이번 여름에"
    "|этим летом",
    "from the 3rd to the 9th of June": "vom 3. bis zum 9. Juni|del 3 al 9 de junio|du 3 au 9 juin"
    "|do dia 3 ao dia 9 de junho|6月3日到9日|6月3日から9日まで|6월 3일부터 9일까지|с 3 по 9 июня",
}
PERIODS = {
    "until June": "Ich bin bis Juni in Wien|Estoy en Lima hasta junio|Je suis à Lyon jusqu'en juin"
    "|Fico em Braga até junho|我在上海待到六月|6月まで大阪にいます|6월까지 부산에 있어요"
    "|Я в Казани до июня",
    "until the end of May": "bis Ende Mai|hasta finales de mayo|jusqu'à fin mai|até o fim de maio"
    "|到5月底|5月末まで|5월 말까지|до конца мая",
    "until the end of the month": "bis Monatsende|hasta fin de mes|jusqu'à la fin du mois"
    "|até o final do mês|到月底|今月末まで|이번 달 말까지|до конца месяца",
    "until Friday": "bis Freitag|hasta el viernes|jusqu'à vendredi|até sexta|到周五为止|金曜日まで"
    "|금요일까지|до пятницы",
    "until 3 May": "bis zum 3. Mai|hasta el 3 de mayo|jusqu'au 3 mai|até 3 de maio|直到5月3日"
    "|5月3日まで|5월 3일까지|до 3 мая",
    "until the summer": "bis zum Sommer|hasta el verano|jusqu'à l'été|até o verão|到夏天|夏まで"
    "|여름까지|до лета",
    "for two weeks": "Ich darf zwei Wochen lang nicht laufen|No puedo correr durante dos semanas"
    "|Pas de sport pendant deux semaines|Não posso correr por duas semanas|我两周不能跑步"
    "|2週間走れません|2주 동안 못 뛰어요|Я уезжаю на две недели",
    "for the next 3 days": "die nächsten 3 Tage|los próximos tres días|les 3 prochains jours"
    "|nos próximos 3 dias|接下来三天|今後3日間|앞으로 3일 동안|в ближайшие 3 дня",
    "another two weeks": "noch zwei Wochen|dos semanas más|encore deux semaines|mais duas semanas"
    "|还要两周|あと2週間|앞으로 2주 동안|ещё две недели",
    "this week": "diese Woche|esta semana|cette semaine|nesta semana|这周|今週は|이번 주는"
    "|на этой неделе",
}


def days(text):
    return [mention.periods for mention in days_ahead(text, WEDNESDAY)]


@pytest.mark.parametrize("english", PLANS)
def test_a_plan_has_the_days_that_it_has_in_english(english):
    assert days(english)
    assert [each for each in PLANS[english].split("|") if days(each) != days(english)] == []


@pytest.mark.parametrize("english", PERIODS)
def test_a_period_ends_as_it_does_in_english(english):
    assert (end := lasts_until(english, WEDNESDAY))
    sayings = PERIODS[english].split("|")
    assert [each for each in sayings if lasts_until(each, WEDNESDAY) != end] == []


@pytest.mark.parametrize(
    "text",
    [
        *("Guten Morgen, ich wohne im 3. Stock", "Ich habe den 3. Platz", "Jeden Montag Yoga"),
        *("Corro por la mañana", "Nado en el mar los lunes", "Subió el 20% el lunes pasado"),
        *("Vivo aquí desde hace dos semanas", "J'ai été à mon bureau", "Je nage le lundi"),
        *("Moro no Rio de Janeiro", "Na segunda vez deu certo", "Corro toda sexta"),
        *("我每周五游泳", "我坐3号线", "一天三次", "上周五我去了", "毎週金曜日に泳ぎます"),
        *("1日3回飲みます", "3日前に会った", "매주 금요일에 수영해요", "일이 많아요", "3일 전에"),
        *("薬は一日二錠です", "한 달 식비", "Zum ersten Mal in Rom"),
        *("Плаваю по пятницам", "Я был там в прошлую пятницу", "Живу здесь две недели"),
    ],
)
def test_what_is_over_recurs_or_only_looks_like_a_date_is_none(text):
    assert (days(text), lasts_until(text, WEDNESDAY)) == ([], None)
