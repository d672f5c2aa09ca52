"""One conversation."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, Any

from wellkept import core, limits
from wellkept.core import checks, erasure, messages, promotion
from wellkept.core.clock import When
from wellkept.core.digest import building
from wellkept.core.promotion import Promotion
from wellkept.core.threads import history, merging
from wellkept.core.threads.builder import WindowBuilder
from wellkept.core.threads.window import Window
from wellkept.records import Digest, Message, ThreadInfo
from wellkept.wire.calls import READS, SETTLES, STORES, TAKES, Handle, adapted, call

if TYPE_CHECKING:
    from wellkept.api.user import User


class Thread(Handle):
    """A conversation. It comes to exist with its first message.

    One that `User.threads` gave has a `cursor`, which marks its place in that list.
    """

    _owner = "thread"

    def __init__(self, place: Any, id: str, cursor: str | None = None) -> None:
        super().__init__(place, id=id)
        self.id = checks.name(id, "A thread's id")
        self.cursor = cursor

    @property
    @adapted
    def has_model(self) -> bool:
        """Whether the store was opened with a model, as summaries need."""
        return self._scoped.engine.model is not None

    @call(STORES)
    def add(
        self,
        role: str,
        content: str | Sequence[Any] | None = None,
        *,
        speaker: str | None = None,
        at: When | None = None,
        metadata: Mapping[str, Any] | None = None,
        tool_calls: Sequence[Any] | None = None,
        tool_call_id: str | None = None,
    ) -> Message:
        """Store one turn. `content` is a string or a provider's blocks.

        Writing reopens an archived thread, and starts an expired one afresh.
        """
        draft = messages.draft(
            self._scoped.clock,
            role,
            content,
            speaker=speaker,
            at=at,
            metadata=metadata,
            tool_calls=tool_calls,
            tool_call_id=tool_call_id,
        )
        return history.add(self._scoped, self.id, [draft])[0]

    @call(STORES)
    def extend(self, messages: Iterable[Mapping[str, Any]]) -> list[Message]:
        """Store all of these or none. Each dict holds the arguments of `add`."""
        drafts = checks.each(partial(core.messages.draft, self._scoped.clock), messages, "message")
        return history.add(self._scoped, self.id, drafts)

    @call(SETTLES)
    def merge(self, messages: Iterable[Mapping[str, Any]], *, defer: bool = False) -> list[Message]:
        """Store those turns of a conversation held elsewhere that are new, and give them.

        Each dict has `role` and `content`, and may have `at`, `metadata` and an `id` from its
        source. Only speech is kept, with credentials masked, and nothing that was forgotten or
        deleted comes back. With `defer`, no embedder is needed: see `User.embed_pending`.

        `shown` holds the ids of the memories that the model was given by that turn. `forget` then
        finds the replies made from them.
        """
        turns = checks.each(partial(merging.turn, self._scoped.clock), messages, "message")
        defer = checks.flag(defer, "defer")
        added = merging.merge(self._scoped, [merging.Incoming(self.id, turns)]).added
        if added and not defer:
            self._scoped.index.complete(self._scoped.scope, [item.id for item in added])
        return [item.as_message(self.id) for item in added]

    @call(READS)
    def messages(self, *, limit: int | None = None, after: int | None = None) -> list[Message]:
        """The messages in the order added.

        `after` is the last id of the page before.
        """
        start = checks.whole(after or 0, "after", 0, limits.ID)
        return history.page(self._scoped, self.id, checks.page_size(limit), after=start)

    @call(READS)
    def last(self, n: int, *, before: int | None = None) -> list[Message]:
        """The newest `n` messages, or the `n` before an id, in the order added."""
        n = checks.whole(n, "n", 0, limits.ID)
        end = limits.ID if before is None else checks.whole(before, "before", 0, limits.ID)
        return history.page(self._scoped, self.id, n, before=end, back=True)[::-1]

    @call(TAKES)
    def pop(self) -> Message | None:
        """Remove the newest message and its recalled copies. Gives it, or None if there is none."""
        return erasure.pop(self._scoped, self.id)

    @call(READS)
    def info(self) -> ThreadInfo | None:
        """What is stored about the thread, or None if it does not exist. No model is called."""
        return history.info(self._scoped, self.id)

    @call(READS)
    def digest(self, *, size: int = 1500, turn: int | None = None) -> Digest | None:
        """What it was about, what was decided and what is left open, in its own sentences.

        It takes at most `size` characters, and no model. `turn` is the id of a message, and narrows
        it to that message's turn. A thread that is private or does not exist has none.
        """
        size = checks.whole(size, "size", 0, limits.CONTENT_CHARS)
        turn = None if turn is None else checks.whole(turn, "turn", 1, limits.ID)
        return building.of_thread(self._scoped, self.id, size, turn)

    @call(SETTLES, uses_model=True, budget="budget")
    def window(
        self,
        budget: int = 4000,
        *,
        recall: int = 0,
        prefix: str = "",
        kinds: Iterable[str] = ("fact", "log", "message", "document"),
    ) -> Window:
        """What to send now: the recent turns, after a summary of the older ones.

        It is a valid request within `budget` tokens, except that the newest question always goes
        in whole. `recall` is how many of those tokens may go to memories, which are attached to
        that question and replayed with it: the facts, and whatever bears on it in the log, past
        threads and documents. `kinds` narrows that. `prefix` stands for whatever else you send
        first, such as a system prompt: when it changes, the reasoning bound to it is left out.
        """
        budget = checks.whole(budget, "budget", 0, limits.BUDGET_TOKENS)
        return WindowBuilder(self._scoped, self.id, budget, checks.kinds(kinds)).build(
            checks.whole(recall, "recall", 0, limits.BUDGET_TOKENS),
            checks.string(prefix, "prefix", limits.CONTENT_CHARS),
        )

    @call(SETTLES, uses_model=True)
    def promote(
        self, *, also: Iterable["User"] = (), topics: Iterable[str] | None = None
    ) -> Promotion:
        """Make facts from the turns that have not yet been read.

        With no model it keeps the user's own words, by topic. `topics` narrows those that the store
        keeps. A change or a retraction also ends the facts tagged "personal" in `also`, which holds
        the same user in other projects.

        If a model fails, `ModelError` is raised and the next call reads those turns again.
        """
        return promotion.promote(self._scoped, self.id, also, topics)

    def close(self) -> Promotion:
        """Promote what is left, and archive."""
        done = self.promote()
        self.archive()
        return done

    @call(SETTLES)
    def archive(self) -> None:
        """Mark the thread as finished. It stays readable and searchable."""
        history.archive(self._scoped, self.id)

    @call(SETTLES)
    def set_ttl(self, ttl: timedelta | None) -> None:
        """Expire this long after the last write or, with None, never."""
        history.configure(self._scoped, self.id, ttl=checks.ttl(ttl))

    @call(SETTLES)
    def set_private(self, private: bool) -> None:
        """Keep the thread from being searched, recalled elsewhere or promoted, or allow it again.

        What other threads have recalled of it is erased there. Facts already promoted stay.
        """
        history.configure(self._scoped, self.id, private=checks.flag(private, "private"))

    @call(TAKES)
    def delete(self) -> int:
        """Erase the thread for good, and give the number of messages.

        Promoted facts stay, and so do its settings, in case it goes on.
        """
        return erasure.delete_thread(self._scoped, self.id)

    def __repr__(self) -> str:
        return f"Thread({self.id!r})"
