"""Whether the prompt holds what is true now, after the documented loop with no model.

Memora and MemoryCode are public. The years in benchmarks/years/ are model-written and
model-labelled, with no sight of the reader or its examples.
"""

import json
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import chain, groupby
from pathlib import Path
from statistics import mean

from benchmarks import accuracy, datasets
from benchmarks.prompt import letters, tokens
from wellkept import Memory, User

YEARS = Path(__file__).with_name("years")
TUNING = {"Memora": 3, "MemoryCode": 5}  # the first so many people
QUOTED = ("- user: ", "- assistant: ")  # how a line of history begins

Turns = list[dict[str, str]]


@dataclass
class Request:
    """Each of `holds` lists wordings, of which the prompt needs one. `ended` pairs old with new."""

    turns: Turns = field(default_factory=list)
    holds: list[list[str]] = field(default_factory=list)
    ended: list[tuple[str, list[str]]] = field(default_factory=list)


@dataclass
class Person:
    dataset: str
    name: str
    tuning: bool
    events: list[tuple[datetime, Turns | Request]]


def public(data: Path, dataset: str) -> Iterator[Person]:
    file = data / dataset.lower() / "people.json"
    for number, person in enumerate(json.loads(file.read_bytes()) if file.is_file() else []):
        events: list[tuple[datetime, Turns | Request]] = []
        for _, group in groupby(person["messages"], key=lambda message: message["thread"]):
            turns = [{"role": m["role"], "content": m["text"], "at": m["at"]} for m in group]
            events.append((datetime.fromisoformat(turns[-1]["at"]), turns))
        for question in person["questions"]:
            request = Request(
                [{"role": "user", "content": question["question"]}],
                [wordings(sentence) for sentence in question["holds"]],
                [(wordings(e["said"])[-1], wordings(e["by"])) for e in question["ended"]],
            )
            events.append((datetime.fromisoformat(person["now"]), request))
        yield Person(dataset, person["name"], number < TUNING[dataset], events)


def wordings(sentence: str) -> list[str]:
    """A lead-in of a few words, up to the first comma, may be missing."""
    lead, _, rest = sentence.partition(", ")
    return [sentence, rest] if len(lead) < len(rest) and len(lead.split()) <= 7 else [sentence]


def years(folder: Path = YEARS) -> Iterator[Person]:
    for file in sorted(folder.glob("*/*.txt")):
        events: list[tuple[datetime, Turns | Request]] = []
        for line in file.read_text(encoding="utf-8").splitlines():
            mark, _, rest = line.partition(" ")
            if mark in ("@", "?"):
                event = [] if mark == "@" else Request()
                events.append((datetime.fromisoformat(rest).replace(tzinfo=UTC), event))
            elif mark in ("U:", "A:"):
                turn = {"role": "user" if mark == "U:" else "assistant", "content": rest}
                (event.turns if isinstance(event, Request) else event).append(turn)
            elif mark == "+":
                event.holds.append(rest.split(" | "))
            elif mark == "-":
                old, _, new = rest.partition(" -> ")
                event.ended.append((old, new.split(" | ")))
        yield Person("Years", file.stem, file.parent.name == "tuning", events)


def blocks_for(user: User, request: Request) -> str:
    """Return all the memories that the model is sent with a request's last turn."""
    thread = user.thread("asking")
    for turn in request.turns:
        thread.add(turn["role"], turn["content"])
        if turn["role"] == "user":
            thread.window(budget=8000, recall=1000)
    blocks = [message.recalled or "" for message in thread.messages()]
    thread.delete()
    return "\n".join(blocks)


def measure(people: list[Person], embedder: str | None, verbose: bool) -> accuracy.Scores:
    results: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    now = [datetime.now(UTC)]
    with (
        tempfile.TemporaryDirectory() as folder,
        Memory(
            Path(folder, "m.db"), embedder=embedder, timezone="UTC", clock=lambda: now[0]
        ) as memory,
    ):
        for person in people:
            user = memory.user(f"{person.dataset} {person.name}")
            for number, (now[0], event) in enumerate(person.events):
                if isinstance(event, Request):
                    block = blocks_for(user, event)
                    for name, values in judge(person, event, block, verbose).items():
                        for group in ("all", "tuning" if person.tuning else "untuned"):
                            results[f"{person.dataset} {name}"][group] += values
                else:
                    user.thread(str(number)).extend(event)
                    for change in user.thread(str(number)).promote().changes:
                        if verbose and person.tuning:
                            print(
                                change.action,
                                change.replaced or "",
                                change.fact.id,
                                *change.fact.tags,
                                "|",
                                change.fact.text,
                            )
    return {name: {g: mean(v) for g, v in by.items() if v} for name, by in results.items()}


def judge(person: Person, request: Request, block: str, verbose: bool) -> dict[str, list[float]]:
    shown = letters(block)

    def has(texts: list[str]) -> bool:
        return any(letters(text) in shown for text in texts)

    missing = [texts[0] for texts in request.holds if not has(texts)]
    misleading = [old for old, new in request.ended if has([old]) and not has(new)]
    if verbose and person.tuning and (missing or misleading):
        print(
            f"? {request.turns[-1]['content']}",
            f"lacks {missing}",
            f"shows {misleading}",
            sep="\n  ",
        )
    if person.dataset == "Years":
        needed = [*chain(*request.holds), *chain(*(new for _, new in request.ended))]
        quoted = [letters(line) for line in block.splitlines() if line.startswith(QUOTED)]
        blocks = sum(turn["role"] == "user" for turn in request.turns)
        return {
            "complete": [not missing],
            "misleading": [bool(misleading)],
            "tokens a block": [tokens(block) / blocks],
            "quotations a block": [len(quoted) / blocks],
            "quotations of use": [any(letters(text) in line for text in needed) for line in quoted],
        }
    return {
        "holds": [1 - len(missing) / len(request.holds)] if request.holds else [],
        "misleads": [old in misleading for old, _ in request.ended],
    }


def main() -> None:
    parser = datasets.parser(__doc__)
    parser.add_argument("--only", nargs="+", default=["Years", *TUNING], help="these data sets")
    datasets.add_halves(parser)
    parser.add_argument("--embedder", help="another than the default")
    parser.add_argument("--verbose", action="store_true", help="print the tuning halves' misses")
    parser.add_argument("--json", type=Path, help="also write the figures here")
    options = parser.parse_args()
    people = [*years(), *(person for name in TUNING for person in public(options.data, name))]
    chosen = [p for p in people if p.dataset in options.only and p.tuning in options.halves]
    scores = measure(chosen, options.embedder, options.verbose)
    accuracy.show(scores)
    if options.json:
        options.json.write_text(json.dumps(scores))


if __name__ == "__main__":
    main()
