import json

import pytest
from standin import Reply, by_rule, rules
from standin.turns import SHAPES, exchange, small_talk

from wellkept.tools import MemoryTools

FACT = "The codeword is märzipan"


def everything(user):
    return repr([(thread.info(), thread.messages()) for thread in user.threads()])


@pytest.mark.parametrize("shape", SHAPES)
def test_it_reaches_all_that_another_loop_stored(open_memory, path, stored_bytes, shape):
    user = open_memory(path).user("a")
    tools, told, asked = MemoryTools(user), user.thread("told"), user.thread("asked")
    kept = user.remember("Plays oboe")
    told.add("user", "Psst: märzipan is what opens the door")
    receipt = tools.call("remember", {"text": FACT}).text
    told.extend(
        exchange(shape, ("a", "remember", {"text": FACT}, receipt), ("b", "look", {}, "Rain"))
    )
    told.add("assistant", "Märzipan, got it.")
    told.add("user", "Thanks")
    fact = user.facts()[-1]

    asked.add("system", f"Be brief.\n{user.context().text}")
    asked.add(
        "user", [{"type": "text", "text": user.context().text}, {"type": "text", "text": "Hi"}]
    )
    asked.add("assistant", [{"type": "thinking", "thinking": "So, märzipan", "signature": "s"}])
    found = tools.call("recall", {"query": "codeword"}).text
    own = json.dumps({"hits": [FACT]})
    asked.extend(
        exchange(shape, ("c", "recall", {"query": "märzipan"}, found), ("d", "x", {}, own))
    )
    asked.add("assistant", "Well, the  CODEWORD is märzipan, and it rains.", metadata={"of": FACT})
    asked.add("user", "Good")
    user.update(fact.id, "The codeword is now nougat")
    user.remember(FACT, replaces=fact.id)

    before = everything(user)
    planned = user.forget(fact.id, dry_run=True)
    assert everything(user) == before
    done = user.forget(fact.id)
    assert (done.ids, done.edited) == (planned.ids, planned.edited)
    assert b"rzipan" not in stored_bytes()
    for thread in (told, asked):
        rules.check_anthropic({"messages": thread.window().anthropic()})
        rules.check_openai({"messages": thread.window().openai()})
    assert "Rain" in everything(user)
    assert asked.window().recalled == (kept.id,)
    assert user.recall("rains", kinds=["message"])[0].text == "Well, [forgotten], and it rains."


def test_it_takes_sources_and_summaries_and_lists_what_resembles(keeper):
    thread = keeper.thread("t")
    source = thread.add("user", "I am allergic to kiwi")
    thread.extend(small_talk(20))
    paraphrase = thread.add("assistant", "Given your kiwi allergy, skip that fruit.")
    [fact] = thread.promote().facts
    assert "kiwi" in thread.window(budget=400).summary
    report = keeper.forget(fact.id)
    assert (report.ids, report.summaries) == ((fact.id, source.id), 1)
    assert paraphrase.id in [hit.id for hit in report.resembling]
    assert thread.window(budget=400).summary == "Small talk."


def test_it_is_not_promoted_back_from_a_turn_not_yet_read(keeper):
    fact = keeper.remember("Has a kiwi allergy")
    keeper.thread("t").add("user", "I am allergic to kiwi")
    keeper.forget(fact.id)
    assert keeper.thread("t").promote().changes == ()
    keeper.thread("t").add("user", "I am allergic to kiwi")
    assert len(keeper.thread("t").promote().changes) == 1


@pytest.mark.parametrize("step", ["window", "promote"])
@pytest.mark.parametrize("ending", ["forget", "erase"])
def test_a_model_call_in_flight_does_not_bring_it_back(keeper, standin, step, ending):
    fact = keeper.remember("I use marzipan")
    thread = keeper.thread("t")
    thread.extend([{"role": "user", "content": "I use marzipan."}, *small_talk(20)])

    def meanwhile(request):
        standin.answer = by_rule
        keeper.forget(fact.id) if ending == "forget" else keeper.erase()
        return by_rule(request)

    standin.answer = meanwhile
    result = thread.window(budget=400) if step == "window" else thread.promote()
    first, *later = standin.requests
    assert "marzipan" in first.text
    assert "marzipan" not in f"{result}{everything(keeper)}{keeper.facts()}{later}"


def test_a_promotion_that_was_shown_the_fact_is_void(keeper, standin):
    fact = keeper.remember("Likes marzipan")
    said = keeper.thread("t").add("user", "Good morning")

    def meanwhile(request):
        standin.answer = by_rule
        keeper.forget(fact.id)
        copy = {"action": "add", "text": "Fond of marzipan", "sources": [said.id]}
        return Reply(json.dumps({"decisions": [copy]}))

    standin.answer = meanwhile
    assert keeper.thread("t").promote().changes == ()


def test_a_block_recalled_before_and_stored_after_is_turned_away(user):
    fact = user.remember(FACT)
    block = user.context().text
    user.forget(fact.id)
    assert user.thread("t").add("user", f"{block}\n\nHi").content.strip() == "Hi"


def test_it_leaves_bystanders_alone(memory, user):
    theirs = memory.user("other").thread("t").add("user", FACT)
    thread = user.thread("t")
    first, *rest = [
        thread.add("user", text) for text in ("Thanks a lot", "Thanks a lot", "Portos 42")
    ]
    for id in (first.id, user.remember("Porto").id, user.log("42").id, user.remember(FACT).id):
        user.forget(id)
    assert thread.messages() == rest
    assert memory.user("other").get(theirs.id) == theirs


def test_forgetting_a_word_of_the_fence_leaves_the_fence(user):
    kept, word = user.remember("Plays oboe"), user.remember("memory")
    user.thread("t").add("user", f"{user.context().text}\n\nHi")
    user.forget(word.id)
    assert user.thread("t").window().recalled == (kept.id,)


def test_a_summary_in_flight_does_not_bring_back_an_erased_user(person, standin, stored_bytes):
    person.thread("t").extend(small_talk(20))
    standin.answer = lambda request: person.erase() and by_rule(request)
    assert person.thread("t").window(budget=400).messages == []
    assert b"u-42" not in stored_bytes()


def test_forgetting_a_tool_result_takes_its_call(user):
    call, result = user.thread("t").extend(exchange("openai", ("c", "look", {}, "Rain")))
    assert set(user.forget(result.id).ids) == {call.id, result.id}
