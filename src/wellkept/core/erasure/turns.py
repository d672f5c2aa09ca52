"""What stays of a thread's turns once something is forgotten. Nothing here touches the store."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import replace
from itertools import chain, pairwise

from wellkept.core import messages
from wellkept.core.erasure import statement
from wellkept.core.erasure.request import ErasureRequest, Target
from wellkept.core.erasure.withheld import MASK
from wellkept.core.messages import blocks, recalled
from wellkept.core.recall import prompt
from wellkept.records import Message
from wellkept.text.sentences import split
from wellkept.text.translation import in_english

Turn = Sequence[Message]

_WRITES = re.compile("remember|memor|save|note|(?<![a-z])log|update", re.IGNORECASE)
_READS = re.compile("recall|search|find|forget", re.IGNORECASE)
_ID = re.compile(r"\b[0-9]{1,18}\b")
_ASKS_TO_FORGET = re.compile(
    r"(?<!n['’]t )(?<!dont )(?<!not )(?<!never )(?<!always )(?<!\bI )\bforget\b", re.IGNORECASE
)


class ThreadCleaner:
    """Reads one thread in order, and keeps track of what the model knew at each turn."""

    def __init__(self, request: ErasureRequest) -> None:
        self._request = request
        self._shown: set[Target] = set()  # what a recalled copy has told the model so far
        self._given: set[int] = set()  # terms that the user or a tool brought up, and that stay
        self._changed = False
        self.shown_ids: dict[int, list[int]] = {}  # by message, what was shown without a copy
        self.sources: set[tuple[Target, int]] = set()  # each with a message that told it

    def changes(self, turns: Iterable[Turn]) -> Iterator[tuple[Message, Message | None]]:
        """Yield each message that changes, with what is left of it."""
        for turn, following in pairwise(chain(turns, [()])):
            yield from self._clean_turn(turn, following)

    def _clean_turn(self, turn: Turn, following: Turn) -> Iterator[tuple[Message, Message | None]]:
        request = self._request
        unwanted: dict[int, set[str]] = defaultdict(set)
        gone = request.gone & {message.id for message in turn}
        self._note_shown(turn)
        just_told = []
        for target in self._named_in(turn, following):
            if told := self._telling(target, turn, following):
                just_told.append(target)
                for id, sentences in told.items():
                    unwanted[id] |= set() if request.spares_user else sentences
        for message in (message for message in turn if message.id in request.picked):
            stated = [target.statement for target in request.targets]
            if sentences := statement.picked(message.text, stated, request.closeness):
                unwanted[message.id] |= sentences
            else:
                gone.add(message.id)

        for round in blocks.rounds(turn):
            pairs = self._pairs(round, gone, just_told)
            for message in round:
                if message.role == "assistant":
                    unwanted[message.id] |= self._in_reply(message.text, just_told)
                own = unwanted[message.id]
                left = None if message.id in gone else self._clean(message, own, pairs)
                # Reasoning can restate all that came before it, and some of it is encrypted.
                if left and blocks.reasons(left):
                    self._changed |= left != message or bool(just_told) or self._holds(left)
                    left = blocks.without(left, reasoning=True) if self._changed else left
                if message.id in request.kept:
                    left = message
                if left and request.targets and message.role != "assistant":
                    self._given |= statement.terms(_heard(left))
                if left != message:
                    self._changed = True
                    yield message, left

    def _note_shown(self, turn: Turn) -> None:
        """Note the targets that a turn shows the model, themselves or in a text that told them."""
        request = self._request
        for id, note in (note for message in turn for note in recalled.notes_in(message)):
            if own := request.by_id.having([id]):
                self._shown |= own
            elif id in request.outdated:
                near = request.by_key_word.having(statement.terms(note)) - self._shown
                self._shown.update(each for each in near if each.statement.may_be_in(note))
        # With only an id to go by, there is no saying which of the targets a text told.
        for id in request.outdated & {id for m in turn for id in self.shown_ids.pop(m.id, ())}:
            self._shown.update(request.by_id.having([id]) or request.targets)

    def _named_in(self, turn: Turn, following: Turn) -> set[Target]:
        """The targets that a turn may tell, or ask to forget."""
        request = self._request
        if not request.targets:
            return set()
        stored = (id for round in blocks.rounds(turn) for _, id in recalled.receipts(round))
        given = blocks.strings([call.arguments for m in turn for call in blocks.calls(m)])
        return {
            *request.by_source.having(message.id for message in turn),
            *request.by_id.having([*stored, *named_to_forget([*turn, *following])]),
            *request.by_text.having(map(str.strip, given)),
            *(() if following else self._shown),
        }

    def _telling(self, target: Target, turn: Turn, following: Turn) -> dict[int, set[str]]:
        """By message, the sentences in which a turn tells the target or asks to forget it."""
        said, told = turn[0], target.statement
        sources = {message.id: message for message in turn if message.id in target.sources}
        if any(self._stores(target, round) for round in blocks.rounds(turn)):
            sources[said.id] = said
        if sources:
            self.sources.update((target, id) for id in sources)
            closeness = self._request.closeness
            return {id: told.in_source(each.text, closeness) for id, each in sources.items()}
        if not blocks.opens_turn(said):
            return {}
        if target.ids & named_to_forget(turn):
            return {said.id: told.in_source(said.text)}
        # A model often has the user confirm first. At a thread's end, the call is yet to be stored.
        if target.ids & named_to_forget(following) and not told.in_source(following[0].text):
            return {said.id: told.in_source(said.text)}
        if not following and target in self._shown:
            asking = (s for s in split(said.text) if _ASKS_TO_FORGET.search(in_english(s)))
            if requests := set(filter(told.may_be_in, asking)):
                return {said.id: requests}
        return {}

    def _stores(self, target: Target, round: Turn) -> set[str]:
        """The ids of the calls that stored the target, by their receipt or by their very text."""
        found = {call for call, id in recalled.receipts(round) if id in target.ids}
        for call in (call for message in round for call in blocks.calls(message)):
            if _WRITES.search(call.name) and not _READS.search(call.name):
                given = {text.strip() for text in blocks.strings(call.arguments)}
                found.update([call.id] if given & target.statement.texts else [])
        return found

    def _in_reply(self, text: str, just_told: Collection[Target]) -> set[str]:
        def tells(sentence: str) -> bool:
            near = self._request.by_key_word.having(statement.terms(sentence))
            return any(
                target.statement.is_in_reply(sentence, self._given, just_told=target in just_told)
                for target in chain(near.intersection(just_told), near & self._shown)
            )

        return set(filter(tells, split(text))) if self._shown or just_told else set()

    def _pairs(self, round: Turn, gone: Set[int], just_told: Collection[Target]) -> set[str]:
        """The ids of the tool calls that go, each with its result."""
        found = {id for target in just_told for id in self._stores(target, round)}
        found.update(self._searches(round) if self._shown else ())
        spared: set[str] = set()
        for message in round:
            calls = blocks.calls(message)
            own = [call.id for call in calls] + [result.id for result in blocks.results(message)]
            found.update(own if message.id in gone else ())
            spared.update(own if message.id in self._request.kept else ())
            for call in calls:
                for text in blocks.strings(call.arguments):
                    if self._less_data(text) != text or self._in_reply(text, just_told):
                        found.add(call.id)
        return found - spared

    def _searches(self, round: Turn) -> Iterator[str]:
        """The ids of the calls that searched memory for a target by its words, and found it."""
        answers = {result.id: result.content for m in round for result in blocks.results(m)}
        for call in (call for m in round for call in blocks.calls(m) if _READS.search(call.name)):
            texts = blocks.strings(answers.get(call.id))
            found = self._request.by_id.having(id for t in texts for id, _ in recalled.notes(t))
            asked = statement.terms(" ".join(blocks.strings(call.arguments)))
            if any(target.statement.keys & asked for target in found):
                yield call.id

    def _holds(self, message: Message) -> bool:
        return any(self._less_data(text) != text for text in blocks.strings(message.content))

    def _clean(self, message: Message, unwanted: set[str], pairs: Set[str]) -> Message | None:
        """A message less those sentences, calls and results, and less its copies."""

        def less_sentences(text: str) -> str:
            text = statement.without(text, unwanted | self._request.copies.sentences(text))
            # Beside a harness's tags, a sentence of what was said is no sentence of the content.
            for sentence in unwanted.intersection(split(messages.said(message.role, text))):
                text = text.replace(sentence, "")
            return text

        def less_said(text: str) -> str:
            return recalled.changed_outside(self._less_notes(text), less_sentences)

        cleaned = message
        if unwanted or message.id in self._request.holders:
            unwanted |= self._request.copies.sentences(message.text)
            clean = self._less_data if blocks.results(message) else less_said
            cleaned = replace(
                message,
                content=blocks.rewritten(message.content, clean),
                recalled=message.recalled and self._less_notes(message.recalled),
                metadata=statement.each_string(message.metadata, self._less_data),
            )
        return message if cleaned == message and not pairs else blocks.without(cleaned, pairs=pairs)

    def _less_notes(self, text: str) -> str:
        request = self._request

        def is_copy(id: int, note: str) -> bool:
            # A block from another scope or store has the same words under another id.
            repeats = id not in request.kept and request.copies.sentences(prompt.quoted(note))
            return id in request.outdated or bool(repeats)

        left = recalled.without(text, is_copy)
        return text if left == text else left.strip()

    def _less_data(self, text: str) -> str:
        """A text that a program wrote, less its copies. JSON stays JSON, and none is left empty."""
        if text.startswith(("{", "[", '"')):
            with suppress(ValueError, RecursionError):
                value = json.loads(text)
                left = statement.each_string(value, self._less_data)
                return text if left == value else json.dumps(left, ensure_ascii=False)
        copies = self._request.copies
        left = recalled.changed_outside(
            self._less_notes(text),
            lambda piece: statement.without(piece, copies.sentences(piece, data=True)),
        )
        return left if left == text or left.strip() else MASK


def named_to_forget(said: Iterable[Message]) -> set[int]:
    """Return the ids that these messages pass to a tool that forgets."""
    calls = (call for message in said for call in blocks.calls(message) if "forget" in call.name)
    return {int(digits) for call in calls for digits in _ID.findall(str(call.arguments))}


def _heard(message: Message) -> str:
    """What a message tells the model, apart from recalled blocks."""
    results = blocks.strings([result.content for result in blocks.results(message)])
    return "\n".join(map(recalled.outside, [blocks.text_of(message.content), *results]))
