"""Reads the examples, roughens copies of them, and embeds them."""

import random
import re
import shelve
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from wellkept.models.embedders import Embedder, encode
from wellkept.text.reader.labels import FLAGS, GROUPS, RELATIONS, TOPICS

EXAMPLES = Path(__file__).with_name("examples")
LANGUAGES = EXAMPLES / "languages"
CACHE = Path(__file__).parents[2] / ".cache" / "reader"
HELD_OUT = 10  # one example in this many, when checking
OPENINGS = ("btw ", "oh and ", "also ", "By the way, ", "ok so ", "Anyway, ", "fyi ", "Actually, ")
CLOSINGS = (" btw", " lol", " tho", ", just so you know", " :)", " fyi")
PLAIN_ACTS = {"tell", "ask", "request", "rule", "note", "forget", "secret"}


@dataclass(frozen=True)
class Sentence:
    """`labels` holds the value of each group and flag that is known."""

    text: str
    labels: dict[str, str | bool]
    before: str = ""
    weight: float = 1
    language: str = "en"  # of its file. The English files hold a little of other languages too.


@dataclass(frozen=True)
class Pair:
    older: str
    newer: str
    relation: str


@dataclass
class Examples:
    sentences: list[Sentence]
    pairs: list[Pair]
    needs: list[tuple[str, str]]  # a request, and the statement that it needs

    def __add__(self, other: "Examples") -> "Examples":
        return Examples(*(mine + vars(other)[part] for part, mine in vars(self).items()))

    def texts(self) -> list[str]:
        groups = [(each.text, each.before) for each in self.sentences]
        groups += [(each.older, each.newer) for each in self.pairs] + self.needs
        return [text for group in groups for text in group if text]


def read(*, languages: bool) -> tuple[Examples, Examples]:
    """Return most of the examples, and the rest, which share no first sentence with them."""
    parts = Examples([], [], []), Examples([], [], [])

    def part(text: str) -> Examples:
        return parts[zlib.crc32(text.encode()) % HELD_OUT == 0]

    for folder in (EXAMPLES, *(sorted(LANGUAGES.iterdir()) if languages else ())):
        sentence = partial(Sentence, language="en" if folder == EXAMPLES else folder.name)
        for labels, first, second in lines("sentences", folder):
            before, text = (first[3:], second) if second else ("", first)
            part(text).sentences.append(sentence(text, _sentence_labels(labels), before))
        for [report], text, _ in lines("reports", folder):
            part(text).sentences.append(sentence(text, {"report": report}))
        for [relation], older, newer in lines("pairs", folder):
            assert relation in RELATIONS, relation
            part(older).pairs.append(Pair(older, newer, relation))
        for (kind, *labels), request, statement in lines("requests", folder):
            part(request).sentences.append(sentence(request, _request_labels(kind, labels)))
            if statement:
                part(request).needs.append((request, statement))
                if kind == "help":
                    part(request).sentences.append(sentence(statement, {"kept": True}, weight=0.4))
    return parts


def roughened(sentences: list[Sentence]) -> Iterator[Sentence]:
    """Yield each sentence as someone else might type it, after something else."""
    earlier = defaultdict(list)
    for each in sentences:
        earlier[each.language] += [each.before] * bool(each.before)
    for each in sentences:
        earlier[each.language] += [each.text] * ("act" in each.labels)
    for each in sentences:
        if "act" not in each.labels and each.labels.get("kind") in (None, "help", "remark"):
            continue  # there are enough of these
        # Seeded by the text, so that new examples leave the cached vectors of the others valid.
        text, chance = each.text, random.Random(each.text)
        if each.language != "en":  # they vary enough, and the openings and closings are English
            yield replace(each, before=_elsewhere(each, earlier, chance))
            continue
        if each.labels.get("act") in PLAIN_ACTS and chance.random() < 0.3:
            text = chance.choice(OPENINGS) + text[0].lower() + text[1:]
        elif each.labels.get("act") == "tell" and chance.random() < 0.15:
            text = text.rstrip(".!") + chance.choice(CLOSINGS)
        text = retyped(text, chance)
        yield replace(each, text=text, before=_elsewhere(each, earlier, chance))


def _elsewhere(sentence: Sentence, earlier: dict[str, list[str]], chance: random.Random) -> str:
    """Return something else to come before a sentence, unless it leans on what does."""
    if "act" not in sentence.labels or sentence.labels["leans"]:
        return sentence.before
    return chance.choice(earlier[sentence.language]) if chance.random() < 0.8 else ""


def framed(sentences: list[Sentence]) -> Iterator[Sentence]:
    """Yield some of the statements inside one of the frames of frames.txt."""
    frames = [(labels[0], frame) for labels, frame, _ in lines("frames")]
    told = [
        s for s in sentences if s.labels.get("act") == "tell" and not s.labels.get("leans", True)
    ]
    # From one file, so that new examples leave the cached vectors of the others valid.
    asides = [
        text for labels, text, more in lines("sentences-friends") if len(labels) == 1 and not more
    ]
    for each in told:
        chance = random.Random(f"frame {each.text}")
        act, frame = chance.choice(frames)
        is_plain = re.match(r"(?i)(i|im|ive|my|we|our)\b", each.text) and "?" not in each.text
        is_plain = is_plain and each.language == "en"
        if is_plain and len(each.text) < 110 and (each.labels["kept"] or act == "same"):
            aside = _as_clause(chance.choice(asides))
            text = frame.format(
                _as_clause(each.text), clause=aside, other=max(aside.split(), key=len)
            )
            same = each.labels | {"act": "note"} if act == "note" else each.labels
            yield Sentence(text, same if act in ("same", "note") else _sentence_labels([act]))


def with_less_english(sentences: list[Sentence], one_in: int) -> list[Sentence]:
    return [s for s in sentences if s.language != "en" or zlib.crc32(s.text.encode()) % one_in == 1]


def _as_clause(text: str) -> str:
    return (text if re.match(r"I\b", text) else text[0].lower() + text[1:]).rstrip(".!?")


def retyped(text: str, chance: random.Random) -> str:
    """Return tidy text as typed in haste, and hasty text as tidied."""
    if text[0].islower():
        text = re.sub(r"\b(im|ive|dont|cant|wont|shes|hes|thats)\b", _with_apostrophe, text)
        text = re.sub(r"\bi\b", "I", text[0].upper() + text[1:])
        return text + "." * text[-1].isalnum()
    text = re.sub(r"['’]|[.!?]$", "", text.lower()) or text
    if len(text) > 20 and chance.random() < 0.3:
        at = chance.randrange(len(text) - 1)
        text = text[:at] + text[at + 1] + text[at] + text[at + 2 :]
    return text


def embedded(embedder: Embedder, texts: Iterable[str]) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Return the vector and the token vectors of each text."""
    CACHE.mkdir(parents=True, exist_ok=True)
    wanted = list(dict.fromkeys(texts))
    with shelve.open(str(CACHE / embedder.name.replace("/", "-"))) as cache:
        new = [text for text in wanted if text not in cache]
        for text, each in zip(new, encode(embedder, new), strict=True):
            cache[text] = each.vector, each.tokens.astype(np.float16)
        return {text: cache[text] for text in wanted}


def _with_apostrophe(match: re.Match[str]) -> str:
    return "i've" if match[0] == "ive" else f"{match[0][:-1]}'{match[0][-1]}"


def lines(kind: str, folder: Path = EXAMPLES) -> Iterator[tuple[list[str], str, str]]:
    for file in sorted(folder.glob(f"{kind}*.txt")):
        for line in file.read_text(encoding="utf-8").splitlines():
            if line and not line.startswith("#"):
                labels, _, said = line.partition(" :: ")
                first, _, second = said.partition(" >> ")
                yield labels.split(), first, second


def _request_labels(kind: str, given: list[str]) -> dict[str, str | bool]:
    needs = {} if "leans" in given else {f"needs {topic}": topic in given for topic in TOPICS}
    nothing = {"kept": False} if kind in ("general", "agenda", "recap", "lookup") else {}
    return needs | {"kind": kind, "follows": "leans" in given} | nothing


def _sentence_labels(given: list[str]) -> dict[str, str | bool]:
    if given == ["nothing"]:
        return {"kept": False} | dict.fromkeys(TOPICS, False)
    groups = {name: group for name, group in GROUPS.items() if name not in ("kind", "report")}
    assert set(given) <= {*FLAGS, *(label for group in groups.values() for label in group)}, given
    if "kept" in given:
        named = {name: each for name, group in groups.items() for each in given if each in group}
        return named | {"kept": True, "leans": False}
    labels: dict[str, str | bool] = {
        name: next((label for label in given if label in group), group[0])
        for name, group in groups.items()
    }
    if labels["act"] in ("forget", "secret"):  # these are about something, and keep nothing
        return {
            "act": labels["act"],
            "reach": labels["reach"],
            "leans": "leans" in given,
            "kept": False,
        }
    del labels["reach"]
    labels |= {flag: flag in given for flag in (*TOPICS, "leans")}
    return labels | {"kept": any(topic in given for topic in TOPICS)}
