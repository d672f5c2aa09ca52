"""Request size, and how much of each request repeats the one before, over a long chat.

The agent talks to the tests' stand-in through the real SDK, so no key is needed. Both sides say
LoCoMo's messages, since made-up ones resemble each other and would all be recalled. Each summary is
as long as it may be, and every 20th turn stores a fact. Tokens are wellkept's own estimate.
Exits with 1 if a target is missed.
"""

import json
import os
import random
import re
import sys
import tempfile
from itertools import cycle, pairwise
from pathlib import Path
from statistics import mean, median
from time import process_time

from benchmarks import datasets
from wellkept import Memory, count_tokens
from wellkept.chat import Agent

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from standin import Reply, Request, StandIn, by_rule

WORDS = (
    "the a of to and in we should plan train garden budget meeting recipe winter deploy review "
    "ticket river music chapter window market lesson route engine paint before after perhaps"
).split()
LEAST_REPEATED = 0.8
MOST_GROWTH = 1.1


def prose(rng: random.Random, words: int) -> str:
    return " ".join(rng.choices(WORDS, k=words)).capitalize() + "."


def as_cached(request: Request) -> str:
    """A request in the order in which providers cache it, without reasoning signatures."""
    parts = [request.body.get("tools"), request.body.get("system"), *request.body["messages"]]
    return re.sub(r'"signature": "\w+"', "", "".join(map(json.dumps, parts)))


def shared_start(first: str, second: str) -> str:
    return os.path.commonprefix([first, second])  # noqa: RUF071  characters are what is meant


def main() -> None:
    parser = datasets.parser(__doc__)
    parser.add_argument("--turns", type=int, default=500)
    parser.add_argument("--budget", type=int, default=8000)
    # The Anthropic stand-in's thinking repeats all that it was sent, which doubles each block.
    parser.add_argument("--api", choices=["anthropic", "openai"], default="openai")
    options = parser.parse_args()
    rng = random.Random(0)
    talks = (each for each in datasets.locomo(options.data) if each.dataset == datasets.MESSAGES)
    lines = cycle(entry.text for talk in talks for entry in talk.entries)

    def answer(request: Request) -> Reply:
        if request.purpose == "summary":
            return Reply(prose(rng, int(re.findall(r"at most (\d+) words", request.text)[0])))
        reply = by_rule(request)
        return Reply(next(lines)) if request.purpose == "chat" and not reply.calls else reply

    with StandIn(answer) as standin, tempfile.TemporaryDirectory() as folder:
        os.environ.update(standin.env)
        model = f"{options.api}:stand-in"
        with Memory(Path(folder, "memory.db"), model=model) as memory:
            agent = Agent(memory.user("u"), model, budget=options.budget)
            seconds = []
            for turn in range(options.turns):
                agent.say(next(lines) if turn % 20 else f"Remember: {prose(rng, 6)}")
                started = process_time()
                agent.window()
                seconds.append(process_time() - started)

    sent = [as_cached(request) for request in standin.sent()]
    sizes = [count_tokens(text) for text in sent]
    repeated = sum(count_tokens(shared_start(*pair)) for pair in pairwise(sent)) / sum(sizes)
    # The first fifth is left out, as the window is still filling.
    fifth = len(sizes) // 5
    early, late = sizes[fifth : 3 * fifth], sizes[3 * fifth :]
    growth = mean(late) / mean(early)
    fifth = len(seconds) // 5
    slowdown = median(seconds[3 * fifth :]) / median(seconds[fifth : 3 * fifth])

    print(f"turns {options.turns}, requests {len(sent)}, refused {len(standin.refusals)}")
    print(f"summaries {len(standin.sent('summary'))}")
    print(f"request tokens, with tools and JSON: mean {mean(sizes):,.0f}, most {max(sizes):,}")
    print(f"size, last 40% over the 40% before: {growth:.2f} (target: at most {MOST_GROWTH})")
    print(f"window CPU time, the same ratio: {slowdown:.2f}")
    print(f"repeats the previous prefix: {repeated:.1%} (target: at least {LEAST_REPEATED:.0%})")
    sys.exit(repeated < LEAST_REPEATED or growth > MOST_GROWTH)


if __name__ == "__main__":
    main()
