"""How well promotion chooses facts.

    python -m benchmarks.promotion --data DIR      with no model
    python -m benchmarks.promotion anthropic:ID    with one, which needs that provider's key

The conversations and their labels are model-labelled. The cases for a language model, in
promotion_cases.toml, are few: use them to compare models and prompts.
"""

import argparse
import json
import re
import tempfile
import time
import tomllib
from collections import Counter
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from benchmarks import datasets
from wellkept import Memory, ModelError, Usage, User

CASES = Path(__file__).with_name("promotion_cases.toml")
TURNS = 1_000  # of each data set's untuned half
MOST_PROMOTED = 0.02  # of the unrelated requests
MOST_COST = 1.7  # of reading a turn, over storing it
LABELLED_TOPICS = "name pronouns language health diet style rules conventions notes"
_USERS = count()


def labelled(name: str) -> Iterator[tuple[list[str], list[str]]]:
    """The turns of each conversation in a file, and the patterns that its facts must match."""
    for line in Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("# "):
            said, _, wanted = line.replace("\\n", "\n").partition(" => ")
            yield said.split(" || "), wanted.split("; ") if wanted else []


def facts_after(memory: Memory, turns: list[str]) -> list[str]:
    user = memory.user(f"u{next(_USERS)}")
    for turn in turns:
        user.thread("t").add("user", turn)
        user.thread("t").promote(topics=LABELLED_TOPICS)
    return [fact.text for fact in user.facts()]


def as_labelled(facts: list[str], wanted: list[str]) -> bool:
    return bool(facts) == any(each[0] != "!" for each in wanted) and all(
        any(re.search(each.lstrip("!"), fact) for fact in facts) != (each[0] == "!")
        for each in wanted
    )


def on_labelled(memory: Memory, name: str, verbose: bool) -> dict[str, float]:
    """Precision and recall on single messages, and how many longer conversations end right."""
    seen: Counter[str] = Counter()
    for turns, wanted in labelled(name):
        facts = facts_after(memory, turns)
        right = as_labelled(facts, wanted)
        if len(turns) > 1:
            seen.update(conversations=1, ended_right=right)
        else:
            seen.update(messages=1, wanted=bool(wanted), made=bool(facts))
            seen.update(found=right and bool(wanted))
        if verbose and not right:
            print(f"  {turns} gave {facts}")
    print(f"  {dict(seen)}")
    return {
        "precision": seen["found"] / seen["made"],
        "recall": seen["found"] / seen["wanted"],
        "conversations": seen["ended_right"] / seen["conversations"],
    }


def on_chat(memory: Memory, turns: list[str], verbose: bool) -> dict[str, float]:
    """The share of turns that become a fact, and promotion's CPU time over that of storing them."""
    made, storing, promoting = 0, 0.0, 0.0
    for turn in turns:
        thread = memory.user(f"u{next(_USERS)}").thread("t")
        start = time.process_time()
        thread.add("user", turn)
        stored = time.process_time()
        facts = thread.promote().facts
        storing, promoting = storing + stored - start, promoting + time.process_time() - stored
        made += bool(facts)
        if verbose and facts:
            print(f"  {[fact.text for fact in facts]}")
    return {"promoted": made / len(turns), "turns": len(turns), "cost": promoting / storing}


def without_model(memory: Memory, data: Path | None, verbose: bool) -> dict[str, dict[str, float]]:
    figures = {
        name: on_labelled(memory, f"promotion_{name}.txt", verbose)
        for name in ("tuning", "held_out")
    }
    if data is None:
        return figures
    if (unrelated := data / "prefeval/unrelated.json").is_file():
        figures["unrelated"] = on_chat(memory, json.loads(unrelated.read_bytes()), verbose)
    untuned = [each for each in datasets.load(data) if not each.tuning]
    for name in (datasets.MESSAGES, datasets.BEAM):
        entries = (entry for each in untuned if each.dataset == name for entry in each.entries)
        if turns := [entry.text for entry in entries if entry.role == "user"]:
            figures[name] = on_chat(memory, turns[:: -(-len(turns) // TURNS)], verbose)
    return figures


def judge(user: User, case: dict[str, Any]) -> tuple[list[str], Usage]:
    """What went wrong in one case, and what it cost."""
    saved = [user.remember(text, at="2024-01-01") for text in case.get("saved", ())]
    thread = user.thread("case")
    for line in case["turns"]:
        role, _, text = line.partition(": ")
        thread.add(role, text, at="2024-03-01T12:00")
    try:
        promotion = thread.promote()
    except ModelError as error:
        return [str(error)], Usage()

    new = "\n".join(fact.text for fact in promotion.facts)
    faults = [f"missed {p!r}" for p in case.get("keeps", ()) if not re.search(p, new, re.I)]
    faults += [f"kept {p!r}" for p in case.get("omits", ()) if re.search(p, new, re.I)]
    if new and not case.get("keeps") and not case.get("ends"):
        faults.append(f"kept {new!r}")
    current = {fact.id for fact in user.facts()}
    ended = [fact.text for fact in saved if fact.id not in current]
    if ended != case.get("ends", []):
        faults.append(f"ended {ended}")
    return faults, promotion.usage


def with_model(memory: Memory, most: int | None) -> None:
    cases = list(tomllib.loads(CASES.read_text(encoding="utf-8")).items())[:most]
    passed, total = 0, Usage()
    for name, case in cases:
        faults, usage = judge(memory.user(name), case)
        passed, total = passed + (not faults), total + usage
        print(f"{name}: {'; '.join(faults) or 'ok'}")
    print(
        f"{passed} of {len(cases)}; {total.input_tokens:,} tokens in, {total.output_tokens:,} out"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", help="anthropic:ID or openai:ID")
    parser.add_argument("--cases", type=int, help="with a model, run only the first this many")
    parser.add_argument("--data", type=Path, help="holds locomo/, beam/ and prefeval/")
    parser.add_argument("--embedder", help="another than the default")
    parser.add_argument("--json", type=Path, help="write the figures here")
    parser.add_argument("--verbose", action="store_true", help="print each miss and each fact")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        Memory(
            Path(folder, "memory.db"),
            model=options.model,
            embedder=options.embedder,
            timezone="UTC",
        ) as memory,
    ):
        if options.model:
            return with_model(memory, options.cases)
        figures = without_model(memory, options.data, options.verbose)
    for name, values in figures.items():
        print(f"{name:16}", "   ".join(f"{key} {round(value, 3)}" for key, value in values.items()))
    if options.json:
        options.json.write_text(json.dumps(figures))
    if figures.get("unrelated", {}).get("promoted", 0) > MOST_PROMOTED:
        raise SystemExit(f"MISSED: over {MOST_PROMOTED:.0%} of the unrelated requests made a fact.")
    if any(each.get("cost", 0) > MOST_COST for each in figures.values()):
        raise SystemExit(f"MISSED: reading turns costs over {MOST_COST} times storing them.")


if __name__ == "__main__":
    main()
