"""Models that are small, particular or broken, through the real SDKs."""

import json

import pytest
from standin import Reply, by_rule

from wellkept import AnthropicModel, InvalidInput, ModelError, OpenAIModel, Usage
from wellkept.chat import Agent
from wellkept.models import context_size

LONG = "Tell me more about the weather, the trains and the harvest in that valley. " * 12


def refusal(message, status=400):
    return status, "application/json", json.dumps({"error": {"message": message}})


@pytest.fixture
def alone(open_memory, path):
    """A user whose store has no model."""
    return open_memory(path).user("u-42")


def test_tools_with_gpt_5_6(alone, standin):
    Agent(alone, "openai:gpt-5.6").say("Remember: Owns a canoe")
    assert [fact.text for fact in alone.facts()] == ["Owns a canoe"]
    Agent(alone, "openai:gpt-5.6", tools=False).say("Hello")
    assert "reasoning_effort" not in standin.requests[-1].body


def test_reasoning_is_turned_off_for_any_model_that_asks(alone, standin):
    standin.queue.append(refusal("To use function tools, set reasoning_effort to 'none'."))
    agent = Agent(alone, "openai:my-deployment")
    assert [agent.say("Hello"), agent.say("Again")] == ["Understood."] * 2
    assert [r.body.get("reasoning_effort") for r in standin.requests] == [None, "none", "none"]


def test_an_option_that_a_server_refuses_is_left_out(alone, standin):
    standin.queue.append(refusal("stream_options: extra inputs are not permitted", 422))
    assert Agent(alone, "openai:plain").say("Hello") == "Understood."
    standin.queue += [refusal("This response_format is unavailable"), Reply("{}")]
    assert OpenAIModel("plain").complete("Be brief.", "Hello", {"type": "object"})[0] == "{}"
    assert "response_format" not in standin.requests[-1].body


def test_a_refusal_that_persists_is_an_error(alone, standin):
    standin.answer = lambda _: refusal("reasoning_effort is not supported")
    with pytest.raises(ModelError, match="not supported"):
        Agent(alone, "openai:stubborn").say("Hello")
    assert len(standin.requests) == 2


def test_a_long_chat_fits_a_server_that_drops_messages_silently(open_memory, path, standin):
    standin.context = 4096
    agent = Agent(open_memory(path, model="openai:llama").user("u-42"), "openai:llama")
    events = [e for text in ["My name is Ines.", *[LONG] * 20] for e in agent.stream(text)]
    assert standin.overflows == []
    assert all(word in standin.sent()[-1].text for word in ("<summary>", "Ines"))
    [warning] = [event.text for event in events if event.kind == "warning"]
    assert "4,096" in warning
    assert "WELLKEPT_MODEL_CONTEXT" in warning


def test_a_message_too_long_for_the_model_is_sent_with_a_warning(alone, standin):
    standin.context = 4096
    events = list(Agent(alone, "openai:llama").stream(LONG * 30))
    assert "may not fit" in events[0].text


@pytest.mark.parametrize(("context", "offered"), [(4_096, False), (32_768, True)])
def test_a_small_context_is_spared_the_tools_for_upkeep(alone, standin, context, offered):
    Agent(alone, OpenAIModel("m", context_tokens=context)).say("Hello")
    names = [tool["function"]["name"] for tool in standin.requests[0].body["tools"]]
    assert ("forget" in names, "review" in names) == (True, offered)


def test_a_context_too_small_for_the_tools_says_so(alone, standin):
    with pytest.raises(InvalidInput, match="tools off"):
        Agent(alone, OpenAIModel("tiny", context_tokens=1024)).say("Hello")
    assert Agent(alone, OpenAIModel("tiny", context_tokens=1024), tools=False).say("Hello")


@pytest.mark.parametrize(
    ("pages", "size"),
    [
        ({"/v1/models": {"data": [{"id": "x"}, {"id": "m", "max_model_len": 8192}]}}, 8192),
        ({"/v1/models": {"data": [{"id": "/models/q4.gguf", "meta": {"n_ctx": 2048}}]}}, 2048),
        ({"/v1/models": [{"id": "m", "context_length": 32768}]}, 32768),
        ({"/api/ps": {"models": [{"name": "m:latest", "context_length": 16384}]}}, 16384),
        ({"/v1/models": {"data": [{"id": "other", "max_model_len": 8192}]}}, 4096),
        ({"/v1/models": "nonsense", "/api/ps": {"models": None}}, 4096),
    ],
)
def test_the_size_is_asked_of_the_server(standin, pages, size):
    standin.pages = pages
    assert OpenAIModel("m").context_tokens == size


def test_the_size_is_asked_again_once_the_model_is_loaded(standin):
    standin.pages = {"/api/ps": {"models": []}}
    model = OpenAIModel("m")
    assert model.context_tokens == 4096
    standin.pages["/api/ps"]["models"].append({"name": "m", "context_length": 32768})
    model.complete("Be brief.", "Hello", None)
    assert model.context_tokens == 32768


def test_the_size_is_learned_from_a_refusal_and_the_turn_goes_through(alone, standin):
    agent = Agent(alone, "openai:m")
    agent.thread.extend(
        {"role": role, "content": f"{n}. {LONG}"}
        for n in range(15)
        for role in ("user", "assistant")
    )
    too_long = refusal("This model's maximum context length is 4096 tokens. You sent more.")
    standin.answer = lambda request: too_long if len(request.text) > 16_000 else by_rule(request)
    assert agent.say("Hello") == "Understood."
    assert len(standin.requests) == 2


@pytest.mark.parametrize("kind", [AnthropicModel, OpenAIModel])
def test_a_stated_size_comes_first(kind, standin, monkeypatch):
    monkeypatch.setenv("WELLKEPT_MODEL_CONTEXT", "16000")
    assert (kind("m").context_tokens, kind("m", context_tokens=2048).context_tokens) == (
        16000,
        2048,
    )
    monkeypatch.setenv("WELLKEPT_MODEL_CONTEXT", "16k")
    with pytest.raises(InvalidInput, match="WELLKEPT_MODEL_CONTEXT"):
        kind("m")


@pytest.mark.parametrize(
    ("host", "local"),
    [("localhost", True), ("192.168.1.9", True), ("ollama", True), ("llm.example.com", False)],
)
def test_only_a_local_server_is_assumed_small(host, local):
    client = OpenAIModel("m", base_url=f"http://{host}/v1").client  # it sends nothing
    assert context_size.is_local(client) is local


@pytest.mark.parametrize(
    "body",
    [
        "<html>Sign in to the proxy</html>",
        "{}",
        "[]",
        '{"choices": []}',
        '{"choices": [{"message": null}]}',
        '{"choices": [{"message": {"content": 7}}]}',
        '{"choices": [{"message": {"content": "{}"}}], "usage": {"prompt_tokens": "many"}}',
        '{"stop_reason": "end_turn", "content": null}',
        '{"stop_reason": "end_turn", "content": [{"type": "text", "text": "{}"}]}',
    ],
)
def test_a_malformed_answer_from_a_server_is_a_model_error(person, model, standin, body):
    kind = "text/html" if body.startswith("<") else "application/json"
    standin.answer = lambda _: (200, kind, body)
    agent = Agent(person, model)
    with pytest.raises(ModelError):
        agent.say("I live in Porto.")
    with pytest.raises(ModelError):
        agent.thread.promote()


@pytest.mark.parametrize(
    "answer",
    [
        None,
        b"{}",
        {"decisions": []},
        (),
        ('{"decisions": []}',),
        ('{"decisions": []}', {"input_tokens": 3}),
        ('{"decisions": []}', Usage(None)),
        (None, Usage()),
        '{"decisions": ' + "9" * 5000 + "}",
        '{"a": ' * 5000,
    ],
    ids=range(10),
)
def test_a_malformed_answer_from_ones_own_model_is_a_model_error(open_memory, path, answer):
    class Own:
        def complete(self, system, prompt, schema):
            return answer

    thread = open_memory(path, model=Own()).user("u-42").thread("t")
    thread.add("user", "I live in Porto.")
    with pytest.raises(ModelError):
        thread.promote()


@pytest.mark.parametrize("kind", [AnthropicModel, OpenAIModel])
def test_an_option_that_the_sdk_does_not_know_is_named(kind, standin):
    with pytest.raises(ModelError, match="temprature"):
        kind("m", temprature=0).complete("Be brief.", "Hello", None)
