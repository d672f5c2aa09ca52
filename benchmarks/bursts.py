"""LoCoMo rewritten as people text: bursts of short messages, with slang and typing mistakes."""

import re
from dataclasses import replace
from random import Random

from benchmarks.datasets import Conversation, Question

BURSTS = "LoCoMo in bursts"
SPLIT, MISTYPED, SHORTENED = 0.75, 0.05, 0.5  # the chances, at each break and for each word

_BREAK = re.compile(r"(?<=[.!?])\s+|,\s+(?=(?:and|but|so)\b)|\s+-\s+")
_SLANG = {
    "you": "u", "your": "ur", "you're": "ur", "are": "r", "because": "cuz", "really": "rly",
    "thanks": "thx", "people": "ppl", "about": "abt", "though": "tho", "tomorrow": "tmrw",
    "definitely": "def", "favorite": "fav", "something": "smth", "yeah": "ya", "wow": "omg",
    "birthday": "bday", "probably": "prob", "pictures": "pics", "weekend": "wknd",
}  # fmt: skip
_FILLERS = ("lol", "haha", "yeah", "ok", "omg", "hmm", "oh nice", "ikr")


def in_bursts(conversation: Conversation) -> Conversation:
    """Of a turn that was evidence, the piece that shares most with the answer is evidence now."""
    chance, entries = Random(conversation.name), []
    pieces: dict[str, list[str]] = {}
    for entry in conversation.entries:
        [turn] = entry.covers
        pieces[turn] = _split(entry.text, chance)
        if chance.random() < 0.15:
            pieces[turn].insert(0, chance.choice(_FILLERS))
        entries += [
            replace(entry, text=_roughened(piece, chance), covers=frozenset([f"{turn}.{place}"]))
            for place, piece in enumerate(pieces[turn])
        ]
    questions = [
        replace(q, evidence=frozenset(f"{t}.{_telling(q, pieces[t])}" for t in q.evidence))
        for q in conversation.questions
    ]
    return replace(conversation, dataset=BURSTS, entries=entries, questions=questions)


def _split(text: str, chance: Random) -> list[str]:
    pieces, start = [], 0
    for gap in _BREAK.finditer(text):
        if chance.random() < SPLIT:
            pieces.append(text[start : gap.start()])
            start = gap.end()
    return [piece for piece in (*pieces, text[start:]) if piece.strip()]


def _roughened(text: str, chance: Random) -> str:
    def retyped(match: re.Match[str]) -> str:
        word = match[0]
        if word.lower() in _SLANG and chance.random() < SHORTENED:
            return _SLANG[word.lower()]
        if len(word) > 4 and chance.random() < MISTYPED:
            at = chance.randrange(1, len(word) - 1)
            one, next_one = word[at : at + 2]
            slip = chance.choice((next_one, next_one + one, one + one + next_one))
            return word[:at] + slip + word[at + 2 :]
        return word

    text = re.sub(r"[A-Za-z']+", retyped, text)
    if chance.random() < 0.5:
        text = text.lower().replace("'", "").rstrip(".!?") or text
    return text


def _telling(question: Question, pieces: list[str]) -> int:
    def stems(text: str) -> set[str]:
        return {word[:5] for word in re.findall(r"\w{4,}", text.lower())}

    answer, asked = stems(question.answer), stems(question.text)
    shared = [(2 * len(stems(p) & answer) + len(stems(p) & asked), len(p)) for p in pieces]
    return shared.index(max(shared))
