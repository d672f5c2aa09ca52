"""How many LoCoMo messages would be refused as secrets, and how the check's time grows with size.

LoCoMo (Maharana et al., 2024) is everyday conversation, so every refusal counts as a false one.
"""

import argparse
import json
import sys
from pathlib import Path
from time import perf_counter

from wellkept import SecretRefused, limits, secrets

ALLOWED = 1 / 2_000
AWKWARD = ("a", "sk-", "eyJaaaaaaaa=", "://a:", "xoxb-1-", "password for ", "token=", "pw: ")


def messages(data: Path) -> list[str]:
    samples = json.loads((data / "locomo" / "locomo10.json").read_text(encoding="utf-8"))
    sessions = (part for sample in samples for part in sample["conversation"].values())
    return [turn["text"] for turns in sessions if isinstance(turns, list) for turn in turns]


def refused(text: str) -> bool:
    try:
        secrets.refuse({"text": text})
    except SecretRefused:
        return True
    return False


def seconds_to_redact(piece: str, size: int) -> float:
    text = (piece * (size // len(piece) + 1))[:size]
    start = perf_counter()
    secrets.redact(text)
    return perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds locomo/locomo10.json")
    parser.add_argument("--chars", type=int, default=limits.CONTENT_CHARS, help="the longest text")
    arguments = parser.parse_args()

    texts = messages(arguments.data)
    secrets.redact("x" * 40)  # loads the rule set, so that the timings leave that out
    start = perf_counter()
    wrong = [text for text in texts if refused(text)]
    each = (perf_counter() - start) / len(texts)
    print(f"Refused {len(wrong)} of {len(texts):,} messages, at {each * 1e6:.0f} µs each")
    for text in wrong:
        print(f"  {text}")

    print(f"\nRedacting {arguments.chars:,} characters. Linear time gives a ratio of about 10.")
    for name, piece in {"LoCoMo": "\n".join(texts), **{repr(p): p for p in AWKWARD}}.items():
        tenth, whole = (seconds_to_redact(piece, arguments.chars // n) for n in (10, 1))
        print(f"  {name:16} {whole:5.2f} s, {whole / tenth:4.1f} times a tenth of it")
    sys.exit(len(wrong) >= ALLOWED * len(texts))


if __name__ == "__main__":
    main()
