"""How well a language model promotes facts: python benchmarks/promotion.py anthropic:ID

It calls the model once for each case in promotion_cases.toml, so it needs that provider's key. The
cases and their labels are model-labelled. They are few: use them to compare models and prompts.
"""

import argparse
import re
import tempfile
import tomllib
from pathlib import Path
from typing import Any

from wellkept import Memory, ModelError, User
from wellkept.records import Usage

CASES = Path(__file__).with_name("promotion_cases.toml")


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="anthropic:ID or openai:ID")
    parser.add_argument("--cases", type=int, help="run only the first this many")
    options = parser.parse_args()
    cases = list(tomllib.loads(CASES.read_text(encoding="utf-8")).items())[: options.cases]

    passed, total = 0, Usage()
    with (
        tempfile.TemporaryDirectory() as folder,
        Memory(Path(folder, "memory.db"), model=options.model, timezone="UTC") as memory,
    ):
        for name, case in cases:
            faults, usage = judge(memory.user(name), case)
            passed, total = passed + (not faults), total + usage
            print(f"{name}: {'; '.join(faults) or 'ok'}")
    print(
        f"{passed} of {len(cases)}; {total.input_tokens:,} tokens in, {total.output_tokens:,} out"
    )


if __name__ == "__main__":
    main()
