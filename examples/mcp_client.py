"""Start `wellkept mcp` as an MCP client does, and use its tools. Needs the `mcp` extra."""

import asyncio
import os
import sys

from mcp import Client, StdioServerParameters

server = StdioServerParameters(
    command=sys.executable,
    args=["-m", "wellkept", "mcp", "--db", "example.db"],
    env=dict(os.environ),
)


async def main() -> None:
    async with Client(server) as client:
        await client.call_tool("remember", {"text": "Allergic to peanuts", "pinned": True})
        found = await client.call_tool("recall", {"query": "Which foods should I avoid?"})
        print(found.content[0].text)


asyncio.run(main())
