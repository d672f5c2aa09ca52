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


def texts(thread):
    return [message.text for message in thread.messages()]


def ask(thread, question, answer, *between):
    thread.add("user", question)
    thread.window(recall=500)
    thread.extend([*between, {"role": "assistant", "content": answer}])


@pytest.mark.parametrize(
    ("fact", "question", "answer", "left"),
    [
        ("codeword marzipan", "What is the codeword?", "It's MARZIPAN.", "It's [forgotten]."),
        ("codeword marzipan", "What is it?", "It is marzipan.", "It is [forgotten]."),
        ("Lives in Porto", "Any ideas?", "Try Porto's docks.", "Try [forgotten]'s docks."),
        ("Allergic to kiwi", "Dessert?", "No kiwis for you.", "No [forgotten] for you."),
        ("周末喜欢爬山", "我周末做什么?", "你喜欢爬山。", "你[forgotten]。"),
    ],
)
def test_a_reply_loses_the_key_words_that_it_had_from_memory(user, fact, question, answer, left):
    fact, thread = user.remember(fact), user.thread("t")
    ask(thread, "Hello", "Hello")
    ask(thread, question, answer)
    user.forget(fact.id)
    assert texts(thread) == ["Hello", "Hello", question, left]


def test_a_tool_call_made_from_memory_goes(open_memory, path, stored_bytes):
    user = open_memory(path).user("a")
    fact, thread = user.remember("Lives in Porto"), user.thread("t")
    looked = exchange("openai", ("a", "weather", {"city": "Porto"}, "Rain in Porto"))
    ask(thread, "Do I need a coat?", "Yes, Porto is wet.", *looked)
    user.forget(fact.id)
    assert texts(thread) == ["Do I need a coat?", "Yes, [forgotten] is wet."]
    assert b"Porto" not in stored_bytes()


@pytest.mark.parametrize(
    ("fact", "question", "answer"),
    [
        ("Uses Python", "Is Python fast?", "Python is fast enough."),
        ("Prefers short answers", "What is 6 times 7?", "The answer is 42."),
        ("Lives in Porto with Ana", "Don't forget that Ana flies to Porto with me", "Porto, yes."),
        ("Goes running with their dog", "Forget the report, help with their tax", "With pleasure."),
    ],
)
def test_a_turn_that_only_shares_words_with_it_stays(user, fact, question, answer):
    fact, thread = user.remember(fact), user.thread("t")
    ask(thread, question, answer)
    user.forget(fact.id)
    assert texts(thread) == [question, answer]


def test_the_request_to_forget_loses_its_key_words(user):
    fact, thread = user.remember("Lives in Porto"), user.thread("t")
    thread.add("user", "Please forget that I moved to Porto")
    user.forget(fact.id)
    assert texts(thread) == ["Please forget that I moved to [forgotten]"]


def test_other_tools_are_not_taken_for_memory_tools(user):
    fact, thread = user.remember("Lisbon", key="home"), user.thread("t")
    thread.add("user", "Plan my week")
    thread.extend(exchange("openai", ("a", "weather", {"city": "Lisbon"}, "Rain")))
    thread.add("user", "Close the ticket")
    thread.extend(exchange("openai", ("a", "close_issue", {}, f"Updated #{fact.id}.")))
    user.forget(fact.id)
    left = [message.content for message in thread.messages()]
    assert left == ["Plan my week", "Close the ticket", None, f"Updated #{fact.id}."]


def test_what_only_resembles_it_is_still_summarised_and_promoted(keeper):
    fact, thread = keeper.remember("Has a kiwi allergy"), keeper.thread("t")
    thread.add("user", "I am allergic to peanuts")
    thread.add("user", "My name is Ines. I am allergic to kiwi")
    thread.extend(small_talk(20))
    keeper.forget(fact.id)
    promoted = [fact.text for fact in thread.promote().facts]
    assert promoted == ["Allergic to peanuts", "Is named Ines"]
    summary = thread.window(budget=400).summary
    assert ("peanuts" in summary, "Ines" in summary, "kiwi" in summary) == (True, True, False)


def test_no_paraphrase_reaches_a_summary_however_many_there_are(keeper, standin):
    fact, thread = keeper.remember("Lives in Porto"), keeper.thread("t")
    thread.extend(
        {"role": "user", "content": f"I moved to Porto, as I said {n}"} for n in range(30)
    )
    thread.extend(small_talk(20))
    keeper.forget(fact.id)
    assert thread.window(budget=400).summary
    assert thread.promote().changes == ()
    assert not any("Porto" in request.text for request in standin.requests)


def test_a_message_that_loses_only_the_quote_is_still_listed(user):
    fact, thread = user.remember("Allergic to kiwi"), user.thread("t")
    thread.add("assistant", "You are allergic to kiwi, so kiwi tart is out.")
    [hit] = user.forget(fact.id).resembling
    assert hit.text == hit.item.content == "You are [forgotten], so kiwi tart is out."


@pytest.mark.parametrize("fact", ["Lives in Porto", "The user lives in Porto."])
def test_the_users_own_telling_loses_its_key_words_though_nothing_links_it(user, fact):
    thread = user.thread("t")
    thread.add("user", "We're living in Porto now, any tips?")
    thread.add("assistant", "Porto is hilly, so take the tram.")
    thread.add("user", "Is the match in Porto shown live?")
    report = user.forget(user.remember(fact).id)
    assert texts(thread) == [
        "We're living in [forgotten] now, any tips?",
        "[forgotten] is hilly, so take the tram.",
        "Is the match in Porto shown live?",
    ]
    assert [hit.text for hit in report.resembling] == texts(thread)[-1:]


def test_a_request_that_the_model_had_confirmed_loses_its_key_words(user):
    fact, thread = user.remember("Sees Dr Okafor for migraines"), user.thread("t")
    ask(thread, "Can you remove the bit about Dr Okafor?", "The note on your migraines?")
    thread.add("user", "Yes")
    thread.extend(exchange("openai", ("a", "forget", {"id": fact.id}, ""))[:1])
    user.forget(fact.id)
    assert texts(thread)[:2] == [
        "Can you remove the bit about [forgotten]?",
        "The note on your [forgotten]?",
    ]
