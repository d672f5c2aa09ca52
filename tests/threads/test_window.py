import itertools
import random

import pytest
from standin import Reply, rules
from standin.turns import SHAPES, exchange, small_talk

from wellkept import count_tokens
from wellkept.core.messages import blocks

pytestmark = pytest.mark.remote

KEY = "-----BEGIN RSA PRIVATE KEY-----\nMIIEowIBAAKCAQEAquince\n-----END RSA PRIVATE KEY-----"


def check(window):
    rules.check_anthropic({"messages": window.anthropic()})
    rules.check_openai({"messages": window.openai()})
    calls = [call.id for message in window.messages for call in blocks.calls(message)]
    assert calls == [result.id for message in window.messages for result in blocks.results(message)]


def untidy_thread(rng, shape):
    """With blank messages, interrupted tool rounds, stray results and oversized ones."""
    ids = (f"c{n}" for n in itertools.count())
    messages = [{"role": "system", "content": "Be brief."}] * rng.randrange(2)
    messages += [{"role": "assistant", "content": "Welcome!"}] * rng.randrange(2)
    for turn in range(rng.randint(1, 4)):
        messages += [{"role": "assistant", "content": rng.choice(["", "Quite so."])}] * bool(turn)
        messages.append({"role": "user", "content": f"Question {turn}?"})
        for _ in range(rng.randrange(3)):
            results = [rng.choice(["ok", "", "word " * 300]) for _ in range(rng.choice([1, 3]))]
            round = exchange(shape, *((next(ids), "look", {"at": 1}, r) for r in results))
            messages += rng.choice([round, round, round, round[:-1], round[1:]])
    return messages, f"Question {turn}?"


@pytest.mark.parametrize("shape", SHAPES)
def test_it_is_a_valid_request_at_every_budget(open_memory, path, shape):
    user = open_memory(path).user("a")
    for seed in range(8):
        thread = user.thread(f"t{seed}")
        messages, question = untidy_thread(random.Random(seed), shape)
        thread.extend(messages)
        least = thread.window(budget=0).tokens
        for budget in [*range(seed, 200, 8), *range(200 + seed, 1500, 150)]:
            window = thread.window(budget=budget)
            check(window)
            assert question in [message.content for message in window.messages]
            assert window.tokens <= max(budget, least)


@pytest.mark.parametrize("shape", SHAPES)
def test_parallel_calls_stay_or_go_together(open_memory, path, shape):
    thread = open_memory(path).user("a").thread("t")
    calls = [(id, "look", {}, "Fine") for id in "abc"]
    thread.extend([*small_talk(1)[:1], *exchange(shape, *calls), *small_talk(1, start=1)[:1]])
    seen = set()
    for budget in range(160):
        check(window := thread.window(budget=budget))
        seen.add(sum(len(blocks.calls(message)) for message in window.messages))
    assert seen == {0, 3}


def test_an_oversized_result_is_cut_and_the_window_does_not_move_mid_round(keeper, standin):
    thread = keeper.thread("t")
    thread.extend(small_talk(6)[:-1])
    before = thread.window(budget=500).messages
    thread.extend(exchange("anthropic", ("c1", "read", {}, "line " * 100_000)))
    check(window := thread.window(budget=500))
    assert window.messages[:-2] == before
    assert window.messages[-1].content[0]["content"].endswith("[cut to fit]")
    assert (window.tokens <= 500, standin.requests) == (True, [])


def test_the_newest_question_stays_verbatim(keeper):
    thread = keeper.thread("t")
    thread.extend(small_talk(3))
    question = thread.add("user", "Why? " * 500)
    assert thread.window(budget=100).messages == [question]


def test_the_summary_is_written_once_and_survives_a_restart(keeper, open_memory, target, standin):
    thread = keeper.thread("t")
    thread.add("system", "Be brief.")
    thread.add("user", f"My name is Ines. {KEY}")
    thread.extend(small_talk(20))
    window = thread.window(budget=400)
    assert ("Ines" in window.summary, window.system) == (True, "Be brief.")
    assert window.usage.input_tokens > 0
    again = open_memory(target, model="openai:x").user("u-42").thread("t").window(budget=400)
    assert (again.summary, again.messages) == (window.summary, window.messages)
    [request] = standin.requests
    assert "quince" not in request.text


@pytest.mark.parametrize(
    "failure", [[504] * 3, [Reply("Half a sen", stop="max_tokens")], [Reply()]]
)
def test_a_failed_summary_loses_nothing(person, standin, failure):
    thread = person.thread("t")
    thread.extend([{"role": "user", "content": "My name is Ines."}, *small_talk(20)])
    before = thread.window(budget=400).summary
    thread.extend([{"role": "user", "content": "I use Rust."}, *small_talk(20)])
    standin.queue += failure
    window = thread.window(budget=400)
    assert window.error
    assert (window.summary, window.tokens <= 400, thread.info().messages) == (before, True, 82)
    assert thread.window(budget=400).summary == "My name is Ines.\nI use Rust."


def test_an_echo_of_the_prompt_is_no_summary(person, standin):
    person.thread("t").extend(small_talk(20))
    standin.answer = lambda request: Reply(request.said)
    window = person.thread("t").window(budget=400)
    assert (window.summary, "repeated" in window.error) == (None, True)


def test_with_no_model_evicted_turns_stay_searchable(user):
    thread = user.thread("t")
    first = thread.add("user", "My bicycle is turquoise")
    thread.extend(small_talk(20))
    window = thread.window(budget=200)
    assert (window.summary, first in window.messages) == (None, False)
    assert user.recall("bicycle", kinds=["message"])[0].id == first.id
    assert thread.window(budget=100_000).messages == thread.messages()


def test_its_work_does_not_grow_with_the_thread(open_memory, path):
    counted = []
    memory = open_memory(path, token_counter=lambda text: counted.append(1) or count_tokens(text))
    work = []
    for turns in (20, 200):
        thread = memory.user("a").thread(str(turns))
        thread.extend([{"role": "user", "content": "Hi"}, {"role": "tool", "content": "x"}])
        thread.extend(exchange("openai", ("c", "look", {}, "x")) * turns + small_talk(10))
        counted.clear()
        thread.window(budget=200)
        work.append(len(counted))
    assert work[0] == work[1]


def test_a_memory_is_attached_once_and_again_after_the_window_moves(user):
    fact = user.remember("Allergic to sesame")
    thread = user.thread("t")
    for n in range(30):
        added = thread.add("user", f"Question {n} about the weather, the trains and the harvest?")
        window = thread.window(budget=600, recall=150, kinds=["fact", "log"])
        assert str(window.openai()).count("sesame") == 1
        assert (window.recalled, window.tokens <= 600) == ((fact.id,), True)
        thread.add("assistant", "Quite so.")
    assert user.get(added.id).content == added.content


def test_an_outdated_note_is_no_longer_sent(user):
    user.remember("Lives in Lisbon", key="home")
    thread = user.thread("t")
    thread.add("user", "Hello")
    assert "Lisbon" in thread.window(recall=500).messages[0].content
    user.remember("Lives in Porto", key="home")
    thread.extend(small_talk(1)[::-1])
    sent = str(thread.window(recall=500).anthropic())
    assert ("Lisbon" in sent, "Porto" in sent) == (False, True)


def test_a_larger_budget_brings_summarised_turns_back(keeper, standin):
    thread = keeper.thread("t")
    said = thread.extend(small_talk(20))
    assert len(thread.window(budget=50).messages) <= 2
    calls = len(standin.requests)
    assert thread.window(budget=100_000).messages == thread.window(budget=100_000).messages == said
    assert len(standin.requests) == calls
