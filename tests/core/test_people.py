"""A name, a relation and the pronouns that follow mean one person, across threads."""

import pytest

from wellkept.text import relations

pytestmark = pytest.mark.remote


@pytest.fixture(params=["as said", "promoted"])
def say(request, user, clock):
    def say(thread, *turns, **settings):
        clock.advance(days=1)
        thread, said = user.thread(thread, **settings), []
        for turn in turns:
            said.append(thread.add("user", turn))
            thread.add("assistant", "I see.")
        if request.param == "promoted":
            thread.promote()
        return said

    return say


def known(user):
    return {
        (person.name, person.relation, person.former): " ".join(
            each.text for each in (*person.facts, *person.remarks)
        )
        for person in user.people()
    }


def test_all_about_one_person_and_only_that(user, say):
    say("a", "my aunt ines is visiting next month", "she's a retired judge")
    say("b", "My neighbour Pat came round.", "she hates my hedge")
    say("c", "ines keeps bees")
    for request in ("what do you know about my aunt?", "who is ines", "Tell me about my auntie"):
        block = user.preview(request).text
        assert "judge" in block and "bees" in block and "hedge" not in block, request
    people = known(user)
    assert list(people) == [("Ines", "aunt", False), ("Pat", "neighbour", False)]
    assert "hedge" in people["Pat", "neighbour", False]
    assert "hedge" not in people["Ines", "aunt", False]


def test_my_boss_is_the_present_one(user, say):
    say("a", "My boss Sunita is a keen golfer.", "She hates long emails.")
    say("b", "My new manager is called Tomasz.", "He collects fountain pens.")
    for request in ("what do you know about my boss?", "suggest a birthday present for my boss"):
        block = user.preview(request).text
        assert "fountain pens" in block and "long emails" not in block, request
    assert "long emails" in user.preview("what was my old boss like?").text
    assert list(known(user)) == [("Tomasz", "manager", False), ("Sunita", "boss", True)]


def test_a_partner_who_has_left_is_not_the_partner(user, say):
    say("a", "my boyfriend ravi collects stamps")
    say("b", "me and ravi broke up")
    assert list(known(user)) == [("Ravi", "boyfriend", True)]
    say("c", "im dating someone", "his name is ansel", "he restores old clocks")
    for request in ("birthday gift for my bf?", "what should i get for ansels birthday"):
        block = user.preview(request).text
        assert "clocks" in block, request
    assert "stamps" not in user.preview("what does my partner like?").text


def test_a_request_for_help_brings_the_person_by_any_word(user, say):
    say("a", "my girlfriend is called noor", "Noor throws pots on a wheel every weekend.")
    assert "throws pots" in user.preview("xmas present for my gf, go").text


def test_what_is_private_off_the_record_or_forgotten_is_left_out(user, say):
    say("a", "My sister Wren is a pilot.")
    say("b", "Wren is getting divorced.", private=True)
    say("c", "Off the record, my sister owes me money.")
    [said] = say("d", "My uncle Bo breeds ferrets.")
    user.forget(said.id, *(fact.id for fact in user.facts(containing="ferrets")))
    assert known(user) == {("Wren", "sister", False): "My sister Wren is a pilot."}
    block = user.preview("what do you know about my sister?").text
    assert "pilot" in block and "divorced" not in block and "money" not in block


def test_a_pronoun_follows_its_gender_and_not_past_a_stranger(user, say):
    say("a", "My brother and my mum are coming.", "She is deaf in one ear.", "He drives a bus.")
    say("b", "My niece has a test.", "It is on Marie Curie.", "She was born in Warsaw.")
    people = known(user)
    assert "deaf" in people[None, "mum", False] and "bus" not in people[None, "mum", False]
    assert "Warsaw" not in people[None, "niece", False]


def test_the_command_lists_them(cli):
    cli("remember", "Has a dog called Biscuit")
    assert "Biscuit (dog)" in cli("people").stdout


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("my little brother kevin wants a bike", [("brother", "Kevin")]),
        ("my sister bought flowers", [("sister", None)]),
        ("my wife doesnt eat fish", [("partner", None)]),
        ("The missus is laid up", [("partner", None)]),
        ("Priyanka is my manager", [("boss", "Priyanka")]),
        ("Our beagle, Crumpet, is twelve", [("dog", "Crumpet")]),
        ("my cat is called gravy", [("cat", "Gravy")]),
        ("my aunt called yesterday", [("aunt", None)]),
        ("My aunt is Irish", [("aunt", None)]),
        ("my mother in law cant manage stairs", [("mother-in-law", None)]),
        ("My wife's name is Lorraine", [("partner", "Lorraine")]),
        ("Uncle Teo raised me", [("uncle", "Teo")]),
        ("my sister's dog Rex bit me", [("sister", None)]),
        ("Tiko is a big mongrel", [("dog", "Tiko")]),
        ("I'm married to Oksana", [("partner", "Oksana")]),
        ("I have a dog too", [("dog", None)]),
        ("I have a sister in Leeds", [("sister", None)]),
        ("I have a dentist appointment on Friday", []),
        ("I have a cat allergy", []),
        ("I hate dating apps", []),
        ("his wife is a vet", []),
        ("my package manager is slow", []),
        ("kill the child process", []),
        ("", []),
    ],
)
def test_whom_a_sentence_speaks_of(sentence, expected):
    found = relations.references(relations.words(sentence))
    assert [(each.relation, each.name) for each in found] == expected
