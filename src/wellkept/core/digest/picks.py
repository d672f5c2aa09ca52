"""Says which part of a digest each sentence would go in, and what it is worth there.

Sentences are read by their words alone, so a digest needs no embedder. The numbers were chosen on
the tuning half of `benchmarks/work.py`.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from wellkept import limits, secrets
from wellkept.core.digest.turns import DigestTurn
from wellkept.formats.chats.commands import without_code_blocks
from wellkept.formats.chats.work import WORK
from wellkept.records import Message
from wellkept.search.small_talk import is_small_talk
from wellkept.text import lists, sentences
from wellkept.text.reader import Reading, Text, reader_for

# How much is read
FIRST_TURNS, LAST_TURNS = 4, 24
ANSWERS, FINDINGS = 5, 16  # the last so many
PROMPT_ENDS, ANSWER_ENDS = 3, 12  # sentences at each end
SENTENCE_CHARS = 300
REAL_ANSWER_CHARS = 160  # a longer answer is more than "you're welcome", whatever the prompt
POSSIBLE, LIKELY, PROBABLE, SURE = 0.2, 0.5, 0.6, 0.8  # probabilities

# What a sentence is worth
GOAL, OPEN, DECISION, FIX, FINDING, DONE, FILE, SUBJECT, DETAIL = 10, 9, 8, 7, 6, 6, 5, 5, 2
FADING = 0.8  # with each later turn, or each earlier sentence of its kind

_HEADING = re.compile(r"#+ .*|\*\*[^*]+\*\*|(?![-*•] |\d).*:[*_]*")
_WORD = re.compile(r"[^\s`]+")


@dataclass(eq=False)
class ReadMessage:
    """A message as sentences, with no credentials and no blocks of code."""

    message: Message

    @cached_property
    def sentences(self) -> list[str]:
        text = secrets.redact(self.message.text)
        if self.message.metadata.get(WORK) in ("command", "files"):
            return text.splitlines()
        found = sentences.split(without_code_blocks(text))
        return [limits.cut(each, SENTENCE_CHARS) for each in found]

    def read(self, ends: int) -> Iterator[tuple[int, Reading]]:
        """Yield the place and the reading of so many sentences at each end."""
        for at, sentence in enumerate(self.sentences):
            if at < ends or at >= len(self.sentences) - ends:
                yield at, reader_for(None).read(Text(sentence))


@dataclass(frozen=True)
class Pick:
    """Sentences that are quoted together. `lead` is the line that their list stands under."""

    part: str
    said: ReadMessage
    at: Sequence[int]
    worth: float
    lead: int | None = None

    @property
    def text(self) -> str:
        return " ".join(self.said.sentences[at] for at in self.at)


def ranked(turns: Sequence[DigestTurn], is_work: bool) -> list[Pick]:
    """Return all that could be quoted, the worthiest first and nothing twice."""
    read = [*turns[:FIRST_TURNS], *turns[FIRST_TURNS:][-LAST_TURNS:]]
    told = [(turn, list(_of_prompt(turn.prompt)) if turn.prompt else []) for turn in read]
    real = [(turn, found) for turn, found in told if found or _is_answered_at_length(turn)]
    picks = list(_weighed_prompts([found for _, found in real if found]))
    newest_first = [turn for turn, _ in reversed(real)]
    picks += _of_work(newest_first) if is_work else _of_chat(newest_first)
    best: dict[str, Pick] = {}
    for pick in sorted(picks, key=lambda pick: -pick.worth):
        if pick.at:
            best.setdefault(pick.text, pick)
    return list(best.values())


def _is_answered_at_length(turn: DigestTurn) -> bool:
    if turn.has_work:
        return True
    is_long = sum(len(reply.text) for reply in turn.replies) > REAL_ANSWER_CHARS
    return is_long and not (turn.prompt and _asks_for_recap(turn.prompt))


def _asks_for_recap(prompt: Message) -> bool:
    return any(reading.chance("recap") >= LIKELY for _, reading in ReadMessage(prompt).read(1))


def _of_prompt(prompt: Message) -> Iterator[Pick]:
    said = ReadMessage(prompt)
    for at, reading in said.read(PROMPT_ENDS):
        is_aside = reading.chance("filler", "forget", "secret") >= LIKELY
        is_recap = reading.chance("recap") >= LIKELY and reading.chance("tell") < LIKELY
        if is_aside or is_recap or is_small_talk(said.sentences[at]):
            continue
        stands = reading.chance("tell", "rule", "note") >= LIKELY
        settled = max(reading.chances[topic] for topic in ("decisions", "conventions", "plans"))
        if stands and reading.chance("todo") >= max(LIKELY, settled) and not _is_over(reading):
            yield Pick("open", said, [at], DECISION)
        elif (settled >= LIKELY and reading.chance("ask") < LIKELY) or reading.best(
            "act"
        ) == "rule":
            yield Pick("decided", said, [at], DECISION)
        elif reading.chance("change", "end") >= LIKELY or reading.best("act") == "undo":
            yield Pick("about", said, [at], DECISION)
        else:
            yield Pick("about", said, [at], SUBJECT - 2 * reading.chance("leans"))


def _is_over(reading: Reading) -> bool:
    return max(reading.chance("end"), reading.chance("past")) >= LIKELY


def _weighed_prompts(prompts: Sequence[Sequence[Pick]]) -> Iterator[Pick]:
    """The first gives the subject. Of the rest the later win, as they may undo the earlier."""
    for n, picks in enumerate(prompts):
        for place, pick in enumerate(picks):
            later = len(prompts) - 1 - n
            if n == 0 and place < 2:
                part = "about" if place == 0 and pick.part == "open" else pick.part
                yield Pick(part, pick.said, pick.at, GOAL - place)
            else:
                fading = 0.98**later if pick.worth == DECISION else 0.95**later * FADING**place
                yield Pick(pick.part, pick.said, pick.at, pick.worth * fading)


def _of_chat(newest_first: Sequence[DigestTurn]) -> Iterator[Pick]:
    """Yield the start of each answer, and what the last ones leave to be done."""
    for later, turn in enumerate(newest_first[:ANSWERS]):
        picks = [pick for reply in turn.replies[-1:] for pick in _of_answer(ReadMessage(reply))]
        left = [pick for pick in picks if pick.part == "open" and pick.worth >= SURE * OPEN]
        for n, pick in enumerate(left if later < 2 else ()):
            yield Pick("open", pick.said, pick.at, SUBJECT * 0.95**n, pick.lead)
        telling = [p for p in picks if p not in left and not sentences.is_question(p.text)]
        for pick in sorted(telling[:3], key=lambda pick: -len(pick.text))[:1]:
            yield Pick("about", pick.said, pick.at, (SUBJECT - 1) * FADING**later)


def _of_work(newest_first: Sequence[DigestTurn]) -> Iterator[Pick]:
    answers = findings = files = later = 0
    for turn in newest_first:
        yield from _of_commands(turn, 0.95**later)
        for reply in reversed(turn.replies):
            said = ReadMessage(reply)
            match reply.metadata.get(WORK):
                case None if (answers := answers + 1) <= ANSWERS:
                    for pick in _of_answer(said):
                        yield Pick(pick.part, said, pick.at, pick.worth * FADING**later, pick.lead)
                case "finding" if (findings := findings + 1) <= FINDINGS:
                    read = list(said.read(2))
                    chance = max((reading.chance("finding") for _, reading in read), default=0)
                    worth = DETAIL + (FINDING - DETAIL) * chance * 0.95**findings
                    if any(reading.chance("finding", "next") >= 0.1 for _, reading in read):
                        yield Pick("findings", said, [at for at, _ in read], worth)
                case "files":
                    for at in range(len(said.sentences)):
                        yield Pick("files", said, [at], FILE * 0.93 ** (files := files + 1))
                case "question" | "answer":
                    first = range(len(said.sentences[:2]))
                    yield Pick("decided", said, first, (DECISION - 1) * 0.95**later)
        later += turn.has_work  # a question in passing makes no next step stale


def _of_answer(said: ReadMessage) -> Iterator[Pick]:
    """Yield an answer's sentences. What stands under a heading is judged together with it."""
    readings, counts = dict(said.read(ANSWER_ENDS)), Counter[str]()
    for lead, places in _sections(said, list(readings)):
        are_steps = lead is not None and _are_next_steps(said, lead, places)
        for at in places:
            reading = readings[at]
            if are_steps:
                part, worth = "open", float(OPEN)
            elif reading.chance("filler") >= LIKELY or is_small_talk(said.sentences[at]):
                continue
            else:
                part = "findings" if reading.chance("finding") >= LIKELY else "done"
                part = "open" if reading.chance("next") >= PROBABLE else part
                worth = DETAIL + (DONE - DETAIL) * (1 - reading.chance("narration")) + (at == 0)
                worth = min(worth + (OPEN - DONE) * reading.chance("next"), OPEN)
            fading = (0.95 if part == "open" else FADING) ** counts[part]
            counts[part] += 1
            yield Pick(part, said, [at], worth * fading, lead)


def _sections(said: ReadMessage, places: Sequence[int]) -> list[tuple[int | None, list[int]]]:
    """Group sentences under the heading, or the line with a colon, that they follow."""
    sections: list[tuple[int | None, list[int]]] = [(None, [])]
    for at in places:
        sentence, (lead, under) = said.sentences[at], sections[-1]
        if _HEADING.fullmatch(sentence):
            sections.append((at, []))
            continue
        goes_on = not under or any(map(lists.marker, said.sentences[at : at + 2]))
        if lead is not None and (at != (under or [lead])[-1] + 1 or not goes_on):
            sections.append((None, []))
        sections[-1][1].append(at)
    return [(lead, under) for lead, under in sections if under]


def _are_next_steps(said: ReadMessage, lead: int, places: Sequence[int]) -> bool:
    """A step alone, such as "gzip the output", says little. With its heading it says more."""
    lines = [f"{said.sentences[lead]} {said.sentences[at]}" for at in places[:3]]
    readings = [reader_for(None).read(Text(line)) for line in [said.sentences[lead], *lines]]
    to_come, done = (fmean(each.chance(label) for each in readings) for label in ("next", "done"))
    return to_come >= max(POSSIBLE, done)


def _of_commands(turn: DigestTurn, weight: float) -> Iterator[Pick]:
    """Yield the commands that passed. One that mends a command which failed is worth most."""
    failed: list[set[str]] = []
    for reply in turn.replies:
        if reply.metadata.get(WORK) != "command":
            continue
        words = set(_WORD.findall(reply.text.partition("`")[2].partition("`, which")[0]))
        if reply.metadata.get("passed") is False:
            failed.append(words)
        elif reply.metadata.get("passed"):
            mends = any(words != each and 2 * len(words & each) >= len(each) for each in failed)
            yield Pick(
                "fixes" if mends else "commands",
                ReadMessage(reply),
                [0],
                weight * (FIX if mends else DETAIL),
            )
