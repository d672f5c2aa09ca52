import asyncio
import json

import httpx2
import pytest
from agents import (
    Agent,
    OpenAIResponsesModel,
    RunConfig,
    Runner,
    Session,
    SessionSettings,
    SQLiteSession,
    function_tool,
)
from openai import AsyncOpenAI

from wellkept import InvalidInput
from wellkept.integrations.openai_agents import WellkeptSession

pytestmark = pytest.mark.remote


def thinks(n):
    return {"type": "reasoning", "id": f"rs_{n}", "summary": [], "encrypted_content": "opaque"}


def says(n, text):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    fields = {"id": f"msg_{n}", "role": "assistant", "status": "completed"}
    return {"type": "message", "content": content, **fields}


CALL = {
    "type": "function_call",
    "id": "fc_1",
    "call_id": "c1",
    "name": "weather",
    "arguments": "{}",
}
REPLIES = [[thinks(1), CALL], [thinks(2), says(2, "Take an umbrella.")], [says(3, "Yes, boots.")]]


@function_tool
def weather() -> str:
    return "drizzle"


def converse(session, *questions, replies=REPLIES):
    """Runs the real Runner on a stand-in for the Responses API. Gives each request's input."""
    inputs = []

    def respond(request):
        inputs.append(json.loads(request.content)["input"])
        reply = {"id": "resp", "object": "response", "output": replies[len(inputs) - 1]}
        return httpx2.Response(200, json=reply)

    async def run():
        transport = httpx2.AsyncClient(transport=httpx2.MockTransport(respond))
        model = OpenAIResponsesModel("stand-in", AsyncOpenAI(api_key="none", http_client=transport))
        agent, config = Agent("a", model=model, tools=[weather]), RunConfig(tracing_disabled=True)
        for question in questions:
            await Runner.run(agent, question, session=session, run_config=config)

    asyncio.run(run())
    return inputs


@pytest.fixture
def thread(user):
    return user.thread("trip")


@pytest.mark.parametrize("settings", [None, {}, SessionSettings(limit=2), {"limit": 3}])
def test_the_model_is_sent_what_the_sdks_own_session_sends(thread, settings):
    ours = WellkeptSession(thread, session_settings=settings)
    theirs = SQLiteSession("trip", session_settings=settings)
    questions = ("What should I pack for Bergen?", "Anything else?")
    assert isinstance(ours, Session)
    assert converse(ours, *questions) == converse(theirs, *questions)
    assert asyncio.run(ours.get_items(100)) == asyncio.run(theirs.get_items(100))
    theirs.close()


def test_only_what_was_said_is_searchable(user, thread):
    converse(WellkeptSession(thread), "What should I pack for Bergen?")
    found = {hit.text for hit in user.recall("drizzle", kinds=["message"])}
    assert found == {"What should I pack for Bergen?", "Take an umbrella."}


def test_pop_and_clear(user, thread):
    session = WellkeptSession(thread)
    items = [{"role": "user", "content": "Hello"}, thinks(1), says(1, "Hi")]
    asyncio.run(session.add_items(items))
    assert asyncio.run(session.get_items(0)) == asyncio.run(session.get_items(-1)) == []
    assert [asyncio.run(session.pop_item()) for _ in range(2)] == [items[2], items[1]]
    asyncio.run(session.clear_session())
    assert asyncio.run(session.pop_item()) is None
    assert user.threads() == []


def test_it_goes_on_after_a_fact_is_forgotten(user, thread):
    session = WellkeptSession(thread)
    converse(session, "My codeword is marzipan. What should I pack?")
    user.forget(user.remember("My codeword is marzipan").id)
    [sent] = converse(session, "Anything else?", replies=REPLIES[2:])
    assert "marzipan" not in json.dumps(sent)
    kinds = [item.get("role") or item["type"] for item in sent]
    assert kinds == ["user", "function_call", "function_call_output", "assistant", "user"]
    assert not any("id" in item for item in sent)  # each would need its reasoning, which has gone


def test_it_takes_over_a_thread_from_another_provider(thread):
    thread.add("user", "Hello")
    use = {"type": "tool_use", "id": "t1", "name": "weather", "input": {}}
    thread.add("assistant", [{"type": "text", "text": "Let me look."}, use])
    thread.add("user", [{"type": "tool_result", "tool_use_id": "t1", "content": "drizzle"}])
    assert asyncio.run(WellkeptSession(thread).get_items()) == [
        {"role": "user", "content": "Hello"},
        {"role": "assistant", "content": "Let me look."},
    ]


PICTURE = "data:image/png;base64," + "iVBO" * 1_000_000


def test_a_large_image_is_kept_and_replayed(user, thread, open_memory, tmp_path):
    parts = [
        {"type": "input_text", "text": "What is this bird?"},
        {"type": "input_image", "image_url": PICTURE, "detail": "auto"},
    ]
    questions = [{"role": "user", "content": parts}], "Is it rare?"
    replies = [[says(1, "A wren.")], [says(2, "No.")]]
    assert converse(WellkeptSession(thread), *questions, replies=replies)[1][0]["content"] == parts
    assert user.recall("bird", kinds=["message"])[0].text == "What is this bird?"
    assert thread.window(budget=4000).tokens < 2000

    user.export(tmp_path / "all.jsonl")
    moved = open_memory(tmp_path / "moved.db")
    moved.import_(tmp_path / "all.jsonl")
    assert moved.user("u-42").thread("trip").messages()[0].content == parts


@pytest.mark.local
def test_tools_may_give_large_images_and_files_but_text_keeps_its_limit(thread):
    session = WellkeptSession(thread)
    outputs = {
        "computer_call_output": {"type": "computer_screenshot", "image_url": PICTURE},
        "function_call_output": [{"type": "input_file", "file_data": PICTURE}],
    }
    items = [{"type": kind, "call_id": "c", "output": each} for kind, each in outputs.items()]
    items.append({"type": "image_generation_call", "id": "ig_1", "result": PICTURE})
    asyncio.run(session.add_items(items))
    assert asyncio.run(session.get_items()) == items
    with pytest.raises(InvalidInput, match="2,000,000"):
        thread.add("user", [{"type": "input_text", "text": PICTURE}])
