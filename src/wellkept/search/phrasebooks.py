"""How other languages say the words that `dates` reads. `translation` applies them.

Each line gives the English, then the phrases that mean it. Case, accents and punctuation are
ignored. `what` stands for the words of "what did I do?", which name no subject, and `-` for
articles, which are dropped. `months`, `weekdays` and `numbers` are lists in order, with `/`
between the spellings of one entry.
"""

GERMAN = """
today: heute, heute morgen, heutige, heutigen
yesterday: gestern, gestrige, gestrigen, letzte nacht
day before yesterday: vorgestern
weekdays: montag, dienstag, mittwoch, donnerstag, freitag, samstag/sonnabend, sonntag
months: januar/jänner, februar, märz, april, mai, juni, juli, august, september, oktober
months: november, dezember
numbers: ein/einem/einer, zwei, drei/ein paar, vier, fünf, sechs, sieben, acht, neun, zehn
day: tag, tage, tagen
week: woche, wochen
weekend: wochenende
on the weekend: am wochenende
month: monat, monate, monats, monaten
year: jahr, jahre, jahres, jahren
2 weeks ago: vorletzte woche, vorletzten woche
last: letzte, letzten, letzter, letztes, vorige, vorigen, voriges
last: vergangene, vergangenen, vergangener, vergangenes
this: diese, diesen, diesem, dieser, dieses
ago: vor
in: in, im, im jahr, anfang, mitte, ende
since: seit
to: bis, bis zum
between: zwischen
and: und
-: der, die, das, dem, den
what: was, ich, wir, du, mir, mich, uns, mein, meine, habe, hab, haben, hast, hat, ist, war, bin
what: es, gab, am, an, von, vom, so, alles, hier, nicht, wie, wo, wer, gemacht, getan, machte, tat
what: gearbeitet, erledigt, passiert, geschah, los, woran, zeig, zeige, früh, nachmittag, abend
"""

SPANISH = """
today: hoy, esta mañana, esta tarde, esta noche
yesterday: ayer, anoche
day before yesterday: anteayer, antier, antes de ayer, anteanoche
weekdays: lunes, martes, miércoles, jueves, viernes, sábado, el domingo/del domingo
last sunday: domingo pasado, el domingo pasado, pasado domingo
months: enero, febrero, marzo, abril, mayo, junio, julio, agosto, septiembre/setiembre, octubre
months: noviembre, diciembre
numbers: un/una, dos/un par de, tres/unos/unas, cuatro, cinco, seis, siete, ocho, nueve, diez
day: día, días
week: semana, semanas
weekend: fin de semana
month: mes, meses
year: año, años
last: pasado, pasada, último, última, últimos, últimas
this: este, esta
ago: hace
in: en, durante
of: de, del
since: desde
to: hasta, al, a
between: entre
and: y
-: el, la, los, las
what: qué, yo, me, mi, mis, lo, se, es, he, ha, hemos, hice, hicimos, hiciste, hizo, hecho, estuve
what: haciendo, trabajé, trabajamos, trabajando, pasó, ocurrió, sucedió, dime, muéstrame, resumen
what: por, con, cómo, dónde, mañana, tarde, noche
"""

FRENCH = """
today: aujourd'hui, ce matin, cet après-midi, ce soir
yesterday: hier, la nuit dernière
day before yesterday: avant-hier
weekdays: lundi, mardi, mercredi, jeudi, vendredi, samedi, dimanche
months: janvier, février, mars, avril, mai, juin, juillet, août, septembre, octobre, novembre
months: décembre
numbers: un/une/1er, deux, trois/quelques, quatre, cinq, six, sept, huit, neuf, dix
day: jour, jours
week: semaine, semaines
weekend: week-end
month: mois, mois-ci
year: an, ans, année, années
last: dernier, dernière, derniers, dernières, passé, passée
this: ce, cet, cette
ago: il y a
in: en, au mois de, au mois d', pendant, début, fin
of: de, du, d'
since: depuis
to: à, au, jusqu'à, jusqu'au
between: entre
and: et
-: le, la, les, l', ces
what: que, qu', quoi, qui, est, est-ce, s'est passé, s'est-il passé, je, j', nous, on, tu, il, moi
what: mon, ma, mes, ai, as, a, avons, fait, faisais, travaillé, sur, dans, des, montre, résume
what: où, comment, matin, après-midi, soir
"""

PORTUGUESE = """
today: hoje, esta manhã, esta tarde, esta noite
yesterday: ontem, noite passada
day before yesterday: anteontem, antes de ontem
weekdays: segunda-feira, terça-feira/terça, quarta-feira, quinta-feira, sexta-feira, sábado
weekdays: no domingo
last sunday: domingo passado, no domingo passado, último domingo
months: janeiro, fevereiro, março, abril, maio, junho, julho, agosto, setembro, outubro, novembro
months: dezembro
numbers: um/uma, dois/duas, três/alguns/algumas, quatro, cinco, seis, sete, oito, nove, dez
day: dia, dias
week: semana, semanas
weekend: fim de semana, final de semana
on the weekend: no fim de semana, no final de semana
last weekend: no fim de semana passado, no final de semana passado
month: mês, meses
year: ano, anos
2 weeks ago: semana retrasada
last: passado, passada, último, última, últimos, últimas
this: este, esta, neste, nesta, esse, essa, nesse, nessa
ago: há, faz, atrás
in: em, no, na, nos, nas, durante
of: de, do, da
since: desde
to: até, a
between: entre
and: e
-: o, os, as
what: que, eu, me, meu, minha, você, a gente, foi, fiz, fizemos, fez, estava, fazendo, trabalhei
what: trabalhamos, aconteceu, mostre, resumo, com, como, onde, manhã, tarde, noite
"""

_HAN_NUMBERS = """
numbers: 一, 二/两/兩, 三/几/幾, 四, 五, 六, 七, 八, 九, 十, 十一, 十二, 十三, 十四, 十五, 十六
numbers: 十七, 十八, 十九, 二十, 二十一, 二十二, 二十三, 二十四, 二十五, 二十六, 二十七, 二十八
numbers: 二十九, 三十, 三十一
"""

CHINESE = f"""{_HAN_NUMBERS}
today: 今天, 今日, 今早, 今晚
yesterday: 昨天, 昨日, 昨晚
day before yesterday: 前天, 前晚
3 days ago: 大前天
weekdays: 周一/週一/星期一/礼拜一, 周二/週二/星期二/礼拜二, 周三/週三/星期三/礼拜三
weekdays: 周四/週四/星期四/礼拜四, 周五/週五/星期五/礼拜五, 周六/週六/星期六/礼拜六
weekdays: 周日/週日/星期日/星期天/礼拜天
monday last week: 上周一, 上週一, 上星期一
tuesday last week: 上周二, 上週二, 上星期二
wednesday last week: 上周三, 上週三, 上星期三
thursday last week: 上周四, 上週四, 上星期四
friday last week: 上周五, 上週五, 上星期五
saturday last week: 上周六, 上週六, 上星期六
sunday last week: 上周日, 上週日, 上星期日, 上星期天
last week: 上周, 上週, 上星期, 上个星期, 上個星期, 上礼拜, 上个礼拜
this week: 这周, 這週, 本周, 本週, 这星期, 这个星期, 這個星期
next week: 下周, 下週, 下星期, 下个星期
2 weeks ago: 上上周, 上上週
last weekend: 上周末, 上週末, 上个周末
last month: 上个月, 上個月, 上月
this month: 这个月, 這個月, 本月
last year: 去年
this year: 今年
2 years ago: 前年
days ago: 天前, 天以前, 天之前
weeks ago: 周前, 週前, 星期前, 个星期前, 個星期前
months ago: 个月前, 個月前
years ago: 年前
past: 过去, 過去, 最近
days: 天
weeks: 周, 週, 个星期
months: 个月, 個月
to: 到, 至
onwards: 以来, 以來
what: 我, 们, 們, 你, 做, 干, 幹, 忙, 了, 过, 過, 的, 在, 都, 有, 些, 是, 从, 從, 份, 吗, 呢, 啥
what: 什么, 什麼, 哪些, 事, 事情, 工作, 发生, 發生, 完成, 总结, 一下, 早上, 上午, 下午, 晚上
"""

JAPANESE = f"""{_HAN_NUMBERS}
today: 今日, 本日, 今朝, 今夜, きょう
yesterday: 昨日, 昨夜, 昨晩, きのう
day before yesterday: 一昨日, おととい, おとつい
weekdays: 月曜日/月曜, 火曜日/火曜, 水曜日/水曜, 木曜日/木曜, 金曜日/金曜, 土曜日/土曜, 日曜日/日曜
last week: 先週
this week: 今週
next: 来週, 来週の
2 weeks ago: 先々週
last weekend: 先週末
last month: 先月
this month: 今月
last year: 去年, 昨年
this year: 今年
2 years ago: 一昨年, おととし
days ago: 日前
weeks ago: 週間前
months ago: か月前, ヶ月前, カ月前, ヵ月前
years ago: 年前
past: 過去, 直近, ここ
days: 日間
weeks: 週間
months: か月, ヶ月, カ月, ヵ月
onwards: から, 以降, 以来
-: の
what: 私, 僕, 俺, わたし, 自分, 何, なに, 作業, 仕事, 出来事, 起き, 教え, こと, まで, ください
what: は, が, を, に, で, か, し, た, ま, す, て, い, っ, だ, ん, け, や, り, あ, ど, な, ょう
what: 朝, 午前, 午後, 夜
"""

KOREAN = """
today: 오늘
yesterday: 어제, 어젯밤
day before yesterday: 그저께, 그제, 엊그제
weekdays: 월요일, 화요일, 수요일, 목요일, 금요일, 토요일, 일요일
numbers: 한, 두, 세, 네
last: 지난, 저번
this: 이번
next: 다음, 다음 주
last year: 작년, 지난해
this year: 올해
1 day ago: 하루 전
2 days ago: 이틀 전
3 days ago: 사흘 전, 며칠 전
1 week ago: 일주일 전
2 weeks ago: 지지난 주
2 years ago: 재작년
days ago: 일 전
years ago: 년 전
ago: 전
past: 최근
days: 일간, 일 동안
week: 주, 주일
weekend: 주말
month: 달, 개월
onwards: 부터, 이후
what: 나, 난, 내, 저, 제, 우리, 뭐, 뭘, 무엇, 무슨, 어떤, 일을, 일이, 작업, 했, 하였, 있었, 까지
what: 가, 는, 은, 을, 를, 에, 어, 요, 지, 죠, 니, 냐, 더라, 었, 습니까, 는지, 알려줘
what: 아침, 오전, 오후, 저녁, 밤
"""

ALL = (GERMAN, SPANISH, FRENCH, PORTUGUESE, CHINESE, JAPANESE, KOREAN)
