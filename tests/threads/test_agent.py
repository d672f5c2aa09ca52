"""Whole conversations, through the real SDKs and over HTTP."""

import itertools
import os
import pty
import subprocess
import sys

import pytest
from standin import Reply, by_rule, rules

from wellkept import ModelError
from wellkept.chat import Agent

pytestmark = pytest.mark.remote

IDLE = [f"Tell me about topic {n}: the weather, the trains and the harvest." for n in range(15)]


def test_name_and_stack_outlast_a_summary_and_a_restart(cli, standin, model):
    chat = ("chat", "--model", model, "--thread", "t", "--budget", 500)
    lines = ["My name is Ines. I use Rust and Postgres.", *IDLE, "What are my name and stack?"]
    assert "[Remembered: Is named Ines]" in cli(*chat, input="\n".join(lines)).stdout
    first = standin.sent()[-1].text
    shown = cli(*chat, input="Who am I?\n/memories\n/context\n/forget 999\n/new\n", code=1)
    for request in (first, standin.sent()[-1].text, shown.stdout):
        assert all(word in request for word in ("<summary>", "Ines", "Rust and Postgres"))
        assert "topic 0" not in request
    assert "Nothing has the id 999" in shown.stderr


def test_with_no_key_it_says_what_to_set(cli, path):
    assert "ANTHROPIC_API_KEY" in cli("chat", code=1).stderr
    assert not path.exists()


def test_an_allergy_reaches_a_new_thread_weeks_later(person, model, standin, clock):
    Agent(person, model).say("By the way, I'm allergic to peanuts.")
    clock.advance(weeks=3)
    Agent(person, model).say("Find me a dinner spot")
    assert "Allergic to peanuts" in standin.sent()[-1].text


def test_an_allergy_is_sent_when_the_facts_no_longer_fit(person, model, standin, clock):
    Agent(person, model).say("By the way, I'm allergic to peanuts.")
    clock.advance(weeks=3)
    person.remember_many({"text": f"Had a good dinner at spot number {n}"} for n in range(100))
    Agent(person, model).say("Find me a dinner spot")
    assert all(text in standin.sent()[-1].text for text in ("left out", "Allergic to peanuts"))


def test_a_move_and_then_forgetting_it(person, model, standin, stored_bytes):
    Agent(person, model).say("I live in Lisbon.")
    moved = Agent(person, model)
    standin.queue.append(Reply("Porto is lovely."))
    moved.say("I moved to Porto.")
    agent = Agent(person, model)
    agent.say("What is on this weekend?")
    assert ("Porto" in standin.sent()[-1].text, "Lisbon" in standin.sent()[-1].text) == (
        True,
        False,
    )

    asked = len(standin.requests)
    events = list(agent.stream("Forget that I live in Porto"))
    assert [event.text[:6] for event in events if event.kind == "memory"] == ["Erased"]
    agent.say("Where do I live?")
    moved.say("And now?")
    assert not any("Porto" in request.text for request in standin.requests[asked + 1 :])
    assert not any(city in stored_bytes() for city in (b"Porto", b"Lisbon"))


def test_a_corrected_fact_is_sent_again_though_reasoning_quoted_the_old(person, model, standin):
    fact, agent = person.remember("Has a cat"), Agent(person, model)
    agent.say("Hello")
    person.update(fact.id, "Has a dog")
    agent.say("And now?")
    assert ("a cat" in standin.sent()[-1].text, "a dog" in standin.sent()[-1].text) == (False, True)


def test_each_request_extends_the_one_before_reasoning_included(person, model, standin):
    agent = Agent(person, model)
    for line in ("Hello", "Remember: Plays oboe", "I am allergic to kiwi", "Thanks"):
        agent.say(line)
    sent = [request.body["messages"] for request in standin.sent()]
    assert len(sent) == 5
    assert all(later[: len(each)] == each for each, later in itertools.pairwise(sent))
    assert ("thinking" in str(sent[-1])) == model.startswith("anthropic")
    assert agent.usage.input_tokens > 0


def test_a_thread_resumes_under_another_prompt_budget_or_provider(keeper, standin):
    changes = [{}, {"system": "Be terse."}, {"tools": False}, {"budget": 250}, {}]
    for name in ("anthropic:a", "openai:b", "anthropic:a"):
        for n, options in enumerate(changes):
            assert Agent(keeper, name, thread="t", **options).say(f"Remember: Owns {n} boats")


@pytest.mark.parametrize("fault", ["error", "hang up", "interrupt", "interrupt in a tool"])
def test_a_broken_turn_leaves_a_thread_that_resumes(person, model, standin, monkeypatch, fault):
    agent = Agent(person, model)
    agent.say("Hello")
    standin.queue += {"error": [529] * 3, "hang up": [Reply("Well", stop=fault)]}.get(fault, [])
    with monkeypatch.context() as patch, pytest.raises((ModelError, KeyboardInterrupt)):
        patch.setattr(person, "remember", interrupt)
        for _ in agent.stream("Hm" if fault == "interrupt" else "Remember: Plays oboe"):
            if fault == "interrupt":
                interrupt()
    assert Agent(person, model, thread=agent.thread.id).say("Still there?") == "Understood."


def interrupt(*arguments, **options):
    raise KeyboardInterrupt


def test_the_tools_of_a_cut_off_reply_are_not_run(person, model, standin):
    standin.queue.append(Reply("So", [("remember", {"text": "Half"})], stop="max_tokens"))
    assert "warning" in [event.kind for event in Agent(person, model).stream("Hello")]
    assert person.facts() == []


def test_a_call_with_broken_arguments_does_not_block_the_thread(keeper, standin):
    standin.queue.append(Reply(calls=[("remember", '{"text": "Plays ob')]))
    agent = Agent(keeper, "openai:local")
    assert (agent.say("Hello"), agent.say("Still there?")) == ("Done.", "Understood.")
    assert "Bad arguments" in standin.sent()[-1].text


def test_parallel_calls_that_stream_under_one_index_stay_apart(keeper, standin):
    calls = [("remember", {"text": text}) for text in ("Plays oboe", "Keeps bees")]
    standin.queue.append(Reply(calls=calls, numbered=False))
    Agent(keeper, "openai:local").say("Hello")
    assert [fact.text for fact in keeper.facts()] == ["Plays oboe", "Keeps bees"]


def test_a_model_that_cannot_write_json_is_asked_less_and_less(person, model, standin):
    standin.answer = lambda request: Reply("Sure! Here are some facts.")
    agent = Agent(person, model)
    assert all(agent.say("I am allergic to kiwi") for _ in range(7))
    assert len(standin.sent("structured")) == 3
    standin.answer = by_rule
    agent.say("Hello")
    assert [fact.text for fact in person.facts()] == ["Allergic to kiwi"]


def test_a_reply_in_flight_during_a_forget_is_not_kept(person, model, standin, stored_bytes):
    fact = person.remember("Likes marzipan")

    def meanwhile(request):
        standin.answer = by_rule
        person.forget(fact.id)
        return Reply("Have some marzipan.")

    standin.answer = meanwhile
    Agent(person, model).say("Any ideas?")
    assert b"marzipan" not in stored_bytes()


def test_the_stand_in_refuses_what_the_api_refuses():
    ask = {"role": "user", "content": "Hi"}
    thought = {"type": "thinking", "thinking": "", "signature": rules.signature({}, [ask])}
    call = {"type": "tool_use", "id": "c", "name": "x", "input": {}}
    rules.check_anthropic({"messages": [ask, {"role": "assistant", "content": [thought]}, ask]})
    for block in (thought, call, {"type": "text", "text": ""}):
        messages = [ask, {"role": "assistant", "content": [block]}, ask]
        with pytest.raises(rules.Refused):
            rules.check_anthropic({"system": "Changed", "messages": messages})
    with pytest.raises(rules.Refused):
        rules.check_openai({"messages": [ask, {"role": "tool", "tool_call_id": "c"}]})


def test_a_mistyped_command_at_a_terminal_is_no_failure(path, standin):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "wellkept", "--db", path, "chat"]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=subprocess.PIPE) as chat:
        os.read(ours, 1)  # the prompt is being drawn
        os.write(ours, b"/wat\r/quit\r")
        assert b"no command /wat" in chat.communicate(timeout=60)[1]
    os.close(ours)
    os.close(theirs)
    assert chat.returncode == 0
