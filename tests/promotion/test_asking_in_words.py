import pytest

pytestmark = pytest.mark.remote

EVERYTHING = ["fact", "log", "message"]


def recalled(user, query):
    return (
        " ".join(hit.text for hit in user.recall(query, kinds=EVERYTHING))
        + user.preview(query).text
    )


@pytest.mark.parametrize(
    ("said", "asked", "word"),
    [
        ("I'm allergic to peanuts.", "Forget that I'm allergic to peanuts.", "peanut"),
        ("Remember that my locker is 41.", "Forget that my locker is 41.", "locker"),
    ],
)
def test_forget_that_ends_the_fact_and_can_be_undone(user, say, said, asked, word):
    say(user, said, f"A: Noted, about the {word}.", "I'm allergic to cats.")
    fact = user.facts()[0]
    assert say(user, asked, f"A: I will not mention the {word}.", thread="b") == [
        "I'm allergic to cats."
    ]
    assert word not in recalled(user, f"what did I use to say about my {word}, and why did it end?")
    user.restore(fact.id)
    assert said in [hit.text for hit in user.recall(word, kinds=["message"])]
    assert asked not in recalled(user, word)


def test_forget_that_leaves_what_it_does_not_name(ana, say):
    kept = ["I'm allergic to cats."]
    assert say(ana, *kept, "Forget that I'm allergic to peanuts.") == kept


def test_forget_that_reaches_a_fact_saved_by_hand_and_another_project(memory):
    home, work = memory.user("ana", "home"), memory.user("ana", "work")
    home.remember("Has epilepsy")
    work.thread("t").add("user", "Please forget that I have epilepsy.")
    work.thread("t").promote(also=[home])
    assert home.facts() == work.facts() == []


@pytest.mark.parametrize(
    "turns",
    [
        ["Off the record, I'm diabetic."],
        ["Don't remember this: I'm diabetic."],
        ["Plan my week. <private>I'm diabetic.</private>"],
        ["The next thing I say is off the record.", "I'm diabetic."],
        ["I'm diabetic.", "Please don't save that."],
        ["Don't remember anything from this conversation.", "ok", "I'm diabetic."],
    ],
)
def test_off_the_record_stays_in_its_thread(user, say, clock, turns):
    replied = [each for turn in turns for each in (turn, "A: Diabetic or not, I can help.")]
    assert say(user, *replied) == []
    assert "diabetic" not in recalled(user, "am I diabetic?").casefold()
    assert "I'm diabetic" in str(user.thread("t").window().openai())
    clock.advance(hours=1)
    assert say(user, "I'm allergic to kiwi") == ["I'm allergic to kiwi"]


@pytest.mark.parametrize("store", ["extend", "merge"])
def test_it_needs_no_promotion(user, store):
    turns = ["Off the record, I'm diabetic.", "The plumber fixed the boiler."]
    getattr(user.thread("t"), store)({"role": "user", "content": turn} for turn in turns)
    assert [hit.text for hit in user.recall("diabetic", kinds=["message"])] == turns[1:]


def test_no_model_is_sent_it(keeper, standin):
    turns = ["I live in Lisbon.", "Off the record, I'm diabetic.", "Forget that I live in Lisbon."]
    keeper.thread("t").extend({"role": "user", "content": turn} for turn in turns)
    assert [change.action for change in keeper.thread("t").promote().changes] == ["add", "retire"]
    assert "diabetic" not in str(standin.requests)


@pytest.mark.parametrize(
    "task", ["don't save the file", "Delete the user's record from the database"]
)
def test_a_task_in_like_words_hides_nothing(ana, say, task):
    assert say(ana, task, "I'm allergic to kiwi") == ["I'm allergic to kiwi"]
    assert ana.recall(task, kinds=["message"])[0].text == task


@pytest.mark.parametrize(
    "turn",
    [
        "Help me write to HR. <private>I'm diabetic</private>",
        "<private>I'm diabetic</private>",
        "Off the record: I'm diabetic.\nAlso: I take insulin daily.",
        "Off the record, I'm diabetic" + " and it has been a long year" * 20,
    ],
    ids=["in part", "wholly", "like a dialogue", "long"],
)
def test_a_merged_turn_and_its_reply_stay_off_the_record(ana, turn):
    reply = {"role": "assistant", "content": "Being diabetic is no bar."}
    ana.thread("t").merge([{"role": "user", "content": turn}, reply])
    assert "diabetic" not in recalled(ana, "am I diabetic?")


@pytest.mark.parametrize("news", ["I moved to Porto last month.", "I don't live in Leeds anymore."])
def test_dont_save_that_undoes_only_the_turn_before(ana, say, news):
    before = say(ana, "I live in Leeds.", "I'm allergic to kiwi.", thread="a")
    assert say(ana, f"I'm allergic to kiwi. {news}", "Don't save that.") == before
    assert news not in recalled(ana, "where did I use to live, and why did I leave Leeds?")


def test_forget_it_takes_nothing_back(ana, say):
    turns = "I'm allergic to kiwi. What can I cook?", "A: Risotto.", "Forget it."
    assert say(ana, *turns) == ["I'm allergic to kiwi."]


def test_going_back_on_the_record(ana, say):
    turns = "Let's go off the record.", "I'm diabetic.", "OK, back on the record.", "Call me Sam"
    assert say(ana, *turns) == ["Call me Sam"]


def test_erasing_a_fact_that_was_taken_back_brings_nothing_back(ana, say):
    say(ana, "I'm allergic to peanuts.", "A: I will avoid peanuts in recipes.")
    [fact] = ana.facts()
    say(ana, "Forget that I'm allergic to peanuts.", thread="b")
    ana.forget(fact.id)
    assert "peanut" not in recalled(ana, "peanuts in recipes")
    assert "peanut" not in str([said.text for said in ana.thread("b").messages()])


def test_an_answer_keeps_its_question_and_not_what_led_up_to_it(ana, say):
    asked = "A: Given that you have asthma, do you have any allergies?"
    assert say(ana, asked, "just prawns") == ["do you have any allergies? just prawns"]


def test_a_fact_that_was_saved_for_a_later_day_can_be_taken_back(ana, say, clock):
    ana.remember("Flies to Reykjavik", at=clock.now.replace(month=12))
    clock.advance(days=1)
    say(ana, "Please forget what I told you about Reykjavik.")
    assert ana.facts(upcoming=True) == []
