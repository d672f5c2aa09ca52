"""Works out all that an erasure takes, in a snapshot, so that the write itself is short."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain

from wellkept.core import documents, messages
from wellkept.core.erasure import statement, withheld
from wellkept.core.erasure.request import ErasureRequest, Target
from wellkept.core.erasure.turns import ThreadCleaner
from wellkept.core.messages import blocks, recalled
from wellkept.records import Message
from wellkept.search.index import SearchIndex
from wellkept.storage import Transaction, items, links, mentions, threads
from wellkept.storage.stored import StoredItem, StoredThread
from wellkept.text.sentences import split


@dataclass(frozen=True)
class ItemChange:
    """An item as it is, and as it will be. With no `after`, nothing is left of it."""

    before: StoredItem
    after: StoredItem | None

    @property
    def loses_text(self) -> bool:
        left = (self.after.text, self.after.reason) if self.after else ("", None)
        return (self.before.text, self.before.reason) != left


@dataclass
class ErasurePlan:
    """The changes that meet a request, and what was read to find them."""

    request: ErasureRequest
    revision: int  # the scope's
    linked: set[int]  # the messages that the targets were linked to
    changes: dict[int, ItemChange] = field(default_factory=dict)
    withheld: dict[int, ItemChange] = field(default_factory=dict)  # their text stays as it is
    sources: dict[Target, set[int]] = field(default_factory=dict)  # the messages that told each
    threads: dict[int, StoredThread] = field(default_factory=dict)
    ended: set[int] = field(default_factory=set)  # the threads that go whole
    withdrawn: StoredThread | None = None  # a thread that becomes private

    @property
    def is_empty(self) -> bool:
        return not (self.deleted or self.changes or self.ended or self.withdrawn)

    @property
    def deleted(self) -> set[int]:
        return self.request.gone | {id for id, each in self.changes.items() if not each.after}

    @property
    def reworded(self) -> list[StoredItem]:
        """The items that keep some of their text, as they will be."""
        return [each.after for each in self.changes.values() if each.after and each.loses_text]

    def lost_texts(self) -> Iterator[StoredItem | str]:
        """Yield each item that goes whole, and each sentence that leaves one."""
        for change in self.changes.values():
            if change.after:
                yield from {*split(change.before.text)} - {*split(change.after.text)}
            else:
                yield change.before

    def withhold(self, tx: Transaction, message: StoredItem, sentences: Collection[str]) -> None:
        """Keep summaries and promotion from some sentences of a message that stays."""
        change = self.changes.get(message.id)
        if message.thread is not None and (left := change.after if change else message):
            self.withheld[message.id] = ItemChange(message, withheld.including(left, sentences))
            self.read_thread(tx, message.thread)

    def read_thread(self, tx: Transaction, id: int) -> StoredThread:
        if id not in self.threads:
            [self.threads[id]] = threads.get(tx, [id])
        return self.threads[id]

    def outdated_summaries(self) -> set[int]:
        """Return the ids of the threads whose summary may hold what is erased."""
        keys = {key for target in self.request.targets for key in target.statement.keys}
        found = set()
        for id, change in (self.changes | self.withheld).items():
            thread = self.threads.get(change.before.thread or 0)
            if not thread or thread.summary is None or id > thread.summarised_to:
                continue
            may_hold = id in self.withheld and keys & statement.terms(thread.summary)
            if change.loses_text or may_hold:
                found.add(thread.id)
        return found

    def stands(self, tx: Transaction) -> bool:
        """Return whether nothing that the plan rests on has changed since it was made."""
        request = self.request
        if {thread.id: thread for thread in threads.get(tx, self.threads)} != self.threads:
            return False
        if _linked(tx, request) != self.linked:
            return False
        if not (changed := items.changed_since(tx, self.revision)):
            return changed is not None
        holders = _repeating(tx, request) | mentions.naming(tx, request.outdated)
        read = {*request.gone, *self.changes, *self.withheld, *holders}
        lineages = {each.before.lineage for each in self.changes.values()} - {None}
        return changed.isdisjoint(read) and not any(
            item.thread in self.threads or item.lineage in lineages
            for item in items.get(tx, changed)
        )

    def apply(self, tx: Transaction, index: SearchIndex) -> None:
        """Make the changes. What is left of an edited text is found by keyword at once."""
        changes = self.changes | self.withheld
        links.keep_off_record(tx, deleted := sorted(self.deleted))
        items.delete(tx, deleted)
        links.mark_forgotten(tx, deleted + [item.id for item in self.reworded])
        threads.delete(tx, self.ended)
        for change in changes.values():
            if change.after:
                items.rewrite(tx, change.after)
        index.replace_keywords(tx, self.reworded)
        if self.withdrawn:
            threads.update(tx, self.withdrawn.id, private=True)
            threads.revise(tx, self.withdrawn, drop_summary=False)
            # A window that is being made must not quote them after all.
            items.announce(tx, threads.message_ids(tx, [self.withdrawn.id]))
        outdated = self.outdated_summaries()
        for id in {each.before.thread for each in changes.values() if each.before.thread}:
            threads.revise(tx, self.threads[id], drop_summary=id in outdated)


def make(tx: Transaction, request: ErasureRequest) -> ErasurePlan:
    """Plan an erasure.

    An item that loses text loses its recalled copies too, and a reply that was made from one of
    those may have copies of its own. So this goes on until a round finds nothing new.
    """
    plan = ErasurePlan(request, tx.revision, _linked(tx, request))
    holders = _repeating(tx, request)
    due = {*request.picked, *(id for each in request.targets for id in each.ids | each.sources)}
    due |= request.unexplained
    starts: dict[int, int] = {}  # by thread: its first message that holds a trace
    while True:
        lost = {*request.gone, *request.foreign}
        lost |= {id for id, change in plan.changes.items() if change.loses_text}
        holders |= mentions.naming(tx, lost - request.outdated)
        request.outdated |= lost
        request.holders |= holders
        if not (holders or due):
            return plan
        touched = set()
        for item in items.each(tx, due | (holders - request.gone)):
            if item.thread is not None:
                touched.add(item.thread)
                starts[item.thread] = min(item.id, starts.get(item.thread, item.id))
            elif (left := _entry_left(item, request)) != item:
                plan.changes[item.id] = ItemChange(item, left)
        for id in sorted(touched):
            _clean_thread(tx, plan, plan.read_thread(tx, id), starts[id])
        holders, due = set(), set()


def deleting(
    tx: Transaction, ids: Collection[int], thread_ids: Collection[int] = ()
) -> ErasurePlan:
    """Plan to delete items and whole threads with their recalled copies. What was said stays."""
    plan = make(tx, ErasureRequest({*ids, *threads.message_ids(tx, thread_ids)}))
    plan.ended = {plan.read_thread(tx, id).id for id in thread_ids}
    return plan


def elsewhere(tx: Transaction, source: ErasureRequest, spares_user: bool) -> ErasurePlan:
    """Plan to follow an erasure in another scope: its recalled copies go, and what replies made of
    them. Word-for-word copies stay."""
    targets = [replace(target, sources=frozenset()) for target in source.targets]
    request = ErasureRequest(
        set(), targets=targets, kept=source.kept, foreign=source.outdated, spares_user=spares_user
    )
    return make(tx, request)


def withdrawing(tx: Transaction, thread: StoredThread) -> ErasurePlan:
    """Plan to make a thread private, and to remove the recalled copies of its messages."""
    plan = make(tx, ErasureRequest(own := set(threads.message_ids(tx, [thread.id]))))
    plan.changes = {id: change for id, change in plan.changes.items() if id not in own}
    plan.request.gone = set()
    plan.withdrawn = plan.read_thread(tx, thread.id)
    return plan


def _linked(tx: Transaction, request: ErasureRequest) -> set[int]:
    ids = {id for target in request.targets for id in target.ids}
    return set(links.origins(tx, ids, links.SOURCE)) if ids else set()


def _repeating(tx: Transaction, request: ErasureRequest) -> set[int]:
    return {id for text in request.copies.texts for id in mentions.repeating(tx, text)}


def _entry_left(item: StoredItem, request: ErasureRequest) -> StoredItem | None:
    """A fact, log entry or document without its word-for-word copies, or None if it goes whole."""
    if item.id in request.gone:
        return None
    if item.id in request.kept:
        return item

    def clean(text: str) -> str:
        return statement.without(text, request.copies.sentences(text))

    def clean_value(text: str) -> str:
        left = statement.without(text, request.copies.sentences(text, data=True))
        return left if left == text or left.strip() else withheld.MASK

    reason = None if item.id in request.unexplained else item.reason
    left = replace(
        item,
        text=clean(item.text),
        reason=reason and (clean(reason) or None),
        metadata=statement.each_string(item.metadata, clean_value),
    )
    if item.kind != "document":
        return left if left.text.strip() else None
    is_file = isinstance(item.content, str)
    content = statement.each_string(item.content, clean if is_file else clean_value)
    if content != item.content:
        was, now = (documents.draft(str(item.key), v, None, None) for v in (item.content, content))
        if item.text == was.text:  # and not a text that the caller gave
            left = replace(left, text=now.text)
    return replace(left, content=content)


def _clean_thread(tx: Transaction, plan: ErasurePlan, thread: StoredThread, start: int) -> None:
    def turns() -> Iterator[list[Message]]:
        turn: list[Message] = []
        for item in _from_turn_before(tx, thread, start):
            message = item.as_message(thread.name)
            cleaner.shown_ids[item.id] = item.shown
            if turn and blocks.opens_turn(message):
                yield turn
                turn = []
            turn.append(message)
        yield turn

    cleaner = ThreadCleaner(plan.request)
    for message, left in cleaner.changes(turns()):
        [before] = items.get(tx, [message.id])
        after = withheld.including(messages.edited(before, left)) if left else None
        if after and left:
            after = _still_shown(after, message, left, plan.request)
        plan.changes[message.id] = ItemChange(before, after)
    for target, id in cleaner.sources:
        plan.sources.setdefault(target, set()).add(id)


def _still_shown(
    item: StoredItem, before: Message, left: Message, request: ErasureRequest
) -> StoredItem:
    """Keep the ids of the copies that a message loses, since their sources may yet lose more."""
    had, has = ({id for id, _ in recalled.notes_in(each)} for each in (before, left))
    if not (lost := had - has - request.gone):
        return item
    return replace(item, envelope=item.envelope_with(shown=sorted({*item.shown, *lost})))


def _from_turn_before(tx: Transaction, thread: StoredThread, id: int) -> Iterator[StoredItem]:
    """A thread's messages, from the turn before that of a message on to the end."""
    earlier, openings = [], 0
    for item in threads.messages(tx, thread.id, before=id + 1, back=True):
        earlier.append(item)
        if (openings := openings + blocks.opens_turn(item.as_message(thread.name))) == 2:
            break
    return chain(reversed(earlier), threads.messages(tx, thread.id, after=id))
