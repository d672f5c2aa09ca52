"""Trains the reader's weights for an embedder, or for words alone."""

import argparse
import random

import numpy as np
import torch

from benchmarks.reader import data, foreign, heads, pairs, sentences
from benchmarks.reader.data import Examples
from benchmarks.reader.heads import Encodings
from wellkept.models import onnx
from wellkept.models.choice import choose_embedder
from wellkept.text.reader import Reader, Text, weights_file
from wellkept.text.reader.labels import GROUPS


def check(reader: Reader, examples: Examples, encodings: Encodings) -> None:
    """Print how often the reader is right on examples that it was not trained on."""

    def text(words: str) -> Text | None:
        return Text(words, *encodings[words]) if words else None

    def show(name: str, found_and_wanted: list[tuple[bool, bool]]) -> None:
        found, wanted = np.array(found_and_wanted).T
        right = (found & wanted).sum()
        print(f"{name:16}precision {right / found.sum():.2f}, recall {right / wanted.sum():.2f}")

    labelled = [each for each in examples.sentences if each.weight == 1]
    read = [(reader.read(text(each.text), text(each.before)), each.labels) for each in labelled]
    for group in GROUPS:
        right = [r.best(group) == labels[group] for r, labels in read if group in labels]
        print(f"{group:16}accuracy {np.mean(right):.2f}")
    right = [labels[r.topics[0]] for r, labels in read if labels.get("kept")]
    print(f"{'topic':16}accuracy {np.mean(right):.2f}")
    for flag in ("kept", "leans", "follows"):
        show(flag, [(r.chance(flag) > 0.5, labels[flag]) for r, labels in read if flag in labels])
    relations = reader.compare([(text(each.older), text(each.newer)) for each in examples.pairs])
    judged = list(zip(relations, examples.pairs, strict=True))
    for least in (0.3, 0.7, 0.85):
        outcomes = [(r.outdates > least, p.relation in ("replaces", "ends")) for r, p in judged]
        show(f"outdates > {least}", outcomes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--embedder", help="another than the default; it learns all languages")
    parser.add_argument("--words", action="store_true", help="train the reader of words alone")
    parser.add_argument("--foreign", action="store_true", help="the same, for other languages")
    parser.add_argument("--check", action="store_true", help="hold a tenth out, and measure on it")
    parser.add_argument("--pairs", action="store_true", help="keep the head for sentences as it is")
    options = parser.parse_args()
    random.seed(0)
    torch.manual_seed(0)
    torch.set_num_threads(1)  # the batches are too small to gain from more
    torch.set_flush_denormal(True)
    if options.foreign:
        return foreign.train()

    embedder = choose_embedder(options.embedder or "english")
    file = weights_file(None if options.words else embedder.name)
    is_english = embedder.name == onnx.REPOSITORY
    examples, rest = data.read(languages=not is_english)
    if not options.check:
        examples += rest
    copies = [*data.roughened(examples.sentences), *data.framed(examples.sentences)]
    examples.sentences += copies if is_english else data.with_less_english(copies, 3)
    encodings = data.embedded(embedder, [*examples.texts(), *rest.texts()])
    width = 0 if options.words else len(next(iter(encodings.values()))[0])
    if options.pairs:
        weights = dict(np.load(file))
    else:
        weights = sentences.train(examples.sentences, encodings, width)
    weights |= pairs.train(examples, encodings, weights, width)
    weights |= pairs.bridge(examples.needs, encodings) if width else {}
    heads.save(file, weights)
    if options.check:
        check(Reader(weights), rest, encodings)


if __name__ == "__main__":
    main()
