import pytest
from standin import StandIn


@pytest.fixture
def standin(monkeypatch):
    """Both SDKs talk to it. No test may make a request that the real API would refuse."""
    with StandIn() as standin:
        for name, value in standin.env.items():
            monkeypatch.setenv(name, value)
        yield standin
    assert standin.refusals == []


@pytest.fixture(params=["anthropic", "openai"])
def model(request, standin):
    return f"{request.param}:stand-in"


@pytest.fixture
def person(open_memory, path, model):
    """A user in a SQLite store with a model behind each SDK."""
    return open_memory(path, model=model).user("u-42")


@pytest.fixture
def keeper(open_memory, target, standin):
    """A user with a model, in each store."""
    return open_memory(target, model="anthropic:stand-in").user("u-42")
