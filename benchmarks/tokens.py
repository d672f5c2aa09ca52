"""Holds `count_tokens` against real tokenizers, on blocks of 1,000 estimated tokens."""

import statistics
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from benchmarks import datasets
from wellkept import count_tokens

JUDGE, NEWER = "openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"
BLOCK = 1000


def blocks(lines: Iterable[str]) -> Iterator[str]:
    block, tokens = "", 0
    for line in lines:
        block, tokens = block + line, tokens + count_tokens(line)
        if tokens >= BLOCK:
            yield block
            block, tokens = "", 0


def samples(data: Path) -> dict[str, list[str]]:
    found = defaultdict(list)
    for talk in datasets.load(data):
        if not talk.tuning and talk.dataset != datasets.EVERYDAY:
            text = "".join(f"- {each.speaker or each.role}: {each.text}\n" for each in talk.entries)
            found[talk.dataset] += blocks(text.splitlines(keepends=True))
    for path in sorted((Path(__file__).parent.parent / "src").rglob("*.py")):
        found["Python"] += blocks(path.read_text(encoding="utf-8").splitlines(keepends=True))
    return found


def main() -> None:
    texts = samples(datasets.parser(__doc__).parse_args().data)
    met = True
    for name in JUDGE, NEWER:
        real = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
        print(f"Estimate / {name:38}blocks  least   mean   most  10% under")
        for label, group in texts.items():
            ratios = [count_tokens(text) / len(real.encode(text).ids) for text in group]
            mean, under = statistics.mean(ratios), statistics.mean(r < 1 / 1.1 for r in ratios)
            figures = "".join(f"{each:7.2f}" for each in (min(ratios), mean, max(ratios)))
            print(f"  {label:47}{len(ratios):6}{figures}{under:11.1%}")
            met &= name != JUDGE or (1 <= mean <= 1.2 and under <= 0.01)
    sys.exit(0 if met else 1)


if __name__ == "__main__":
    main()
