"""How much of each question's evidence recall finds, through the public API on default settings."""

import json
from argparse import ArgumentParser, Namespace
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory
from time import perf_counter

from benchmarks import datasets
from benchmarks.bursts import in_bursts
from benchmarks.datasets import BEAM, EVERYDAY, FACTS, MESSAGES, Conversation, Entry, Question
from wellkept import Hit, Memory, User

KINDS = ("fact", "log", "message")
THREADS = "LoCoMo by thread"
Scores = dict[str, dict[str, float]]
"""By measure, then by group of questions."""


def conversations_in(data: Path) -> list[Conversation]:
    """Every data set that is there, and LoCoMo once more in bursts."""
    found = datasets.load(data)
    found += [in_bursts(each) for each in found if each.dataset == MESSAGES]
    return [*found, *datasets.prefeval(data), *datasets.cues(data)]


def store(user: User, entries: Iterable[Entry]) -> None:
    for (kind, thread), run in groupby(entries, lambda entry: (entry.kind, entry.thread)):
        rows = [(e, {"at": e.at, "metadata": {"covers": sorted(e.covers)}}) for e in run]
        if thread:
            user.thread(thread).extend(
                {"role": e.role, "content": e.text, "speaker": e.speaker, **row} for e, row in rows
            )
        else:
            write = user.remember_many if kind == "fact" else user.log_many
            write({"text": e.text, **row} for e, row in rows)


def user_for(memory: Memory, conversation: Conversation) -> User:
    return memory.user(conversation.name, project=conversation.dataset)


@contextmanager
def loaded(conversations: Sequence[Conversation], options: Namespace) -> Iterator[Memory]:
    """A store that holds the conversations, closed and opened again."""
    with TemporaryDirectory() as folder:
        target = options.store or Path(folder, "memory.db")
        with Memory(target, embedder=options.embedder, timezone="UTC") as memory:
            done = {(scope.project, scope.user) for scope in memory.scopes()}
            for conversation in conversations:
                if (conversation.dataset, conversation.name) not in done:
                    store(user_for(memory, conversation), conversation.entries)
        with Memory(target, embedder=options.embedder, timezone="UTC") as memory:
            yield memory


def found(question: Question, hits: Sequence[Hit]) -> float:
    covered = {turn for hit in hits for turn in hit.metadata["covers"]}
    return len(question.evidence & covered) / len(question.evidence)


def threads_found(conversation: Conversation, question: Question, hits: Sequence[Hit]) -> float:
    wanted = {entry.thread for entry in conversation.entries if entry.covers & question.evidence}
    first_five = list(dict.fromkeys(hit.thread for hit in hits))[:5]
    return len(wanted.intersection(first_five)) / len(wanted)


def measure(memory: Memory, conversations: Iterable[Conversation]) -> Scores:
    results: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    times = defaultdict(list)
    for conversation in conversations:
        user, dataset = user_for(memory, conversation), conversation.dataset
        for question in conversation.questions:
            start = perf_counter()
            hits = user.recall(question.text, kinds=KINDS)
            times[dataset].append(perf_counter() - start)
            scores = {f"{dataset} R@10": found(question, hits)}
            if dataset in (FACTS, BEAM, EVERYDAY):
                scores[f"{dataset} R@1"] = found(question, hits[:1])
            else:
                more = user.recall(question.text, kinds=KINDS, k=100)
                scores[f"{dataset} R@60"] = found(question, more[:60])
                if dataset == MESSAGES:
                    scores[f"{THREADS} R@5"] = threads_found(conversation, question, more)
            for name, score in scores.items():
                for group in groups(conversation, question):
                    results[name][group].append(score)
    table = {name: {g: mean(each) for g, each in by.items()} for name, by in results.items()}
    for dataset, each in times.items():
        table[f"{dataset} R@10"] |= {"questions": len(each), "ms": 1000 * median(each)}
    return table


def groups(conversation: Conversation, question: Question) -> tuple[str, ...]:
    if conversation.dataset == EVERYDAY:
        return ("all",)
    return "all", "tuning" if conversation.tuning else "untuned", question.category


def show(scores: Scores) -> None:
    for name, by_group in scores.items():
        first = [group for group in ("all", "tuning", "untuned") if group in by_group]
        ordered = dict.fromkeys([*first, *sorted(by_group)])
        print(f"{name}:", ", ".join(f"{group} {round(by_group[group], 3)}" for group in ordered))


def parser(description: str | None) -> ArgumentParser:
    arguments = datasets.parser(description)
    arguments.add_argument("--store", help="keep the loaded store at this path or URL, for reuse")
    arguments.add_argument("--embedder", help="as for Memory(embedder=...)")
    return arguments


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--only", nargs="+", default=[""], help="such as LoCoMo or BEAM")
    arguments.add_argument("--json", type=Path, help="also write the figures here")
    options = arguments.parse_args()
    chosen = [
        c for c in conversations_in(options.data) if c.dataset.startswith(tuple(options.only))
    ]
    with loaded(chosen, options) as memory:
        scores = measure(memory, chosen)
    show(scores)
    if options.json:
        options.json.write_text(json.dumps(scores))


if __name__ == "__main__":
    main()
