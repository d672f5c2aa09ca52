import pytest

from wellkept.tools import MemoryTools

pytestmark = pytest.mark.remote


def test_remember_names_the_fact_that_it_may_outdate(user):
    tools, old = MemoryTools(user), user.remember("Lives in Ghent")
    assert f"#{old.id})" in tools.call("remember", '{"text": "Lives in Turin"}').text
    tools.call("remember", {"text": "Lives in Turin", "replaces": old.id})
    [fact] = user.facts()
    tools.call("update", {"id": fact.id, "text": "Lives in Torino"})
    tools.call("log", {"text": "Unpacked in Torino"})
    assert tools.call("recall", {"query": "Torino"}).text.count("Torino") == 2
    assert "Torino" not in tools.call("forget", {"id": fact.id}).text
    assert user.facts() == []


def test_importance_is_set_only_when_it_is_given(user):
    tools, fact = MemoryTools(user), user.remember("Owns a canoe", importance=0.9)
    tools.call("remember", {"text": fact.text, "importance": None, "until": ""})
    assert user.get(fact.id).importance == 0.9
    tools.call("remember", {"text": fact.text, "importance": 0.5})
    assert user.get(fact.id).importance == 0.5


def test_true_is_not_the_id_1(open_memory, path):
    user = open_memory(path).user("a")
    assert user.remember("Plays oboe").id == 1
    assert MemoryTools(user).call("forget", {"id": True}).is_error


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("remember", {"text": "x", "user": "b"}),
        ("remember", '{"text": "cut o'),
        ("remember", {"text": " "}),
        ("forget", {"id": 1}),
        ("update", {"id": 1, "text": "x"}),
        ("retire", {"id": 1}),
        ("history", {"id": 1}),
        ("settle", {"action": "keep", "ids": [1]}),
        ("erase", {}),
    ],
)
def test_a_bad_call_is_an_answer_and_stays_in_its_scope(open_memory, path, name, arguments):
    memory = open_memory(path)
    theirs = memory.user("b").remember("Owns a canoe")
    assert MemoryTools(memory.user("a")).call(name, arguments).is_error
    assert (memory.user("a").facts(), memory.user("b").facts()) == ([], [theirs])


def test_recall_finds_documents(user):
    user.documents.put("keys.md", "The spare key is under the marzipan tin")
    assert "marzipan" in MemoryTools(user).call("recall", {"query": "spare key"}).text


def test_the_person_is_told_in_words_what_went_and_what_stays(user):
    fact = user.remember("Lives in Porto")
    asked = user.thread("t").add("user", "Any good cafés\nin Porto?")
    result = MemoryTools(user).call("forget", {"id": fact.id})
    assert "Porto" not in result.text
    assert result.notice.splitlines() == [
        f"Erased fact {fact.id}: Lives in Porto",
        f"This stays, and resembles it: message {asked.id}: Any good cafés in Porto?",
    ]


def test_forget_takes_the_sentences_of_the_messages_that_it_is_given(user):
    fact = user.remember("Lives in Porto")
    said = user.thread("t").add("user", "My flat is in Porto. Call Bo.")
    result = MemoryTools(user).call("forget", {"id": fact.id, "also": [said.id]})
    assert result.text == f"Erased #{fact.id}. Removed its sentences from #{said.id}."
    assert f"Now message {said.id}: Call Bo." in result.notice
