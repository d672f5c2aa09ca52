"""What ten times the input costs each bulk call on SQLite, as a ratio taken in one run.

Work is counted, not timed: calls of Python functions, and steps of SQLite's virtual machine. The
embedder gives every text one vector, since its cost would hide the rest.
"""

import argparse
import cProfile
import random
import sys
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import apsw

from wellkept import Memory, User

TARGET = 15
NOW = datetime(2026, 7, 15, 12, tzinfo=UTC)
Call = Callable[[], object]


def hour(n: int) -> datetime:
    return NOW + timedelta(hours=n)


def shuffled(numbers: Iterable[int]) -> list[int]:
    return sorted(numbers, key=lambda n: random.Random(n).random())


def facts(fact: Callable[[int], dict[str, Any]]) -> Callable[[User, int], Call]:
    """`remember_many` of facts that are numbered in no order."""
    return lambda user, size: partial(user.remember_many, map(fact, shuffled(range(1, size + 1))))


def keyed(n: int, **more: Any) -> dict[str, Any]:
    return {"text": f"The score is {n}", "key": "score"} | more


def turns(size: int, roles: str = "user assistant") -> list[dict[str, Any]]:
    cycle = roles.split()
    return [
        {"role": cycle[n % len(cycle)], "content": "continue", "at": hour(n - size)}
        for n in range(size)
    ]


def transcript(user: User, size: int, roles: str = "user assistant") -> Call:
    """Merge, with their ids, the turns that hooks have stored without."""
    thread, said = user.thread("t"), turns(size, roles)
    thread.merge(said[-1:] if roles == "assistant" else said, defer=True)
    return partial(thread.merge, [each | {"id": str(n)} for n, each in enumerate(said)], defer=True)


def stored(user: User, size: int) -> list[int]:
    return [fact.id for fact in user.remember_many({"text": f"Has box {n}"} for n in range(size))]


CASES: dict[str, Callable[[User, int], Call]] = {
    "remember_many": facts(lambda n: {"text": f"Has box {n}"}),
    "  one text": facts(lambda n: {"text": "Has a box"}),
    "  one text under many keys": facts(lambda n: {"text": "Yes", "key": f"answer {n}"}),
    "  under one key": facts(keyed),
    "  under one key, two texts": facts(lambda n: keyed(n % 2)),
    "  under one key, in the past": facts(lambda n: keyed(n, at=hour(-n))),
    "  under one key, with ends": facts(lambda n: keyed(n, at=hour(-2 * n), until=hour(1 - 2 * n))),
    "  under one key, in the future": facts(lambda n: keyed(n, at=hour(n))),
    "  under one key, with reasons": facts(lambda n: keyed(n, reason="Played again")),
    "extend": lambda user, size: partial(user.thread("t").extend, turns(size)),
    "merge": lambda user, size: partial(user.thread("t").merge, turns(size)),
    '  "continue", after hooks': transcript,
    "  one long reply, after hooks": partial(transcript, roles="assistant"),
    "confirm": lambda user, size: partial(user.confirm, *stored(user, size)),
    "forget": lambda user, size: partial(user.forget, *stored(user, size)),
}


class Constant:
    name = "constant"

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        return [[1.0] * 8 for _ in texts]


def work(prepare: Callable[[User, int], Call], size: int) -> tuple[int, int]:
    """Return the Python calls, and the hundreds of SQLite steps, that one bulk call takes."""
    steps = 0

    def count() -> bool:
        nonlocal steps
        steps += 1
        return False

    apsw.connection_hooks[:] = [lambda c: c.set_progress_handler(count, 100)]
    with (
        TemporaryDirectory() as folder,
        Memory(Path(folder, "memory.db"), embedder=Constant(), clock=lambda: NOW) as memory,
    ):
        call = prepare(memory.user("u"), size)
        steps = 0
        with cProfile.Profile() as profile:
            call()
        return sum(entry.callcount for entry in profile.getstats()) - steps, steps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=100, help="the smaller input")
    parser.add_argument("--data", help="Not used: this benchmark needs no data set.")
    size, missed = parser.parse_args().size, False
    print(f"{size} to {10 * size} items, target {TARGET}".ljust(34), "Python  SQLite")
    for name, prepare in CASES.items():
        work(prepare, 2)  # imports what the call needs
        small, large = work(prepare, size), work(prepare, 10 * size)
        python, sqlite = (many / few for few, many in zip(small, large, strict=True))
        missed |= (miss := max(python, sqlite) > TARGET)
        print(f"{name:<34} {python:6.1f}  {sqlite:6.1f}{'  MISSED' * miss}", flush=True)
    sys.exit(missed)


if __name__ == "__main__":
    main()
