"""Remarks, readable quotations, reversals, and what must not sway a search."""

from datetime import UTC, datetime

import pytest

from wellkept import Memory

CHATTER = [
    "The library closes early on Sundays.",
    "We had pasta with the neighbours.",
    "The bus was late again this morning.",
    "I finished that novel about lighthouses.",
    "Our printer needs new ink.",
    "The match ended in a draw.",
]


@pytest.fixture
def memory(tmp_path):
    with Memory(tmp_path / "memory.db") as opened:
        yield opened


@pytest.fixture
def user(memory):
    user = memory.user("u")
    for number, text in enumerate(CHATTER):
        user.thread(f"chatter {number}").add("user", text)
    return user


def say(user, thread, *turns):
    roles = ("user", "assistant")
    user.thread(thread).extend({"role": roles[n % 2], "content": t} for n, t in enumerate(turns))


def test_a_remark_finds_what_bears_on_it_with_no_word_in_common(user):
    say(user, "old", "My physio told me not to lift anything heavy, because of my back.")
    remark = "I agreed to help carry a sofa up the stairs on Saturday."
    assert "physio" in user.recall(remark, kinds=["message"])[0].text
    assert "physio" in user.preview(remark).text


def test_a_quotation_brings_what_its_pronoun_stands_for(user):
    say(user, "old", "My aunt Ines is visiting.", "How nice!", "She used to be a judge in court.")
    for number in range(8):
        say(user, f"law {number}", f"The court heard case {number}, and the judge was late.")
    block = user.context("who used to be a judge?", kinds=["message"], budget=150).text
    assert "She used to be a judge" in block
    assert "aunt Ines" in block


def test_greetings_are_not_quoted(user):
    say(user, "old", "Hello there! Good to see you! My road bike takes 28 mm tyres. Thanks a lot!")
    block = user.preview("which tyres fit my road bike?").text
    assert "28 mm" in block
    assert "Hello" not in block
    assert "Thanks" not in block


def test_a_decision_that_was_never_promoted_comes_with_its_reversal(user):
    proposal = "BullMQ or pg-boss would both do for background jobs."
    say(user, "first", "what should we use for background jobs?", proposal, "ok go with bullmq")
    say(user, "second", "switch the queue over to pg-boss", "Done.")
    block = user.preview("add a background job that emails invoices").text
    assert "switch the queue over to pg-boss" in block


def test_a_stored_question_does_not_change_its_own_result(user):
    say(user, "old", "My road bike takes 28 mm tyres.", "Noted.", "I ride the bike to the library.")
    question = "which tyres should I put on my bike for the winter?"
    previewed = user.preview(question).text
    thread = user.thread("new")
    thread.add("user", question)
    thread.window(budget=4000, recall=1000)
    assert thread.messages()[0].recalled == previewed


def test_a_private_thread_does_not_sway_the_scores_of_others(user):
    def scores():
        return [hit.score for hit in user.recall("when does the library close?", kinds=["message"])]

    before = scores()
    user.thread("secret", private=True).add("user", "I will close my library account.")
    assert scores() == pytest.approx(before)


def test_one_text_scores_the_same_in_each_joined_scope(memory):
    text = "Refunds take five working days"
    memory.user("u").remember(text)
    others = [f"Refunds for order type {number} need a receipt" for number in range(20)]
    memory.shared("shop").remember_many({"text": each} for each in [text, *others])
    hits = memory.user("u", shared=["shop"]).recall("how long do refunds take?")
    own, shared = (hit.score - hit.signals["newer"] for hit in hits if hit.text == text)
    assert own == pytest.approx(shared, abs=0.01)


def test_quoting_stops_when_the_evidence_is_in(user):
    say(user, "frame", "The serial number of my bike is stamped under the saddle, in yellow.")
    things = "bell basket chain pump helmet lamp mudguard pedal rack mirror brake spoke".split()
    for thing in things:
        say(user, thing, f"I spent the whole morning in the shed cleaning the {thing} of my bike.")
    block = user.preview("Where is the serial number of my bike stamped?").text
    assert "under the saddle" in block
    assert block.count("in the shed") <= 4
    everything = user.preview("Which parts of my bike have I cleaned?").text
    assert all(thing in everything for thing in things)


def test_an_earlier_asking_does_not_push_out_the_answer(user):
    say(user, "frame", "The number of my bike is stamped under the saddle, in yellow.")
    say(user, "asked", "Where is the serial number of my bike?")
    assert "under the saddle" in user.preview("Where is the serial number of my bike?").text


def test_a_fact_comes_with_what_was_said_after_it(user):
    user.remember("My cousin Tariq is staying with us while his roof is repaired.", pinned=True)
    say(user, "later", "Tariq is not staying with us any more, his roof is done.")
    block = user.preview("Give me an idea for dinner").text
    assert "cousin Tariq is staying" in block
    assert "not staying with us any more" in block


def test_a_plan_whose_day_has_come_is_still_quoted(tmp_path):
    now = [datetime(2025, 5, 2, tzinfo=UTC)]
    with Memory(tmp_path / "plans.db", clock=lambda: now[0]) as memory:
        user = memory.user("u")
        say(user, "news", "My pottery course at the Kiln House starts on 9 June.")
        [change] = user.thread("news").promote().changes
        assert "plans" in change.fact.tags
        now[0] = datetime(2025, 9, 1, tzinfo=UTC)
        block = user.context("Help me thank my pottery teacher", kinds=["message"]).text
        assert "Kiln House" in block
