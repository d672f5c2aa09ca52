"""Hearing that the embedder does not suit the text, and switching to one that does."""

import json

import pytest

from wellkept import EmbedderMismatch

COMMAND = "wellkept reindex --embedder multilingual"
ALLERGY = "Por cierto, tengo una alergia muy fuerte al sésamo."
SPANISH = [ALLERGY, "¿Cuánto tarda el tren a Valencia?", "Resúmeme este artículo, por favor."]
ENGLISH = [f"How long does the train to stop {n} take?" for n in range(8)]


def tell(user, texts):
    user.thread("t").extend({"role": "user", "content": text} for text in texts)


@pytest.fixture
def switched(open_memory, multilingual):
    def switched(memory, target):
        memory.close()
        memory = open_memory(target, embedder=multilingual)
        memory.reindex()
        return memory.user("ana")

    return switched


@pytest.mark.parametrize(
    ("texts", "is_advised"),
    [
        ([], False),
        (SPANISH, True),
        (SPANISH + ENGLISH, True),
        (SPANISH + ENGLISH * 4, False),
        (
            [
                "Da marzo abito a Genova con mia sorella",
                "Mam alergię na orzechy",
                "牛乳を買うのを忘れた",
            ],
            True,
        ),
        (
            ["kubectl apply -f ingress.yaml fails", "Call Rafael Nuñez", "git rebase -i HEAD~3"],
            False,
        ),
    ],
)
def test_much_text_in_other_languages_is_noticed(memory, texts, is_advised):
    for at, text in enumerate(texts):
        memory.user(f"u{at % 2}").thread("t").add("user", text)
    assert (COMMAND in (memory.language_advice() or "")) == is_advised
    assert [COMMAND in c.detail for c in memory.doctor() if c.name == "language"] == [
        True
    ] * is_advised
    assert all(check.ok for check in memory.doctor())


def test_an_import_says_so_once(cli, tmp_path):
    file = tmp_path / "chat.json"
    file.write_text(json.dumps([{"role": "user", "content": text} for text in SPANISH]))
    assert cli("import", file).stderr.count(COMMAND) == 1
    assert COMMAND not in cli("import", file).stderr
    assert COMMAND in " ".join(cli("doctor").stdout.split())


def test_a_switched_store_opens_with_its_embedder_until_it_is_switched_back(cli, ana, multilingual):
    tell(ana, SPANISH)
    cli("reindex", "--embedder", "multilingual")
    with pytest.raises(EmbedderMismatch, match="start the program again"):
        ana.recall("sesame")
    assert ALLERGY in cli("recall", "sesame allergy", "--user", "ana").stdout
    cli("reindex", "--embedder", "english")
    assert ana.recall("sésamo", kinds=["message"])[0].text == ALLERGY


def test_the_profile_gains_what_was_missed(memory, target, switched, say):
    moved = "Me he mudado a Bilbao y ahora vivo allí."
    assert say(memory.user("ana"), "I'm a vet at a city clinic.", ALLERGY, moved) == [
        "I'm a vet at a city clinic."
    ]
    ana = switched(memory, target)
    assert {fact.text for fact in ana.facts()} == {"I'm a vet at a city clinic.", ALLERGY, moved}


def test_what_was_left_out_on_purpose_stays_out(open_memory, path, switched, say, prompt):
    ana = (memory := open_memory(path)).user("ana")
    say(ana, "I'm allergic to penicillin.")
    ana.retire(ana.facts()[0].id)
    ana.thread("no health").add("user", ALLERGY)
    ana.thread("no health").promote(topics=["home"])
    ana.thread("never promoted").add("user", "Soy vegetariana desde hace diez años.")
    say(ana, "Que esto no quede guardado: estoy embarazada de dos meses.", thread="secret")
    memory.export(path.with_name("all.jsonl"))
    copy = open_memory(path.with_name("copy.db"))
    copy.import_(path.with_name("all.jsonl"))

    ana = switched(copy, path.with_name("copy.db"))
    assert ana.facts() == []
    assert "embarazada" not in prompt(ana, "¿estoy embarazada?")


def test_an_old_request_to_forget_spares_what_was_said_later(
    open_memory, path, switched, say, clock
):
    ana = (memory := open_memory(path)).user("ana")
    say(ana, "I live in Leeds.", "Forget where I live.")
    clock.advance(days=30)
    say(ana, "I live in York.", thread="later")
    assert [fact.text for fact in switched(memory, path).facts()] == ["I live in York."]


def test_a_reading_that_is_cut_short_goes_on(open_memory, path, multilingual, say):
    ana = open_memory(path).user("ana")
    say(ana, "Hola, ¿qué tal?", thread="first")
    say(ana, ALLERGY, thread="second")
    memory = open_memory(path, embedder=multilingual)

    def stop(done, total):
        if all(check.ok for check in memory.doctor()):  # so the index is switched over
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        memory.reindex(stop)
    assert memory.user("ana").facts() == []
    memory.reindex()
    assert [fact.text for fact in memory.user("ana").facts()] == [ALLERGY]
    assert memory.language_advice() is None
