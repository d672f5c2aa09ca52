"""Both errors of `forget`: text that it changes and should not, and restatements that it misses."""

import sys
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import datasets
from benchmarks.datasets import Conversation
from wellkept import Fact, Forgotten, Memory, Thread, User
from wellkept.text.sentences import split

CASES = Path(__file__).with_name("erasure_cases.txt")
PLACES = {
    "told": "the message that told it",
    "echo": "the reply to that",
    "reply": "a reply that was shown it",
    "other": "other threads",
}


def store_by_tool(thread: Thread, fact: Fact) -> None:
    """The call and the receipt by which a fact is linked to the user's last message."""
    call = {"type": "tool_use", "id": "c", "name": "remember", "input": {"text": fact.text}}
    receipt = {"type": "tool_result", "tool_use_id": "c", "content": f"Remembered #{fact.id}."}
    thread.add("assistant", [call])
    thread.add("user", [receipt])


def texts_left(report: Forgotten) -> dict[int, str]:
    """By id, what stays of each item that loses text."""
    return {edit.id: edit.after or "" for edit in report.edits if edit.before != edit.after}


def locomo(user: User, talk: Conversation, noted: Conversation, every: int) -> Counter[str]:
    """Take every nth observation. Half are linked to the turns that they cite, and half are not."""
    sample = [entry for entry in noted.entries if entry.covers][::every]
    facts = user.remember_many({"text": entry.text} for entry in sample)
    cited: dict[int, set[int]] = {fact.id: set() for fact in facts}
    said = {}
    for entry in talk.entries:
        thread = user.thread(str(entry.thread))
        message = thread.add("user", entry.text, speaker=entry.speaker)
        said[message.id] = message.text
        for place, (fact, observation) in enumerate(zip(facts, sample, strict=True)):
            if observation.covers & entry.covers:
                cited[fact.id].add(message.id)
                if place % 2:
                    store_by_tool(thread, fact)

    counts: Counter[str] = Counter()
    for place, fact in enumerate(facts):
        report, kind = user.forget(fact.id, dry_run=True), "linked" if place % 2 else "unlinked"
        left, own = texts_left(report), cited[fact.id]
        changed = left.keys() & {*said, *cited}
        offered = {hit.id for hit in report.resembling}
        counts["facts"] += 1
        counts["listed"] += len(offered)
        counts["outside"] += len(changed - (own if kind == "linked" else set()))
        counts[kind] += len(own)
        counts[f"{kind} erased"] += len(own & changed)
        counts[f"{kind} offered"] += len(own & offered - changed)
        for id in own & changed:
            counts["sentences"] += len(split(said[id]))
            counts["sentences kept"] += len(split(left[id]))
    return counts


def cases() -> Iterator[list[tuple[str, list[str]]]]:
    lines = [line for line in CASES.read_text("utf-8").splitlines() if not line.startswith("#")]
    for is_case, paragraph in groupby(lines, key=bool):
        if is_case:
            fields = (line.split(": ", 1) for line in paragraph)
            yield [(place, text.split(" | ")) for place, text in fields]


def labelled(user: User, case: list[tuple[str, list[str]]], verbose: bool) -> Counter[str]:
    (_, [text]), *rest = case
    fact, stored = user.remember(text), []
    for n, (place, sentences) in enumerate(rest):
        thread = user.thread({"echo": "told", "reply": "asked", "other": f"{n}"}.get(place, place))
        role = "assistant" if place in ("echo", "reply") else "user"
        message = thread.add(role, " ".join(each.removeprefix("+") for each in sentences))
        stored += [(place, message.id, each) for each in sentences]
        if place == "told":
            store_by_tool(thread, fact)
        if place == "asked":
            thread.window(recall=500)

    report = user.forget(fact.id)
    left, offered = texts_left(report), {hit.id for hit in report.resembling}
    counts: Counter[str] = Counter()
    for place, id, marked in stored:
        tells, sentence = marked.startswith("+"), marked.removeprefix("+")
        erased = id in left and sentence not in left[id]
        if tells:
            outcome = "erased" if erased else "offered" if id in offered else "missed"
            counts.update([place, f"{place} {outcome}"])
        else:
            where = "outside" if place == "other" else "inside"
            outcome = "wrongly erased" if erased else "kept"
            counts.update([where, f"{where} {outcome}"])
        if verbose and outcome not in ("erased", "kept"):
            print(f"{outcome:15}{place:6}{text}  <-  {sentence}")
    return counts


def shares(counts: Counter[str], name: str) -> str:
    erased, offered = (counts[f"{name} {way}"] / counts[name] for way in ("erased", "offered"))
    return f"{counts[name]:5,} {erased:7.1%} {offered:8.1%} {erased + offered:7.1%}"


def main() -> None:
    parser = datasets.parser(__doc__)
    parser.add_argument("--every", type=int, default=5, help="take every nth observation")
    parser.add_argument("--conversations", type=int, default=10, help="how many of LoCoMo's")
    parser.add_argument("--verbose", action="store_true", help="print each labelled error")
    options = parser.parse_args()
    both = list(datasets.locomo(options.data))[: 2 * options.conversations]
    talks, own = Counter[str](), Counter[str]()
    with TemporaryDirectory() as folder, Memory(Path(folder) / "memory.db") as memory:
        for n, case in enumerate(cases()):
            own += labelled(memory.user(f"case {n}"), case, options.verbose)
        for talk, noted in zip(both[::2], both[1::2], strict=True):
            talks += locomo(memory.user(talk.name), talk, noted, options.every)

    print(f"{'Restatements':46}count  erased  offered  either")
    for place, name in PLACES.items():
        print(f"{'Model-labelled, in ' + name:46}{shares(own, place)}")
    for kind in ("linked", "unlinked") if talks else ():
        print(f"{f'LoCoMo, cited turns, {kind}':46}{shares(talks, kind)}")
    print("Unrelated sentences erased, model-labelled:")
    for where in ("inside", "outside"):
        print(f"  {where} the linked turns: {own[f'{where} wrongly erased']} of {own[where]}")
    if talks:
        print(f"LoCoMo, {talks['facts']} observations:")
        print(f"  texts changed outside the linked turns: {talks['outside']}")
        kept = talks["sentences kept"] / talks["sentences"]
        print(f"  sentences kept in edited turns: {kept:.1%}")
        print(f"  items listed for each: {talks['listed'] / talks['facts']:.1f}")
    sys.exit(bool(talks["outside"] or own["outside wrongly erased"]))


if __name__ == "__main__":
    main()
