import asyncio
import re
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from anthropic import Anthropic, AsyncAnthropic
from anthropic.lib.tools import ToolError
from anthropic.tools.memory import BetaLocalFilesystemMemoryTool
from hypothesis import given, settings
from hypothesis import strategies as st
from standin import Reply, StandIn

from wellkept.integrations.anthropic import AsyncWellkeptMemoryTool, WellkeptMemoryTool

pytestmark = pytest.mark.remote

FILES = ["/memories/a.md", "/memories/a/b", "/memories/a/c/é%.md"]
OTHER_PATHS = ["", "/a", "/a/c", "/a/b/under", "/.hidden", "/a/.git/x", "/new", "/../outside"]
paths = st.sampled_from(FILES) | st.sampled_from([f"/memories{path}" for path in OTHER_PATHS])
texts = st.lists(st.sampled_from(["tea", "milk", "\n", "\r\n", "茶"]), max_size=6).map("".join)
lines = st.integers(-1, 4)


def command(name, **arguments):
    return st.fixed_dictionaries({"command": st.just(name), **arguments})


commands = st.one_of(
    command("view", path=paths, view_range=st.none() | st.lists(lines, min_size=2, max_size=2)),
    command("create", path=paths, file_text=texts),
    command("str_replace", path=paths, old_str=st.sampled_from(["tea", "o", ""]), new_str=texts),
    command("insert", path=paths, insert_line=lines, insert_text=texts),
    command("delete", path=paths),
    command("rename", old_path=paths, new_path=paths),
)


def outcome(tool, command):
    """The reply, without the sizes of folders, which depend on the file system."""
    try:
        reply = tool.call(command)
    except ToolError:
        return "refused"
    return re.sub(r"(?m)^\S+(\t.*/$)|(?<=hidden items:\n)\S+", r"\1", reply)


def files_on_disk(root):
    """Also removes empty folders, which documents cannot have."""
    for folder in sorted(root.rglob("*"), reverse=True):
        if folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()
    files = (file for file in root.rglob("*") if file.is_file())
    return {f"/memories/{file.relative_to(root)}": file.read_bytes().decode() for file in files}


@settings(max_examples=30)
@given(sequence=st.lists(commands, min_size=8, max_size=20))
def test_it_behaves_like_the_sdks_file_system_tool(memory, tmp_path, sequence):
    name = uuid.uuid4().hex
    user = memory.user(name)
    ours, theirs = WellkeptMemoryTool(user), BetaLocalFilesystemMemoryTool(str(tmp_path / name))
    start = [{"command": "create", "path": path, "file_text": "one\ntea\ntwo"} for path in FILES]
    for step in [*start, *sequence, {"command": "view", "path": "/memories"}]:
        assert outcome(ours, step) == outcome(theirs, step), step
        kept = {document.key: document.value for document in user.documents.list()}
        assert kept == files_on_disk(theirs.memory_root), step


@pytest.mark.parametrize("awaited", [False, True])
def test_in_the_sdks_tool_runner(open_memory, path, awaited):
    user = open_memory(path).user("u")
    create = {"command": "create", "path": "/memories/coffee", "file_text": "Takes it black"}
    ask = {"model": "m", "max_tokens": 99, "messages": [{"role": "user", "content": "Note it."}]}
    with StandIn() as standin:
        standin.queue = [Reply(calls=[("memory", create)]), Reply(calls=[("memory", create)])]
        client = (AsyncAnthropic if awaited else Anthropic)(base_url=standin.url, api_key="none")
        tool = (AsyncWellkeptMemoryTool if awaited else WellkeptMemoryTool)(user)
        done = client.beta.messages.tool_runner(tools=[tool], thread=False, **ask).until_done()
        if awaited:
            asyncio.run(done)
    sent = standin.requests[-1].body
    assert sent["tools"] == [{"type": "memory_20250818", "name": "memory"}]
    assert "already exists" in str(sent["messages"][-1])
    assert user.documents.get("/memories/coffee").value == "Takes it black"


def test_agents_editing_one_file_at_once_lose_no_line(user):
    tool = WellkeptMemoryTool(user)
    tool.call({"command": "create", "path": "/memories/todo", "file_text": ""})
    insert = {"command": "insert", "path": "/memories/todo", "insert_line": 0}
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(tool.call, [insert | {"insert_text": str(n)} for n in range(8)]))
    assert sorted(user.documents.get("/memories/todo").value.split()) == list("01234567")


def test_it_reaches_only_its_own_files(user):
    tool = WellkeptMemoryTool(user)
    user.documents.put("/memories-old/x", "Not a file of the tool")
    tool.call({"command": "create", "path": "/memories/x", "file_text": "A file"})
    for path in ("/memories-old/x", "/memories/../memories-old/x"):
        with pytest.raises(ToolError, match="inside /memories"):
            tool.call({"command": "view", "path": path})
    tool.clear_all_memory()
    assert user.documents.keys() == ["/memories-old/x"]


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        ({"command": "create", "path": "/memories/x"}, "file_text"),
        ({"command": "format"}, "format"),
        ({"command": "create", "path": "/memories/" + "x" * 600, "file_text": ""}, "limit"),
    ],
)
def test_a_bad_command_tells_the_model_why(open_memory, path, sent, cause):
    with pytest.raises(ToolError, match=cause):
        WellkeptMemoryTool(open_memory(path).user("u")).call(sent)
