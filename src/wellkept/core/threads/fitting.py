"""Makes turns into a valid request of a given size. Nothing here touches the store."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from wellkept.core.messages import blocks
from wellkept.core.tokens import TokenCounter
from wellkept.records import Message

CUT = "\n[cut to fit]"
MESSAGE_TOKENS = 4  # the role and separators
ATTACHMENT_TOKENS = 1_600  # about the most that a provider charges for an image
SMALLEST_CUT = 16
LONGEST_TOKEN = 16  # in characters: no more than this is read of a text that will be cut


def paired(turn: Sequence[Message]) -> list[Message]:
    """A turn without what providers refuse: half of a tool exchange, or a blank message."""
    kept = []
    for round in blocks.rounds(turn):
        asked = {call.id for message in round for call in blocks.calls(message)}
        answered = {result.id for message in round for result in blocks.results(message)}
        whole = [each for m in round if (each := blocks.without(m, pairs=asked ^ answered))]
        # Reasoning cannot stand alone, and neither can a tool's message that answers no call.
        if any(blocks.without(message, reasoning=True) for message in whole):
            kept += [m for m in whole if m.role != "tool" or blocks.results(m)]
    return kept


class Trimmer:
    """Counts the tokens of messages, and cuts them down."""

    def __init__(self, count: TokenCounter) -> None:
        self.count = count

    def size(self, messages: Iterable[Message]) -> int:
        return sum(
            MESSAGE_TOKENS + self._size([m.recalled, m.content, m.tool_calls]) for m in messages
        )

    def cut(self, text: str, most: int) -> str:
        """The text or, if it has more than `most` tokens, its beginning."""
        head = text[: max(most, 0) * LONGEST_TOKEN]
        if head == text and self.count(text) <= most:
            return text
        while head and (tokens := self.count(head + CUT)) > most:
            head = head[: len(head) * most // (tokens + 1)]
        return head and head + CUT

    def capped(self, turn: Sequence[Message], most: int, *, replies: bool = False) -> list[Message]:
        """A turn with each tool result, and perhaps each reply, cut to `most` tokens."""

        def cut(text: str) -> str:
            return self.cut(text, max(most, SMALLEST_CUT)) or (text and CUT)

        return [
            replace(message, content=blocks.rewritten(message.content, cut))
            if blocks.results(message) or (replies and message.role == "assistant")
            else message
            for message in turn
        ]

    def fit(self, turn: Sequence[Message], room: int) -> list[Message]:
        """The newest turn within `room`, but never without its question or an unread result."""
        for replies in (False, True):
            # Cuts come from a fixed ladder, so that a result reads the same in the next request.
            for power in range(max(room, SMALLEST_CUT).bit_length(), 3, -1):
                if self.size(cut := self.capped(turn, 2**power, replies=replies)) <= room:
                    return cut
        question, *rounds = blocks.rounds(cut)
        excess = self.size(cut) - room
        needed = 1 if blocks.results(turn[-1]) else 0
        while excess > 0 and len(rounds) > needed:
            excess -= self.size(rounds.pop(0))
        return question + [message for round in rounds for message in round]

    def _size(self, value: Any) -> int:
        if isinstance(value, list):
            return sum(map(self._size, value))
        if not isinstance(value, dict):
            return 0 if value is None else self.count(str(value))
        if blocks.is_binary(value):
            return ATTACHMENT_TOKENS
        unread = ("type", "signature", "encrypted_content")
        return sum(1 + self._size(each) for key, each in value.items() if key not in unread)
