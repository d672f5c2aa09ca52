"""One scope's passages as columns in memory, kept level with the database."""

from collections.abc import Collection, Sequence, Sized
from itertools import islice, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wellkept.search import bits, traits
from wellkept.search.analysis import terms_of
from wellkept.search.background import Counts
from wellkept.search.columns import Columns, Postings
from wellkept.search.label_index import LabelIndex
from wellkept.search.labels import Labels
from wellkept.search.turns import Turns
from wellkept.storage import items, passages
from wellkept.storage.shortlist import Shortlist
from wellkept.storage.store import Transaction
from wellkept.storage.stored import NEVER, Selection

PASSAGES_PER_READ = 2_000
WORD_BITS_KEPT = 16 * 2**20  # in bytes
ENTRY_BYTES = 120  # what Python adds to a string of bytes in a dictionary

GONE = 0
KINDS = {"fact": 1, "log": 2, "message": 3, "document": 4}

_ITEM_COLUMNS = {
    "id": np.int64,
    "kind": np.int8,
    "at": np.int64,
    "until": np.int64,
    "thread": np.int64,
    "by_assistant": np.bool_,
    "importance": np.float32,
    "subject": np.uint32,
    "traits": np.uint8,  # of all its passages together
    "length": np.int32,
    "detail": np.float32,  # 0 for all but a user's turns
    "first": np.intp,  # its passages are `count` rows from this one
    "count": np.intp,
}


class Corpus:
    """`items` has a row for each searchable item, in order of id. `passages` only ever grows:
    those of a changed or deleted item are blanked, and count for nothing.
    """

    def __init__(self, tx: Transaction, embedder: str, among: Shortlist | None = None) -> None:
        """With `among`, it holds those items only, and serves this one snapshot."""
        self._embedder, self._among = embedder, among
        self._scope, self._revision = tx.scope, tx.revision
        self._stamp = items.stamp_of(tx, tx.revision) if among is None else None
        self._postings = Postings()
        self._labels = LabelIndex()
        self._word_bits: dict[int, bytes] = {}  # of the passages that have been candidates
        self._word_bytes = 0
        self.changes: set[int] = set()  # the rows of facts and users' turns that tell of a change
        ids = passages.item_ids(tx) if among is None else among.ids
        self._room = len(ids) + len(ids) // 8 + 4
        self.items = Columns(_ITEM_COLUMNS, self._room)
        self.passages = Columns({})
        self.live = 0  # passages
        edges = [0, *sorted({*ids[PASSAGES_PER_READ::PASSAGES_PER_READ], *ids[-1:]})]
        spans = [range(low + 1, high + 1) for low, high in pairwise(edges)]
        batches: Sequence[list[int] | range] = spans if among is None else [ids]
        self._postings.add([self._take(passages.for_corpus(tx, embedder, b)) for b in batches])
        self.turns = Turns(self.items)

    @property
    def nbytes(self) -> int:
        parts = self.items, self.passages, self.turns, self._postings, self._labels
        changes = ENTRY_BYTES * len(self.changes)
        return sum(part.nbytes for part in parts) + self._word_bytes + changes

    def allowed(self, tx: Transaction, selection: Selection, labels: Labels) -> NDArray[np.bool_]:
        """A mask of the items that are in a selection and have the labels."""
        held = self.items
        allowed = np.zeros(len(held), bool)
        for kind in selection.kinds:
            moment = selection.true_at if kind == "fact" else selection.now
            allowed |= (held["kind"] == KINDS[kind]) & (held["until"] > moment)
        if selection.also:
            allowed |= np.isin(held["id"], selection.also)
        if (selection.since, selection.latest) != (-NEVER, NEVER):
            allowed &= (held["at"] >= selection.since) & (held["at"] <= selection.latest)
        allowed &= ~self.withheld(selection)
        if selection.among is not None:
            allowed &= np.isin(held["id"], selection.among)
        if labels and allowed.any():
            allowed &= self._labels.passing(tx, held["id"], labels)
        return allowed

    def withheld(self, selection: Selection) -> NDArray[np.bool_]:
        """A mask of the items that a search must treat as if they were not there."""
        withheld = np.zeros(len(self.items), bool)
        if selection.hidden:
            withheld |= np.isin(self.items["thread"], selection.hidden)
        if selection.exclude:
            withheld |= np.isin(self.items["id"], selection.exclude)
        return withheld

    def word_bits(self, tx: Transaction, chosen: NDArray[np.intp]) -> list[bytes]:
        """The sign bits of these passages' words. They are read on first use."""
        if self._word_bytes > WORD_BITS_KEPT:
            self._word_bits, self._word_bytes = {}, 0
        wanted = chosen.tolist()
        if missing := [passage for passage in wanted if passage not in self._word_bits]:
            rows = self.passages["item"][missing]
            ids, positions = self.items["id"][rows], missing - self.items["first"][rows]
            addresses = list(zip(ids.tolist(), positions.tolist(), strict=True))
            read = passages.word_bits(tx, self._embedder, addresses)
            self._word_bits.update(zip(missing, read, strict=True))
            self._word_bytes += sum(map(len, read)) + ENTRY_BYTES * len(read)
        return [self._word_bits[passage] for passage in wanted]

    def holders(
        self, counted: NDArray[np.bool_], *groups: Sequence[int]
    ) -> list[list[NDArray[np.intp]]]:
        """For each term of each group, the counted passages that hold it, in rising order."""
        every = self._postings.rows([term for terms in groups for term in terms])
        found = iter(every if counted.all() else [rows[counted[rows]] for rows in every])
        return [list(islice(found, len(terms))) for terms in groups]

    def counts(self, terms: Sequence[int], held: Sequence[Sized], counted: int) -> Counts:
        """`held` is what `holders` gave for these terms, among so many passages."""
        if self._among is None:
            return Counts(counted, np.array([len(rows) for rows in held], np.intp))
        holders = [self._among.holders[term] for term in terms]
        return Counts(self._among.passages, np.array(holders, np.intp))

    def vectors(self, rows: NDArray[np.intp]) -> NDArray[np.float32]:
        """One unit vector for each of these items. A long one has the mean of its passages'."""
        every, first, count = self.passages["vector"], self.items["first"], self.items["count"]
        vectors: NDArray[np.float32] = every[first[rows]]
        for place in np.flatnonzero(count[rows] > 1):
            row = rows[place]
            total = every[first[row] : first[row] + count[row]].sum(axis=0)
            vectors[place] = total / max(np.linalg.norm(total), 1e-9)
        return vectors

    def make_room_for(self, dimensions: int) -> None:
        """Give owed vectors their length, which is not known while all of them are owed."""
        if dimensions and not self.passages["vector"].shape[1]:
            self._zero_vectors(dimensions)

    def catch_up(self, tx: Transaction, embedder: str) -> bool:
        """Apply what has changed. False means that it takes a new `Corpus` to be level again."""
        if (tx.scope, embedder) != (self._scope, self._embedder):
            return False
        if items.stamp_of(tx, self._revision) != self._stamp:
            return False  # the database was restored, or this is too far behind
        if tx.revision == self._revision:
            return True
        changed = items.changed_since(tx, self._revision)
        if changed is None or not len(self.items):
            return False
        rows = passages.for_corpus(tx, embedder, list(changed))
        known = self._rows_of(changed)
        present = {row[0] for row in rows}
        if any(id <= self.items["id"][-1] for id in present - known.keys()):
            return False  # an old item that had no text until now
        for id, row in known.items():
            self._blank(row)
            if id not in present:
                self.items.put(slice(row, row + 1), kind=GONE, thread=0)
        self._postings.add([self._take(rows)])
        self._labels.mark_changed(changed)
        self.turns = Turns(self.items)
        self._revision, self._stamp = tx.revision, items.stamp_of(tx, tx.revision)
        return len(self.passages) <= self.live + self.live // 4 + 64

    def _passages_of(self, row: int) -> range:
        first = int(self.items["first"][row])
        return range(first, first + int(self.items["count"][row]))

    def _rows_of(self, ids: Collection[int]) -> dict[int, int]:
        held, kinds = self.items["id"], self.items["kind"]
        rows = zip(ids, held.searchsorted(list(ids)).tolist(), strict=True)
        return {id: at for id, at in rows if at < len(held) and held[at] == id and kinds[at]}

    def _take(self, rows: list[tuple[Any, ...]]) -> NDArray[np.uint64]:
        """Add passages, add or overwrite their items, and give the keys for the postings."""
        if not rows:
            return np.empty(0, np.uint64)
        ids, kinds, *plain, marks, lengths, vectors, stored, sections = zip(*rows, strict=True)
        distinct, starts, counts = np.unique(ids, return_index=True, return_counts=True)
        owners = self.items["id"].searchsorted(distinct)
        new = owners == len(self.items)
        owners[new] = self.items.grow(int(new.sum()))
        added = self._add_passages(np.repeat(owners, counts), lengths, vectors)
        names = ("at", "until", "thread", "by_assistant", "importance", "subject")
        self.items.put(
            owners,
            id=distinct,
            kind=[KINDS[kinds[start]] for start in starts.tolist()],
            traits=np.bitwise_or.reduceat(marks, starts),
            length=np.add.reduceat(lengths, starts),
            first=added[starts],
            count=counts,
            **{name: np.array(values)[starts] for name, values in zip(names, plain, strict=True)},
        )
        self._note_traits(owners)
        terms = list(map(self._with_section, stored, sections))
        holders = np.repeat(added, [len(blob) // 4 for blob in terms])
        return Postings.keys(np.frombuffer(b"".join(terms), "<u4"), holders)

    def _note_traits(self, rows: NDArray[np.intp]) -> None:
        kinds, marks = self.items["kind"][rows], self.items["traits"][rows]
        from_user = (kinds == KINDS["message"]) & ~self.items["by_assistant"][rows]
        self.items.put(rows, detail=from_user * traits.detail(marks, self.items["length"][rows]))
        stated = from_user | (kinds == KINDS["fact"])
        self.changes.update(rows[stated & (marks & traits.CHANGE > 0)].tolist())

    def _with_section(self, terms: bytes, section: str | None) -> bytes:
        """A section's words are added here, so that moving a fact takes no embedding."""
        if section is None:
            return terms
        more = terms_of(section).difference(np.frombuffer(terms, "<u4").tolist())
        return terms + np.array(list(more), "<u4").tobytes()

    def _add_passages(
        self, owners: NDArray[np.intp], lengths: Sequence[int], vectors: Sequence[bytes]
    ) -> NDArray[np.intp]:
        if not len(self.passages):
            types = {
                "item": np.intp,
                "length": np.float32,
                "live": np.bool_,
                "unembedded": np.bool_,
            }
            self.passages = Columns(types, self._room)
            self._zero_vectors(0)
        self.make_room_for(max(map(len, vectors)) // 2)
        added = self.passages.grow(len(owners))
        unembedded = [not vector for vector in vectors]
        self.passages.put(added, item=owners, length=lengths, live=True, unembedded=unembedded)
        passages.unpack(vectors, out=self.passages["vector"][added[0] :])
        self.passages.put(added, signs=bits.signs_of(self.passages["vector"][added[0] :]))
        self.live += len(added)
        return added

    def _zero_vectors(self, dimensions: int) -> None:
        zeros = np.zeros((1, dimensions), np.float32)
        self.passages.zero("vector", zeros[0])
        self.passages.zero("signs", bits.signs_of(zeros)[0], order="F")  # read a column at a time

    def _blank(self, row: int) -> None:
        own = self._passages_of(row)
        self.passages.put(slice(own.start, own.stop), live=False, vector=0)
        self.changes.discard(row)
        self.live -= len(own)
