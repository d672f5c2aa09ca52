"""The words that tell whether a full stop ends a sentence, in lower case and without that stop.

Each list has a line for English, Spanish, German, French, Portuguese and Russian, in that order.
"""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Something always follows these.
LINKING = _words("""
    e.g eg i.e vs cf viz approx incl excl esp a.k.a
    p.ej aprox
    z.b d.h u.a bzw ca ggf evtl inkl zzgl vgl sog bspw
    p.ex c.-à-d
    p.ex aprox
    т.е т.к т.н напр
""")
# A name follows these, so a capital letter after them proves nothing.
TITLES = _words("""
    mr mrs ms mx dr drs prof st mt jr sr rev fr capt sgt lt col gov sen hon messrs
    sra srta dra dña lic ing ud uds av avda sta sto ee ee.uu
    hr hrn frl dipl str
    mme mlle ste bd
    profa exmo exma
    г гг ул им д кв пр пер проф акад тов св обл
""")
# These often close a sentence, and a capital letter after them opens the next.
TRAILING = _words("""
    etc inc ltd corp co bros dept univ ave blvd rd apt appt est misc al tbsp tsp oz lb lbs ft hrs
        feb apr aug sep sept oct nov dec tue tues thu thur thurs fri
    dpto depto cía admón
    usw usf mio mrd std tägl
    apr janv févr juil déc
    ltda cia
    др руб коп тыс млн млрд шт мин
""")
# These are words too, or end a sentence as often as not. Before a number they are abbreviations.
BEFORE_NUMBERS = _words("""
    no nos p pp fig vol ch sec art ext tel ref ver min max rs jan mar jun jul
    núm pág cap
    nr abs kap
    chap tél env
    nº pág
    стр рис тел см с ок
""")
# With a capital letter, these open a sentence and are not part of a name.
OPENERS = _words("""
    i we you he she it they my our your his her their its the this that these those there then
        and but so also now what when where why how who which if please thanks is are does did
        can could would after before yes not never always remember
    yo el ella los las mi luego después pero
    ich wir er sie es das der die mein meine dann danach aber
    je il elle nous mon puis ensuite mais
    eu ele ela nós meu minha depois mas
    я мы он она они это мой моя потом затем но
""")
# "After 5 p.m. I rest" is one sentence, since it opens with one of these.
LEAD_INS = _words("at after before by around about until till from since on every each if when")
# These carry on a time of day, although they have a capital letter.
AFTER_TIMES = _words("""
    monday tuesday wednesday thursday friday saturday sunday mondays tuesdays wednesdays thursdays
    fridays saturdays sundays eastern central mountain pacific
""")
# German writes "3rd" as "3.", after one of the first words or before one of the second.
BEFORE_ORDINALS = _words("der das dem den des zum zur vom beim jeden meinem meiner meinen seinem")
AFTER_ORDINALS = _words("""
    januar jänner februar märz april mai juni juli august september oktober november dezember
    stock etage klasse semester jahrhundert monat woche geburtstag platz
""")
