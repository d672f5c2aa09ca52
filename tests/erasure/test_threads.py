import json
from datetime import timedelta

import pytest
from standin import Reply, by_rule, rules
from standin.turns import SHAPES, exchange, small_talk

from wellkept.tools import MemoryTools

pytestmark = pytest.mark.remote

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
    asked.add("assistant", "Well, the  CODEWORD is märzipan. It rains.", metadata={"of": FACT})
    asked.add("user", "Good")
    user.update(fact.id, "The codeword is now nougat")
    user.remember(FACT, replaces=fact.id)

    before = everything(user)
    planned = user.forget(fact.id, dry_run=True)
    assert everything(user) == before
    done = user.forget(fact.id)
    assert (done.ids, done.edits) == (planned.ids, planned.edits)
    assert b"rzipan" not in stored_bytes()
    for thread in (told, asked):
        rules.check_anthropic({"messages": thread.window().anthropic()})
        rules.check_openai({"messages": thread.window().openai()})
    assert "Rain" in everything(user)
    assert asked.window().recalled == (kept.id,)
    assert user.recall("rains", kinds=["message"])[0].text == "It rains."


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


def tell(user, said, text, reply="Done.", shape="openai"):
    """A turn in which a tool stores a fact."""
    thread = user.thread("told")
    thread.add("user", said)
    receipt = MemoryTools(user).call("remember", {"text": text}).text
    thread.extend(exchange(shape, ("a", "remember", {"text": text}, receipt)))
    thread.add("assistant", reply)
    return user.facts()[-1], thread


@pytest.mark.parametrize(
    ("fact", "question", "answer", "left"),
    [
        ("codeword marzipan", "What is the codeword?", "Easy. It's MARZIPAN.", "Easy."),
        ("Lives in Porto", "Ideas?", "Since you're in Porto, walk. Take a hat.", "Take a hat."),
        ("Lives in Porto", "Do I live in Porto?", "Yes, you live in Porto. Why?", "Why?"),
        ("Allergic to kiwi", "Dessert?", "- Figs\n- No kiwis for you\n- Pie", "- Figs\n- Pie"),
        ("Is vegan", "Lunch?", "Hi!\n\nYou're vegan.\n\nTry dal.", "Hi!\n\nTry dal."),
        ("btw I'm allergic to peanuts.", "Dinner?", "Thai. Mind your peanut allergy.", "Thai."),
        ("周末喜欢爬山", "我周末做什么?", "你喜欢爬山。明天下雨。", "明天下雨。"),
        (
            "Works at Apple as a data engineer",
            "A dessert for my team?",
            "As a data engineer at Apple, go with the theme. Apple pie: peel 6 apples.",
            "Apple pie: peel 6 apples.",
        ),
    ],
)
def test_a_reply_loses_the_sentences_that_it_had_from_memory(user, fact, question, answer, left):
    fact, thread = user.remember(fact), user.thread("t")
    ask(thread, "Hello", "Hello")
    ask(thread, question, answer)
    user.forget(fact.id)
    assert texts(thread) == ["Hello", "Hello", question, left]


@pytest.mark.parametrize(
    ("fact", "question", "answer"),
    [
        ("Lives in Porto", "My sister lives in Porto Alegre", "So you may visit Porto Alegre."),
        ("Lives in Porto", "Where is Gremio from?", "You mean the club of Porto Alegre."),
        ("Works at Apple as a data engineer", "Dessert?", "Apple pie: peel 6 apples"),
        ("Works at Apple", "Dessert?", "You could bake an apple pie."),
        ("Python", "How do I isolate it?", "You can run `python -m venv .venv`."),
        ("Python", "A comedy?", "You might enjoy Monty Python."),
        ("Uses Python", "Is Python fast?", "Python is fast enough."),
        ("Uses C++", "And my colleague?", "Uses C#"),
        ("Has a black cat", "What colour is coal?", "Black."),
        ("Prefers short answers", "What is 6 times 7?", "The answer is 42."),
        ("Lives in Porto with Ana", "Don't forget that Ana flies to Porto with me", "Porto, yes."),
        ("Goes running with their dog", "Forget the report, help with their tax", "With pleasure."),
    ],
)
def test_a_turn_that_only_shares_words_with_it_stays(user, fact, question, answer):
    fact, shown, other = user.remember(fact), user.thread("shown"), user.thread("other")
    ask(shown, question, answer)
    other.extend([{"role": "user", "content": question}, {"role": "assistant", "content": answer}])
    user.forget(fact.id)
    assert texts(shown) == texts(other) == [question, answer]
    assert shown.window().recalled == ()


@pytest.mark.parametrize(
    ("said", "fact", "left"),
    [
        (
            "I'm vegan. The plumber comes Tuesday at 8.",
            "Is vegan",
            "The plumber comes Tuesday at 8.",
        ),
        ("Book a taxi. I eat no animal products.", "Is vegan", "Book a taxi."),
        ("I'm vegan. Any vegan bars here?", "Is vegan", "Any vegan bars here?"),
        ("Ana is in Porto Alegre. I live in Porto.", "Lives in Porto", "Ana is in Porto Alegre."),
        (
            "I have a beagle puppy. Call Bo. Its name is Rex.",
            "Has a beagle puppy named Rex",
            "Call Bo.",
        ),
        ("Fix the header", "Deploys go through pnpm", "Fix the header"),
    ],
)
def test_the_message_that_told_it_keeps_its_other_sentences(user, said, fact, left):
    fact, thread = tell(user, said, fact)
    report = user.forget(fact.id)
    assert texts(thread) == [left, "Done."]
    assert left != said or left in [hit.text for hit in report.resembling]


def test_the_reply_to_the_telling_loses_only_its_echo(user):
    said, reply = "I work at Apple. A recipe for apple pie?", "Nice, you work at Apple!\nApple pie:"
    fact, thread = tell(user, said, "Works at Apple", reply)
    user.forget(fact.id)
    assert texts(thread) == ["A recipe for apple pie?", "Apple pie:"]


def test_a_tool_call_with_no_receipt_of_ours_still_names_its_source(user):
    fact, thread = user.remember("Is vegan"), user.thread("t")
    thread.add("user", "I'm vegan. Call Bo.")
    thread.extend(exchange("anthropic", ("a", "save_memory", {"note": "Is vegan"}, "ok")))
    user.forget(fact.id)
    assert [message.content for message in thread.messages()] == ["Call Bo."]


def test_a_tool_call_made_from_memory_goes(user):
    fact, thread = user.remember("Lives in Porto"), user.thread("t")
    looked = exchange("openai", ("a", "weather", {"city": "Porto"}, "Rain in Porto"))
    ask(thread, "Do I need a coat?", "Yes.", *looked)
    user.forget(fact.id)
    assert "Porto" not in everything(user)
    assert texts(thread) == ["Do I need a coat?", "Yes."]


def test_a_tool_result_loses_the_copy_and_keeps_the_rest(user):
    fact, thread = user.remember("Sees Dr Okafor on Mondays"), user.thread("t")
    found = json.dumps({"hits": ["Plays oboe", fact.text]})
    thread.add("user", "Look")
    page = "Plays oboe\nFound: sees Dr Okafor on Mondays (0.9)\nBo sees Dr Okafor on Mondays too"
    thread.extend(exchange("openai", ("a", "grep", {}, found), ("b", "cat", {}, page)))
    user.forget(fact.id)
    first, second = (message.content for message in thread.messages()[2:])
    assert json.loads(first) == {"hits": ["Plays oboe", "[forgotten]"]}
    assert second == "Plays oboe\nBo sees Dr Okafor on Mondays too"


def test_the_request_to_forget_goes(user):
    fact, thread = user.remember("Lives in Porto"), user.thread("t")
    thread.add("user", "Please forget that I moved to Porto. What time is it?")
    thread.window(recall=500)
    user.forget(fact.id)
    assert texts(thread) == ["What time is it?"]


def test_a_request_that_the_model_had_confirmed_goes(user):
    fact, thread = user.remember("Sees Dr Okafor for migraines"), user.thread("t")
    ask(thread, "Hi. Can you remove the bit about Dr Okafor?", "Are you sure?")
    thread.add("user", "Yes")
    thread.extend(exchange("openai", ("a", "forget", {"id": fact.id}, ""))[:1])
    user.forget(fact.id)
    assert texts(thread)[:3] == ["Hi.", "Are you sure?", "Yes"]


def test_a_message_takes_the_facts_that_have_no_other_source(keeper):
    by_hand, thread = keeper.remember("Is named Ines"), keeper.thread("t")
    earlier = thread.add("user", "I live in Lisbon. I am allergic to kiwi.")
    thread.promote()
    said = thread.add("user", "I moved to Porto. I am allergic to kiwi. My name is Ines.")
    thread.promote()
    assert {item.text for item in keeper.forget(said.id).items} == {said.text, "Lives in Porto"}
    assert [fact.text for fact in keeper.facts()] == [by_hand.text, "Allergic to kiwi"]
    assert [fact.text for fact in keeper.facts(retired=True)] == ["Lives in Lisbon"]
    assert thread.messages() == [earlier]


def test_a_message_takes_the_fact_that_a_tool_stored_from_it(user):
    _, thread = tell(user, "I'm vegan.", "Is vegan")
    user.forget(thread.messages()[0].id)
    assert user.facts() == []
    assert "vegan" not in everything(user)


def test_a_fact_leaves_the_others_from_the_same_sentence(keeper):
    keeper.thread("t").add("user", "I live in Porto and I am allergic to kiwi")
    home, allergy = keeper.thread("t").promote().facts
    keeper.forget(home.id)
    assert keeper.facts() == [allergy]


@pytest.mark.parametrize(
    "way", ["forget", "edit", "pop", "delete", pytest.param("expire", marks=pytest.mark.local)]
)
def test_a_message_that_goes_takes_its_recalled_copies(memory, user, clock, way):
    source = user.thread("source", ttl=timedelta(days=1))
    said, kept = source.add("user", f"{FACT}. Call Bo."), user.remember("Plays oboe")
    block = user.quote([kept, said])
    holder = user.thread("holder")
    holder.add("user", f"{block}\n\nHi")
    holder.extend(exchange("anthropic", ("a", "look", {}, json.dumps({"found": block}))))
    clock.advance(days=2 * (way == "expire"))
    {
        "forget": lambda: user.forget(said.id),
        "edit": lambda: user.forget(user.remember(FACT).id),
        "pop": source.pop,
        "delete": source.delete,
        "expire": memory.sweep,
    }[way]()
    assert "rzipan" not in everything(user)
    assert everything(user).count("Plays oboe") == 2
    assert "rzipan" not in user.thread("late").add("user", f"{block}\n\nHi").content


def test_a_reply_made_from_a_recalled_copy_of_the_telling_loses_it_too(user):
    fact, told = tell(user, "I'm vegan. Call Bo.", "Is vegan")
    later, last = user.thread("later"), user.thread("last")
    later.add("user", f"{user.quote(told.messages()[:1])}\n\nLunch?")
    reply = later.add("assistant", "You are vegan. Try dal.")
    last.add("user", f"{user.quote([reply])}\n\nHi")
    user.forget(fact.id)
    assert texts(later) == ["Lunch?", "Try dal."]
    assert "vegan" not in everything(user)


def test_one_window_does_not_summarise_a_long_thread_again(keeper, standin):
    thread = keeper.thread("t")
    first = thread.add("user", "I am allergic to kiwi")
    thread.add("user", "My name is Ines")
    thread.extend([{"role": role, "content": "1," * 2_500} for role in ("assistant", "user")] * 4)
    thread.add("user", "Hi")

    def calls_of_each_window():
        while (before := len(standin.requests)) >= 0:
            assert thread.window(budget=400).messages
            if len(standin.requests) == before:
                return
            yield len(standin.requests) - before

    assert sum(calls_of_each_window()) > 4
    keeper.forget(first.id)
    calls = list(calls_of_each_window())
    assert max(calls) <= 3 < sum(calls)
    assert thread.info().summary == "My name is Ines"


def test_other_tools_are_not_taken_for_memory_tools(user):
    fact, thread = user.remember("Lisbon", key="home"), user.thread("t")
    thread.add("user", "Plan my week")
    thread.extend(exchange("openai", ("a", "weather", {"city": "Lisbon"}, "Rain")))
    thread.add("user", "Close the ticket")
    thread.extend(exchange("openai", ("a", "close_issue", {}, f"Updated #{fact.id}.")))
    user.forget(fact.id)
    left = [message.content for message in thread.messages()]
    assert left == ["Plan my week", None, "Rain", "Close the ticket", None, f"Updated #{fact.id}."]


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


def test_a_block_from_another_scope_loses_the_same_words(memory, user):
    other = memory.user("u-42", "other")
    other.remember_many([{"text": FACT}, {"text": "Plays oboe"}])
    said = user.thread("t").add("user", f"{other.context().text}\n\nHi")
    user.forget(user.remember(FACT).id)
    left = user.get(said.id).content
    assert "rzipan" not in left and "oboe" in left
