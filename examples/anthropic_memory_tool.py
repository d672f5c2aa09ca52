"""Let Claude keep its memory files in wellkept. Needs the `anthropic` extra and an API key."""

from anthropic import Anthropic

from wellkept import Memory
from wellkept.integrations.anthropic import WellkeptMemoryTool

with Memory("example.db") as memory:
    user = memory.user("u-42")
    runner = Anthropic().beta.messages.tool_runner(
        model="claude-sonnet-5-6",
        max_tokens=1024,
        tools=[WellkeptMemoryTool(user)],
        thread=False,  # or the API holds the conversation, where `forget` cannot reach it
        messages=[{"role": "user", "content": "Note for later that I take my coffee black."}],
    )
    print(*(block.text for block in runner.until_done().content if block.type == "text"))
    for file in user.documents.list("/memories/"):
        print(file.key, file.value)
