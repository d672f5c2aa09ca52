"""How much of each question's evidence reaches the prompt, in the documented loop with no model.

Also the noise: the size of the block for requests that need no memory.
"""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from statistics import mean

from benchmarks import accuracy, datasets
from benchmarks.datasets import BEAM, FACTS, Conversation, Question
from wellkept import User

BUDGET = 1000
TOO_LARGE = 1100
NAMES = {datasets.MESSAGES: "LoCoMo"}

Blocks = Callable[[Conversation, str], str]
"""Gives the block for a request that is put to a conversation's memory."""


def conversations(data: Path) -> list[Conversation]:
    every = [*datasets.locomo(data), *datasets.beam(data), *datasets.prefeval(data)]
    return [each for each in (*every, *datasets.cues(data)) if each.dataset != FACTS]


def block_for(user: User, request: str) -> str:
    thread = user.thread("asking")
    thread.add("user", request)
    [sent] = thread.window(budget=8000, recall=BUDGET).openai()
    thread.delete()
    return sent["content"].removesuffix(request).strip()


def letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.lower())


def is_quoted(turn: str, block: str) -> bool:
    """Whether half or more of a turn is there, in whole sentences. `block` is only letters."""
    sentences = [letters(each) for each in re.split(r"(?<=[.!?])\s+|\n", turn)]
    return 2 * sum(len(each) for each in sentences if each in block) >= len(letters(turn))


def evidence(conversation: Conversation, question: Question, block: str) -> float:
    shown = letters(block)
    if question.sentence:
        return float(letters(question.sentence) in shown)
    turns = (entry.text for entry in conversation.entries if entry.covers & question.evidence)
    return mean(is_quoted(turn, shown) for turn in turns)


@cache
def gpt2():
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    return Tokenizer.from_file(hf_hub_download("openai-community/gpt2", "tokenizer.json"))


def tokens(text: str) -> int:
    return len(gpt2().encode(text).ids)


def measure(
    chosen: Iterable[Conversation], unrelated: list[str], blocks: Blocks, every: int = 1
) -> accuracy.Scores:
    results: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for number, conversation in enumerate(chosen):
        name = NAMES.get(conversation.dataset, conversation.dataset)
        groups = ("all", "tuning" if conversation.tuning else "untuned")
        for question in conversation.questions[:: every if name == "LoCoMo" else 1]:
            size = tokens(block := blocks(conversation, question.text))
            for group in groups:
                results[f"{name} evidence"][group].append(evidence(conversation, question, block))
            results[f"{name} evidence"]["tokens"].append(size)
            results["Blocks too large"]["all"].append(size > TOO_LARGE)
        for request in unrelated[number % every :: every] if name != BEAM else ():
            size = tokens(blocks(conversation, request))
            for group in (*groups, name):
                results["Noise"][group].append(size)
    return {name: {g: mean(each) for g, each in by.items()} for name, by in results.items()}


def main() -> None:
    arguments = accuracy.parser(__doc__)
    datasets.add_halves(arguments)
    arguments.add_argument("--every", type=int, default=1, help="sample the two long lists")
    arguments.add_argument("--json", type=Path, help="also write the figures here")
    options = arguments.parse_args()
    chosen = [c for c in conversations(options.data) if c.tuning in options.halves]
    with accuracy.loaded(chosen, options) as memory:

        def blocks(conversation: Conversation, request: str) -> str:
            return block_for(accuracy.user_for(memory, conversation), request)

        scores = measure(chosen, datasets.unrelated(options.data), blocks, options.every)
    accuracy.show(scores)
    if options.json:
        options.json.write_text(json.dumps(scores))


if __name__ == "__main__":
    main()
