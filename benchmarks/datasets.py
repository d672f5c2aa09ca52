"""The benchmark conversations, read into one shape. docs/benchmarks.md says where to get them."""

import json
import re
from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

LOCOMO_TUNING = ("conv-26", "conv-30", "conv-41", "conv-42", "conv-43")
BEAM_CHATS, BEAM_TUNING = range(1, 11), range(1, 6)
PREFEVAL_TUNING = tuple(f"p{number}" for number in range(8))
CUES_TUNING = LOCOMO_TUNING[:3]
LOCOMO_CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}
BEAM_LEFT_OUT = ("abstention", "event_ordering", "summarization")

MESSAGES, FACTS, BEAM, EVERYDAY = "LoCoMo messages", "LoCoMo facts", "BEAM", "Everyday"
PREFEVAL, CUES = "PrefEval", "Cues"


@dataclass(frozen=True)
class Entry:
    """Something to store, and the turns of the conversation that it is evidence for."""

    kind: str
    text: str
    at: datetime
    covers: frozenset[str]
    thread: str | None = None
    role: str = "user"
    speaker: str | None = None


@dataclass(frozen=True)
class Question:
    text: str
    evidence: frozenset[str]
    category: str
    sentence: str | None = None  # the one sentence of the evidence that matters, if known
    answer: str = ""


@dataclass(frozen=True)
class Conversation:
    dataset: str
    name: str
    tuning: bool
    entries: list[Entry]
    questions: list[Question]


def parser(description: str | None) -> ArgumentParser:
    arguments = ArgumentParser(description=description)
    arguments.add_argument(
        "--data", type=_data_folder, required=True, help="holds locomo/locomo10.json, and beam/"
    )
    return arguments


def add_halves(arguments: ArgumentParser) -> None:
    """`halves` then holds the values of `tuning` that are wanted."""
    arguments.set_defaults(halves=(True, False))
    for name, tuning in ("tuning", True), ("untuned", False):
        only = {"dest": "halves", "action": "store_const", "const": (tuning,)}
        arguments.add_argument(f"--{name}", help=f"only the {name} halves", **only)


def load(data: Path) -> list[Conversation]:
    return [*locomo(data), *(beam(data) if (data / "beam").is_dir() else ()), everyday()]


def locomo(data: Path) -> Iterator[Conversation]:
    for sample in json.loads((data / "locomo/locomo10.json").read_bytes()):
        talk, messages, facts = sample["conversation"], [], []
        for session in (key for key in talk if re.fullmatch(r"session_\d+", key)):
            written = talk[f"{session}_date_time"]
            at = datetime.strptime(written, "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
            for turn in talk[session]:
                caption = f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
                text, covers = turn["text"] + caption, _turns(turn["dia_id"])
                messages.append(
                    Entry("message", text, at, covers, session, speaker=turn["speaker"])
                )
            for noted in sample["observation"].get(f"{session}_observation", {}).values():
                facts += [Entry("fact", text, at, _turns(cited)) for text, cited in noted]
        known = frozenset().union(*(message.covers for message in messages))
        questions = [
            Question(asked["question"], evidence, category, answer=str(asked["answer"]))
            for asked in sample["qa"]
            if (category := LOCOMO_CATEGORIES.get(asked["category"]))
            and (evidence := _turns(asked["evidence"]) & known)
        ]
        name = sample["sample_id"]
        yield Conversation(MESSAGES, name, name in LOCOMO_TUNING, messages, questions)
        yield Conversation(FACTS, name, name in LOCOMO_TUNING, facts, questions)


def beam(data: Path) -> Iterator[Conversation]:
    for number in BEAM_CHATS:
        folder, messages = data / "beam" / str(number), []
        for batch in json.loads((folder / "chat.json").read_bytes()):
            turns = [turn for exchange in batch["turns"] for turn in exchange]
            anchor = next(
                each["time_anchor"] for each in (batch, *turns) if each.get("time_anchor")
            )
            at = datetime.strptime(anchor, "%B-%d-%Y").replace(tzinfo=UTC)
            for turn in turns:
                text = re.sub(r"\s*->->\s*[\w/]+\s*,\s*[\w/]+\s*$", "", turn["content"])
                covers, thread = frozenset([str(turn["id"])]), str(batch["batch_number"])
                messages.append(Entry("message", text, at, covers, thread, turn["role"]))
        known = frozenset().union(*(message.covers for message in messages))
        probes = json.loads((folder / "probing_questions/probing_questions.json").read_bytes())
        questions = [
            Question(asked["question"], evidence, category.replace("_", " "))
            for category, group in probes.items()
            for asked in group
            if category not in BEAM_LEFT_OUT
            and (evidence := known.intersection(_leaves(asked.get("source_chat_ids"))))
        ]
        yield Conversation(BEAM, str(number), number in BEAM_TUNING, messages, questions)


def prefeval(data: Path) -> Iterator[Conversation]:
    return _people(data / "prefeval/people.json", PREFEVAL, PREFEVAL_TUNING)


def cues(data: Path) -> Iterator[Conversation]:
    """Remarks that need an earlier one, with which they share few words."""
    return _people(data / "cues/people.json", CUES, CUES_TUNING)


def unrelated(data: Path) -> list[str]:
    """Requests that need no memory."""
    return json.loads((data / "prefeval/unrelated.json").read_bytes())


def everyday() -> Conversation:
    lines = Path(__file__).with_name("everyday.txt").read_text(encoding="utf-8").splitlines()
    entries, questions = [], []
    for number, line in enumerate(line for line in lines if not line.startswith("#")):
        kind, text, *asked = line.split(" | ")
        covers, at = frozenset([str(number)]), datetime(2026, 3, 1, tzinfo=UTC)
        if kind in ("fact", "log"):
            entries.append(Entry(kind, text, at + timedelta(number * 5 % 12), covers))
        else:
            entries.append(Entry("message", text, at, covers, "chat", kind))
        questions += [Question(question, covers, kind) for question in asked]
    return Conversation(EVERYDAY, "everyday", False, entries, questions)


def _people(file: Path, dataset: str, tuning: tuple[str, ...]) -> Iterator[Conversation]:
    for person in json.loads(file.read_bytes()) if file.is_file() else ():
        messages = []
        for turn in person["messages"]:
            at, covers = datetime.fromisoformat(turn["at"]), frozenset([turn["id"]])
            said_by = turn["role"], turn.get("speaker")
            messages.append(Entry("message", turn["text"], at, covers, turn["thread"], *said_by))
        questions = [
            Question(asked["question"], frozenset(asked["evidence"]), "all", asked.get("sentence"))
            for asked in person["questions"]
        ]
        yield Conversation(dataset, person["name"], person["name"] in tuning, messages, questions)


def _data_folder(name: str) -> Path:
    if not (Path(name) / "locomo/locomo10.json").is_file():
        raise SystemExit(f"{name} has no locomo/locomo10.json. See docs/benchmarks.md.")
    return Path(name).absolute()


def _turns(cited: object) -> frozenset[str]:
    found = re.findall(r"D(\d+):(\d+)", str(cited))
    return frozenset(f"D{int(session)}:{int(turn)}" for session, turn in found)


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _leaves(inner)
    else:
        yield str(value)
