"""Keep an agent's conversation in a thread. Needs the `agents` extra and an API key."""

from agents import Agent, Runner, set_default_openai_api, set_tracing_disabled

from wellkept import Memory
from wellkept.integrations.openai_agents import WellkeptSession

set_default_openai_api("chat_completions")  # which other providers speak too; Responses also works
set_tracing_disabled(True)  # traces are a copy of the conversation that `forget` cannot reach

with Memory("example.db") as memory:
    user = memory.user("u-42")
    agent = Agent("Assistant", instructions=f"Be brief.\n{user.context().text}")
    session = WellkeptSession(user.thread("trip"))
    for said in ["I am going to Bergen in May.", "What should I pack?"]:
        print(Runner.run_sync(agent, said, session=session).final_output)
    print(user.recall("travel plans", kinds=["message"], k=1)[0].text)
