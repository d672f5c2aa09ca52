"""From the ids that a caller names to all that goes with them: versions, and what they gave."""

from collections.abc import Collection, Iterator, Sequence, Set

from wellkept.core import versions
from wellkept.core.engine import Scoped
from wellkept.core.erasure import statement
from wellkept.core.erasure.statement import Closeness, Copies, ForgottenText
from wellkept.core.erasure.turns import ErasureRequest, Target
from wellkept.core.facts import PROMOTED
from wellkept.core.messages import blocks, recalled
from wellkept.storage import Transaction, facts, items, links, mentions
from wellkept.storage.stored import StoredItem

NOTES = ("fact", "log")  # these are hunted word for word. A message may well be said twice.


def request(
    scoped: Scoped,
    tx: Transaction,
    ids: Sequence[int],
    also: Sequence[int],
    keep: Set[int],
    closeness: Closeness | None,
) -> ErasureRequest:
    """Return what it takes to forget these items. Any id that names nothing is `NotFound`."""
    kinds = {id: scoped.item(tx, id).kind for id in (*ids, *also, *keep)}
    picked = {id for id in also if kinds[id] == "message"} - {*ids}
    named = items.get(tx, {*ids, *also} - picked)
    histories = (_versions(tx, item, scoped.now()) for item in named)
    groups = list({frozenset(item.id for item in group): group for group in histories}.values())

    asked = {item.id for group in groups for item in group}
    said = {item.id for item in named if item.kind == "message"}
    stated = [ForgottenText([item.text for item in group]) for group in groups]
    for note in _made_from(tx, said | picked):
        lost = said >= _stated_in(tx, note.id)
        if lost or any(each.may_be_in(note.text) for each in stated):
            groups.append([note])

    groups = [kept for group in groups if (kept := [i for i in group if i.id not in keep])]
    notes = [item for group in groups for item in group if item.kind in NOTES]
    copies = Copies(note.text for note in notes)
    targets, spared = [], set(keep)
    for group in groups:
        same = dict(_same_entries(scoped, tx, group))
        spared.update(id for id, goes in same.items() if not goes)
        own = frozenset({item.id for item in group} | {id for id in same if same[id]} - keep)
        sources = frozenset(links.origins(tx, own, links.SOURCE))
        # A reason goes where it was told. It is too little of a statement to hunt elsewhere.
        told = [words for item in group for words in (item.text, item.reason) if words]
        targets.append(Target(own, ForgottenText(told), sources))
    gone = {id for target in targets for id in target.ids}
    ended = links.made_from(tx, said & gone, links.ENDING)
    return ErasureRequest(
        gone, asked & gone, targets, copies, picked, spared - gone, closeness, ended
    )


def _versions(tx: Transaction, item: StoredItem, now: int) -> list[StoredItem]:
    """The item and, for a fact, all its versions."""
    if item.kind != "fact":
        return [item]
    history = facts.versions(tx, item.lineage)
    # The same words may also lie in another fact's past, if they were retired and said again.
    same = (fact for each in history for fact in versions.same_text(tx, each))
    echoes = [fact for fact in same if fact.status(now) == "past"]
    return items.get(tx, {fact.id for fact in history + echoes})


def _made_from(tx: Transaction, messages: Collection[int]) -> Iterator[StoredItem]:
    """The facts and log entries that have no source but these messages."""
    for note in items.get(tx, links.made_from(tx, messages, links.SOURCE)):
        if not (sources := _stated_in(tx, note.id)):
            continue
        # One that is older than its messages was only repeated in them, unless a tool stored it
        # or it was promoted from a message that has gone since.
        if all(id in messages for id in sources) and (
            note.id > min(sources) or note.source == PROMOTED or _has_receipt(tx, note.id)
        ):
            yield note


def _stated_in(tx: Transaction, id: int) -> set[int]:
    """The sources of a note, less the messages that ended it."""
    return {*links.origins(tx, [id], links.SOURCE)} - {*links.origins(tx, [id], links.ENDING)}


def _has_receipt(tx: Transaction, id: int) -> bool:
    holders = items.each(tx, mentions.naming(tx, [id]))
    said = (item.as_message("") for item in holders if item.kind == "message")
    return any(id in recalled.written_by(each) for m in said for each in blocks.results(m))


def _same_entries(
    scoped: Scoped, tx: Transaction, group: Sequence[StoredItem]
) -> Iterator[tuple[int, bool]]:
    """The ids of the facts and log entries in the same words, each with whether it goes too.

    The same words under another key are another fact, and logged on another day another event.
    """
    for own in (item for item in group if item.kind in NOTES and Copies([item.text]).texts):
        for other in items.each(tx, mentions.repeating(tx, own.text)):
            if other.kind in NOTES and statement.plain(other.text) == statement.plain(own.text):
                days = {scoped.clock.local(each.at).date() for each in (own, other)}
                is_other_event = own.kind == other.kind == "log" and len(days) > 1
                is_other_fact = None not in (own.key, other.key) and own.key != other.key
                yield other.id, not (is_other_event or is_other_fact)
