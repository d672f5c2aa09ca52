"""How a thread's last window was cut, so that the next one can begin with the same bytes."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace

from wellkept.core.messages import blocks
from wellkept.records import Message
from wellkept.storage.stored import StoredThread, to_json

Pairs = list[list[int]]


@dataclass(frozen=True)
class Layout:
    """Ids and sizes only, so that erasure has nothing to clean here."""

    budget: int = 0
    start: int = 0  # messages before this id have left the window
    revision: int = 0  # the thread's
    head: int = 0  # stands for all that is sent before the messages
    altered: Pairs = field(default_factory=list)  # id and size of those not sent as stored
    outdated: Pairs = field(default_factory=list)  # a message's id, and a note left out of it
    reasoning_after: int = 0  # reasoning up to this id is never sent again

    @classmethod
    def of(cls, thread: StoredThread) -> "Layout":
        return cls(**json.loads(thread.layout or "{}"))

    def to_json(self) -> str:
        return to_json(asdict(self))

    def following(self, last: "Layout", stored: Sequence[Message]) -> "Layout":
        """Reasoning is bound to all that preceded it. If any of that has changed, it must go."""
        changed = [id for id, _ in {*map(tuple, self.altered)} ^ {*map(tuple, last.altered)}]
        if (self.start, self.revision, self.head) != (last.start, last.revision, last.head):
            changed.append(0)
        bound = [m.id for m in stored if m.id > last.reasoning_after and blocks.reasons(m)]
        broken = changed and bound and min(changed) <= bound[-1]
        return replace(self, reasoning_after=bound[-1] if broken else last.reasoning_after)


def alterations(stored: Sequence[Message], sent: Sequence[Message]) -> Pairs:
    as_sent = {message.id: message for message in sent}
    return [
        [message.id, _size(as_sent.get(message.id))]
        for message in stored
        if as_sent.get(message.id) != message
    ]


def _size(message: Message | None) -> int:
    return len(repr((message.recalled, message.content, message.tool_calls))) if message else 0
