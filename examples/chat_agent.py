"""An agent that carries a fact from one conversation into the next. Needs ANTHROPIC_API_KEY."""

from wellkept import Memory
from wellkept.chat import Agent

with Memory("chat-example.db", model="anthropic:claude-haiku-5-5") as memory:
    user = memory.user("u-42")
    for question in ("By the way, I'm allergic to peanuts.", "Find me a dinner spot."):
        agent = Agent(user, "anthropic:claude-sonnet-5-6")  # a new thread each time
        print(f"> {question}")
        for event in agent.stream(question):
            print(event.text if event.kind == "text" else f"\n[{event.text}]", end="", flush=True)
        print()
