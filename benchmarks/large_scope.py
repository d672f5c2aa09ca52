"""One very large scope on PostgreSQL: the database's shortlist against the whole scope in memory.

The scope holds all ten LoCoMo conversations, and then filler made of halves of their messages.
"""

import random
import sys
from statistics import mean, median
from time import perf_counter

from benchmarks import datasets
from benchmarks.accuracy import KINDS
from wellkept import Memory, User
from wellkept.storage import shortlist


def fill(user: User, conversations: list[datasets.Conversation], size: int) -> None:
    for conversation in conversations:
        for entry in conversation.entries:
            user.thread(f"{conversation.name} {entry.thread}").add(
                entry.role,
                entry.text,
                speaker=entry.speaker,
                at=entry.at,
                metadata={"covers": [f"{conversation.name} {turn}" for turn in entry.covers]},
            )
    texts = [entry.text.split() for each in conversations for entry in each.entries]
    pick = random.Random(0).choice
    for _ in range((size - len(texts)) // 1000):
        user.log_many({"text": " ".join(pick(texts)[:6] + pick(texts)[-6:])} for _ in range(1000))


def measure(user: User, questions: list[tuple[str, set[str]]]) -> str:
    times, found = [], []
    for question, evidence in questions:
        start = perf_counter()
        hits = user.recall(question, kinds=KINDS)
        times.append(1000 * (perf_counter() - start))
        covered = {turn for hit in hits for turn in hit.metadata.get("covers", ())}
        found.append(len(evidence & covered) / len(evidence))
    return f"R@10 {mean(found):.3f}, first recall {times[0]:.0f} ms, median {median(times):.0f} ms"


def main() -> None:
    parser = datasets.parser(__doc__)
    parser.add_argument("url", help="an empty database, or one that this has filled before")
    parser.add_argument("--items", type=int, default=60_000)
    options = parser.parse_args()
    conversations = [c for c in datasets.load(options.data) if c.dataset == datasets.MESSAGES]
    questions = [
        (question.text, {f"{conversation.name} {turn}" for turn in question.evidence})
        for conversation in conversations
        for question in conversation.questions[::5]
    ]
    with Memory(options.url, timezone="UTC") as memory:
        user = memory.user("large")
        if not memory.scopes():
            fill(user, conversations, options.items)
        memory.user("nobody").recall("Load the model")
        print(f"{len(questions)} questions, {user.stats()}")
        for way, threshold in {"shortlist": 0, "in memory": sys.maxsize}.items():
            shortlist.LARGE_SCOPE = threshold
            print(f"{way}: {measure(user, questions)}")


if __name__ == "__main__":
    main()
