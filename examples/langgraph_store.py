"""A graph that remembers from one thread to the next. Needs the `langgraph` extra."""

from uuid import uuid4

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.store.base import BaseStore

from wellkept import Memory
from wellkept.integrations.langgraph import WellkeptStore


def reply(state: MessagesState, *, store: BaseStore) -> dict:
    said = state["messages"][-1].text
    known = store.search(("notes",), query=said, limit=1)
    if not said.endswith("?"):
        store.put(("notes",), uuid4().hex, {"said": said})
        return {"messages": [("ai", "Noted.")]}
    return {"messages": [("ai", f"You said: {known[0].value['said']}" if known else "No idea.")]}


with Memory("example.db") as memory:
    builder = StateGraph(MessagesState).add_node(reply).add_edge(START, "reply")
    graph = builder.compile(checkpointer=InMemorySaver(), store=WellkeptStore(memory.user("u-42")))
    for thread, said in enumerate(["I keep bees.", "My car is blue.", "Where is my honey from?"]):
        state = graph.invoke({"messages": [said]}, {"configurable": {"thread_id": str(thread)}})
        print(said, "->", state["messages"][-1].text)
