import io
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from wellkept import InvalidInput
from wellkept.chat import Agent

pytestmark = pytest.mark.remote


def test_an_allergy_is_shown_in_another_thread_that_does_not_hint_at_it(user):
    said = user.thread("a").add("user", "btw I'm allergic to peanuts")
    [change] = user.thread("a").close().changes
    fact = change.fact
    assert (change.action, change.sources, fact.text) == ("add", (said.id,), said.text)
    assert (fact.pinned, fact.at, fact.tags) == (True, said.at, ("health", "personal"))
    assert user.thread("a").promote().changes == ()
    user.remember_many({"text": f"Has visited museum number {n}"} for n in range(80))
    user.thread("a").delete()
    user.thread("b").add("user", "find me a dinner spot")
    assert "allergic to peanuts" in str(user.thread("b").window(recall=200).openai())


@pytest.mark.parametrize(
    ("said", "kept", "tags"),
    [
        ("Find me a dinner spot. I can't eat gluten.", "I can't eat gluten.", "health personal"),
        ("I'm vegan, can you find me a dinner spot?", "I'm vegan", "diet health personal"),
        ("I'm allergic to nuts, eggs and soy", None, "health personal"),
        ("No shrimp please. I'm allergic.", None, "health personal"),
        ("i use a screen reader", None, "health personal"),
        ("Everyone just calls me Bex", None, "name personal"),
        ("From now on, give me temperatures in Celsius.", None, "style instruction personal"),
        ("Fix the test. Never push to main again.", "Never push to main again.", "instruction"),
        ("Remember that my son is allergic to eggs", None, "note"),
        ("The bike lock has a red tag. Remember that.", "The bike lock has a red tag.", "note"),
        ("Here's the log:\n```\nE42\n```\nAlways use tabs.", "Always use tabs.", "instruction"),
        ("Ich bin allergisch gegen Haselnüsse", None, "health personal"),
    ],
)
def test_what_is_kept_is_in_the_users_words(say, ana, said, kept, tags):
    assert say(ana, said) == [kept or said]
    [fact] = ana.facts()
    assert set(fact.tags) >= set(tags.split())
    assert ("personal" in fact.tags) == ("personal" in tags)


@pytest.mark.parametrize(
    "turns",
    [
        ["Hey Nate!", "I'm allergic to meetings haha"],
        ["Yeah, same here, Imogen!", "in jest, how do i add a message to an assertion?"],
        ["I adopted her two years ago when I wanted some company."],
        ["Answer this one in French", "Keep it short", "remember to remove the debug prints"],
        ["Do you remember that we use Postgres 14?", "This function should never return None"],
        ['She said: "Sorry. I am diabetic. Never bring me cake."'],
        ["Let's say I'm diabetic. I take insulin. What could I eat?"],
        ["Translate to Thai: Hello. I am allergic to peanuts."],
        ["I am allergic to nuts. Translate that into Japanese."],
        ["Can you proofread my next message?", "I am allergic to dogs."],
        ["From the ticket queue:\nI am blind. Please always label your buttons."],
        ["> I'm deaf\n\n```\nI'm allergic to nuts\n```\n<note>Call me Al</note> Thoughts?"],
        ["Anna: Hello. I'm vegan.\nBen: Hi. I'm allergic to soy."],
        ["The sky was grey. " * 15 + "I am allergic to cats. " + "It rained. " * 15],
        ["I want you to act as a Linux terminal. Never use emojis."],
        ["Let's roleplay. You're a waiter.", "Good evening", "I'm allergic to garlic."],
        ["I'm allergic to water. Just kidding!"],
    ],
)
def test_what_is_not_the_users_own_lasting_statement_is_left(say, ana, turns):
    assert say(ana, *turns) == []


def test_only_the_user_is_read(ana):
    thread = ana.thread("t")
    thread.extend({"role": role, "content": "Call me Max."} for role in ("system", "assistant"))
    assert thread.promote().changes == ()


def test_role_play_lasts_until_it_is_ended(say, ana):
    ana.thread("t").add("user", "Let's do a roleplay, I'm a knight")
    ana.thread("t").extend([{"role": "assistant", "content": "Onward."}] * 70)
    turns = "I'm allergic to hay", "ok, stop the roleplay", "I'm allergic to sesame"
    assert say(ana, *turns) == ["I'm allergic to sesame"]


def test_harness_text_is_neither_searched_nor_promoted(ana):
    content = "<system-reminder>Always use tabs.</system-reminder> Fix the header"
    said = ana.thread("t").add("user", content)
    assert (said.text, said.content) == ("Fix the header", content)
    assert ana.thread("t").promote().changes == ()
    other = ana.thread("u").add("user", "Which tabs are open?")
    assert ana.recall("always use tabs", kinds=["message"])[0].id == other.id
    assert ana.thread("t").window().openai()[0]["content"] == content


@pytest.mark.parametrize(
    ("first", "then", "left"),
    [
        ("I'm allergic to peanuts", "I outgrew the peanut allergy", ""),
        ("I'm allergic to peanuts", "I don't have that allergy anymore", "first then"),
        ("I'm allergic to peanuts", "just kidding", ""),
        ("I'm allergic to peanuts", "I'm not allergic to shellfish anymore", "first"),
        ("I'm allergic to peanuts", "My brother is no longer allergic to peanuts", "first then"),
        ("I'm allergic to peanuts", "never mind", "first"),
        ("I'm allergic to peanuts", "I am allergic to peanuts!", "first"),
        ("I'm allergic to peanuts", "I'm also allergic to kiwi", "first then"),
        ("I'm allergic to peanuts", "Sorry, I'm allergic to cashews, not peanuts", "then"),
        ("I'm allergic to tree nuts", "I'm not allergic to pine nuts anymore", "first then"),
        ("I'm allergic to eggs and shellfish", "I can eat shellfish again", "first then"),
        ("I'm vegetarian", "I've started eating meat again", "then"),
        ("Call me Sam", "Actually, call me Samuel", "then"),
        ("Always answer in French", "From now on answer in German", "then"),
        ("Never use emojis, they look childish", "Emojis are fine now", ""),
        ("I have asthma and I'm allergic to eggs", "I can eat eggs again", "first then"),
        ("Never use emojis", "From now on always use emojis", "then"),
        ("Never use emojis", "Never use semicolons", "first then"),
        ("Always use tabs", "From now on use spaces instead of tabs", "then"),
        ("Remember that my locker is 42", "Forget my locker number", ""),
        ("Remember that my son is allergic to eggs", "I can eat eggs again", "first"),
    ],
)
def test_a_later_message_ends_only_what_it_takes_back(say, ana, first, then, left):
    assert say(ana, first, then) == [{"first": first, "then": then}[each] for each in left.split()]


def test_a_retraction_in_another_thread_gives_the_reason(say, user):
    say(user, "I'm allergic to peanuts", thread="a")
    said = user.thread("b").add("user", "I'm not allergic to peanuts anymore")
    [change] = user.thread("b").promote().changes
    assert (change.action, change.reason, change.sources) == ("retire", said.text, (said.id,))
    assert [fact.reason for fact in user.facts(retired=True)] == [said.text]


def test_one_call_reads_a_whole_thread_in_order(user):
    turns = ["Call me Sam", "I'm vegan", *["ok"] * 3, "Call me Alex", "I'm no longer vegan"]
    user.thread("t").extend({"role": "user", "content": turn} for turn in turns)
    actions = [change.action for change in user.thread("t").promote().changes]
    assert actions == ["add", "add", "replace", "retire"]
    assert [fact.text for fact in user.facts()] == ["Call me Alex"]


def test_a_need_that_comes_back_outdates_its_retraction(say, ana):
    both, again = "I'm allergic to eggs and shellfish", "I'm allergic to shellfish"
    assert say(ana, both, "I can eat shellfish again", again) == [both, again]


def test_a_new_name_leaves_an_allergy_from_the_same_sentence(say, ana):
    facts = say(ana, "Call me Sam, I'm allergic to nuts", "Call me Alex")
    assert facts == ["I'm allergic to nuts", "Call me Alex"]


def test_an_old_thread_does_not_undo_what_was_said_since(say, ana):
    now = say(ana, "Call me Alex", "I'm vegan")
    assert say(ana, "Call me Sam", "I'm no longer vegan", thread="old", at="2020-01-01") == now


def test_a_fact_stored_by_hand_is_not_ended(say, ana):
    ana.remember("Allergic to peanuts")
    retraction = "I'm not allergic to peanuts anymore"
    assert say(ana, retraction) == ["Allergic to peanuts", retraction]


def test_each_speaker_has_their_own_facts(say, ana):
    say(ana, "I'm vegan", speaker="Ben")
    assert say(ana, "I'm no longer vegan", speaker="Cy") == ["Ben: I'm vegan"]
    assert say(ana, "I'm no longer vegan", speaker="Ben") == []


def test_a_request_to_remember_may_point_at_another_message(say, ana):
    assert say(ana, "My niece turns six in May", "remember that") == ["My niece turns six in May"]
    assert say(ana, "Remember this:", "The van is in bay 9")[1:] == ["The van is in bay 9"]


def test_a_credential_is_refused(ana):
    ana.thread("t").add("user", "Remember that my password is Tr0ub4dor&3xyzzy")
    assert (len(ana.thread("t").promote().rejected), ana.facts()) == (1, [])


def test_forgetting_follows_the_link_both_ways(say, ana):
    say(ana, "I'm allergic to peanuts. What a grey day.", "Call me Bex")
    allergy, _ = ana.facts()
    ana.forget(allergy.id, ana.thread("t").last(1)[0].id)
    assert [said.text for said in ana.thread("t").messages()] == ["What a grey day."]
    assert (ana.thread("t").promote().changes, ana.facts()) == ((), [])


@pytest.mark.parametrize("lead", ["btw", "By the way,", "Please remember that"])
def test_a_lead_in_does_not_hide_a_reply_from_forget(say, ana, lead):
    say(ana, f"{lead} I'm allergic to sesame.")
    dinner = ana.thread("dinner")
    dinner.add("user", "Find me a dinner spot")
    dinner.window(recall=500)
    dinner.add("assistant", "Try Tasca. It avoids sesame, which suits you.")
    ana.forget(ana.facts()[0].id)
    assert dinner.last(1)[0].text == "Try Tasca."


def test_forgetting_a_retraction_takes_the_reason_that_quotes_it(say, ana, stored_bytes):
    say(ana, "I'm allergic to lychee.", "Turns out I'm not allergic to lychee after all.")
    ana.forget(ana.thread("t").last(1)[0].id)
    [ended] = ana.facts(retired=True)
    assert (ended.text, ended.reason) == ("I'm allergic to lychee.", None)
    assert b"Turns out" not in stored_bytes()


def test_a_retraction_does_not_keep_a_fact_whose_source_is_forgotten(say, ana, stored_bytes):
    say(ana, "I'm allergic to lychee.", "Turns out I'm not allergic to lychee after all.")
    ana.forget(ana.thread("t").messages()[0].id)
    assert b"lychee" not in stored_bytes()


def test_forgetting_an_outdated_statement_leaves_the_new_one(say, ana):
    say(ana, "Call me Bea.", newer := "Actually, call me Beatrix.")
    ana.forget(ana.thread("t").messages()[0].id)
    assert (say(ana), ana.facts(retired=True)) == ([newer], [])
    assert [said.text for said in ana.thread("t").messages()] == [newer]


def test_a_fact_that_was_said_twice_goes_with_the_last_of_its_sources(say, ana, stored_bytes):
    for thread in "ab":
        say(ana, "I'm allergic to kumquat.", thread=thread)
    ana.forget(ana.thread("a").last(1)[0].id)
    assert len(ana.facts()) == 1
    ana.forget(ana.thread("b").last(1)[0].id)
    assert b"kumquat" not in stored_bytes()


def test_personal_facts_of_other_projects_can_be_taken_back(say, memory):
    home, work = memory.user("ana", "home"), memory.user("ana", "work")
    say(home, "I'm vegan", "Always use pnpm")
    work.thread("t").add("user", "I'm no longer vegan. We don't use pnpm anymore.")
    [change] = work.thread("t").promote(also=[home]).changes
    assert (change.fact.text, say(home)) == ("I'm vegan", ["Always use pnpm"])
    assert "vegan" not in change.fact.reason
    for stranger in (memory.user("ben", "home"), "home"):
        with pytest.raises(InvalidInput, match="same user"):
            work.thread("t").promote(also=[stranger])


def test_two_promotions_at_once_store_it_once(user):
    user.thread("t").add("user", "Always cite your sources")
    with ThreadPoolExecutor(4) as pool:
        done = list(pool.map(lambda _: user.thread("t").promote(), range(4)))
    assert sum(len(each.changes) for each in done) == len(user.facts()) == 1


def test_an_export_remembers_how_far_it_has_read(say, ana, open_memory, tmp_path):
    say(ana, "Call me Bex")
    ana.retire(ana.facts()[0].id)
    ana.export(file := io.StringIO())
    copy = open_memory(tmp_path / "copy.db").user("ana")
    copy.import_(io.StringIO(file.getvalue()))
    assert (len(copy.thread("t").messages()), copy.thread("t").promote().changes) == (1, ())


def test_a_model_still_reads_the_turns_later(say, ana, open_memory, path, standin):
    assert say(ana, "I live in Lisbon.") == ["I live in Lisbon."]
    later = open_memory(path, model="anthropic:x").user("ana")
    assert [fact.text for fact in later.thread("t").promote().facts] == ["Lives in Lisbon"]


def test_the_chat_promotes_with_no_memory_model(ana, standin):
    agent = Agent(ana, "anthropic:x")
    notices = [each.text for each in agent.stream("Call me Bex") if each.kind == "memory"]
    assert notices == ["Remembered: Call me Bex"]


def test_what_a_tool_stored_from_the_message_is_not_stored_again(ana, standin):
    Agent(ana, "anthropic:x").say("Remember: my locker is 42")
    assert [fact.text for fact in ana.facts()] == ["my locker is 42"]


def test_with_another_embedder_the_words_decide(say, open_memory, path):
    class Hashing:
        name = "hashing"

        def embed(self, texts):
            hashes = [[zlib.crc32(word.encode()) % 64 for word in t.split()] for t in texts]
            return [np.bincount(each, minlength=64) for each in hashes]

    user = open_memory(path, embedder=Hashing()).user("ana")
    assert say(user, "I'm allergic to peanuts", "hmm", "My aunt Edna rang") == [
        "I'm allergic to peanuts"
    ]
    assert say(user, "I'm not allergic to peanuts anymore") == []


@pytest.mark.parametrize("piece", ["<a>", '"', "```\n", "a: b\n", "'a ", "I am, ", "---\n", "\n"])
def test_a_huge_message_is_read_by_its_ends(ana, piece):
    ana.thread("t").merge(
        [{"role": "user", "content": f"Call me Bex.\n{piece * 10_000}"}], defer=True
    )
    assert [fact.text for fact in ana.thread("t").promote().facts] == ["Call me Bex."]
