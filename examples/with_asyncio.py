"""Use memory from asyncio, without blocking the event loop."""

import asyncio

from wellkept.aio import AsyncMemory


async def main() -> None:
    async with AsyncMemory.open("example.db") as memory:
        user = memory.user("u-42")
        await asyncio.gather(user.remember("Lives in Porto", key="home"), user.log("Sold the bike"))
        [hit] = await user.recall("Which city do they live in?", k=1)
        print(hit.text)


asyncio.run(main())
