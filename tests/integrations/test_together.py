"""What goes in through one adapter is found and forgotten through the others."""

import asyncio
import json
import re
from uuid import uuid4

import pytest
from anthropic.lib.tools import ToolError

from wellkept.aio import AsyncUser
from wellkept.integrations.anthropic import WellkeptMemoryTool
from wellkept.integrations.coding_agents.hook import HookCall, answer
from wellkept.integrations.langgraph import WellkeptStore
from wellkept.integrations.openai_agents import WellkeptSession
from wellkept.mcp import build_server

pytestmark = pytest.mark.remote

TEXT = "The spare key is under the marzipan tin"
QUESTION = "Where is the spare key?"
FILE = "/memories/keys.md"
KINDS = ["fact", "log", "message", "document"]


@pytest.mark.parametrize("eraser", ["mcp", "asyncio"])
@pytest.mark.parametrize("writer", ["mcp", "memory tool", "langgraph", "agents", "asyncio"])
def test_in_through_one_and_out_through_the_others(
    writer, eraser, open_memory, path, call, stored_bytes, home
):
    user = open_memory(path).user("default")
    server, awaited = build_server(lambda request: user), AsyncUser(user)
    files, store = WellkeptMemoryTool(user), WellkeptStore(user)
    session = WellkeptSession(user.thread("chat"))

    def hook():
        event = {"hook_event_name": "UserPromptSubmit", "prompt": QUESTION, "cwd": str(home)}
        written = json.dumps(event | {"session_id": str(uuid4())}).encode()
        return answer(HookCall(["--host=claude-code", f"--db={path}"], written))[0]

    {
        "mcp": lambda: call(server, "remember", text=TEXT),
        "memory tool": lambda: files.call({"command": "create", "path": FILE, "file_text": TEXT}),
        "langgraph": lambda: store.put(("home",), "keys", {"note": TEXT}),
        "agents": lambda: asyncio.run(session.add_items([{"role": "user", "content": TEXT}])),
        "asyncio": lambda: asyncio.run(awaited.log(TEXT)),
    }[writer]()

    recalled = call(server, "recall", query=QUESTION)
    id = int(re.search(r"#(\d+)\)", recalled)[1])
    [hit] = asyncio.run(awaited.recall(QUESTION, kinds=KINDS))
    assert hit.id == id
    for seen in (recalled, call(server, "read", id=id), hook(), hit.text):
        assert TEXT in seen

    call(server, "forget", id=id) if eraser == "mcp" else asyncio.run(awaited.forget(id))

    assert call(server, "recall", query=QUESTION) == "Nothing was found."
    assert hook() == ""
    assert store.search(()) == asyncio.run(session.get_items()) == []
    with pytest.raises(ToolError, match="no file"):
        files.call({"command": "view", "path": FILE})
    assert b"marzipan" not in stored_bytes()


def test_deleting_a_file_also_takes_its_recalled_copies(user):
    files, thread = WellkeptMemoryTool(user), user.thread("chat")
    files.call({"command": "create", "path": FILE, "file_text": TEXT})
    thread.add("user", f"{user.context(QUESTION, kinds=KINDS).text}\n{QUESTION}")
    assert TEXT in thread.messages()[0].content
    files.call({"command": "delete", "path": FILE})
    assert thread.messages()[0].content.strip() == QUESTION
