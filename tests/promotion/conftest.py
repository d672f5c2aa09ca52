import pytest


@pytest.fixture
def ana(open_memory, path):
    return open_memory(path).user("ana")


@pytest.fixture
def say():
    def say(user, *turns, thread="t", **details):
        """Promote after each turn, and give the current facts. "A: " starts the assistant's."""
        for turn in turns:
            role = "assistant" if turn.startswith("A: ") else "user"
            user.thread(thread).add(role, turn.removeprefix("A: "), **details)
            user.thread(thread).promote()
        return [fact.text for fact in user.facts()]

    return say


@pytest.fixture
def prompt():
    def prompt(user, request, recall=1000):
        """The block that a request is given in a new thread."""
        thread = user.thread("asking")
        thread.add("user", request)
        thread.window(8000, recall=recall)
        block = thread.last(1)[0].recalled
        thread.delete()
        return block or ""

    return prompt
