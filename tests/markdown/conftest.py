import pytest


@pytest.fixture
def local(open_memory, path):
    """A user on SQLite alone, for what does not depend on the store."""
    return open_memory(path).user("u-42")
