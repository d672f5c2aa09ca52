"""A bounded cache of corpora, which never serves what another process has changed."""

from collections import OrderedDict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

from wellkept import forks
from wellkept.records import Scope
from wellkept.search.corpus import Corpus
from wellkept.storage import shortlist
from wellkept.storage.passages import embedder_code, require_embedder
from wellkept.storage.store import Store, Transaction

SLOT_BYTES = 12_000  # the objects around a scope's arrays, which even an empty one has


@dataclass
class _Slot:
    lock: forks.Lock = field(default_factory=forks.Lock)
    corpus: Corpus | None = None
    nbytes: int = 0


class CorpusCache:
    """The corpora of the scopes searched most recently, each checked before every use.

    They take up to `most_bytes`, but the latest is kept even if it alone is larger.
    """

    def __init__(self, store: Store, most_bytes: int) -> None:
        self._store, self._most_bytes = store, most_bytes
        self._lock = forks.Lock()
        self._kept: OrderedDict[Scope, _Slot] = OrderedDict()
        self._nbytes = 0

    @contextmanager
    def open(self, scope: Scope, embedder: str) -> Iterator[tuple[Transaction, Corpus | None]]:
        """A snapshot of the scope and a corpus that matches it, for this thread alone.

        A scope that is too large to hold gives no corpus, and is searched by shortlist.
        """
        with self._lock:
            slot = self._kept.setdefault(scope, _Slot())
            self._kept.move_to_end(scope)
        # The lock comes before the snapshot, so that a snapshot is never older than the corpus.
        with ExitStack() as turn, ExitStack() as snapshot:
            turn.enter_context(slot.lock)
            turn.callback(self._make_room, scope, slot)  # last: a search adds to its corpus
            tx = snapshot.enter_context(self._store.read(scope))
            require_embedder(tx, embedder)
            if shortlist.is_large(tx, embedder_code(embedder)):
                slot.corpus = None
                turn.close()
                yield tx, None
                return
            corpus, slot.corpus = slot.corpus, None  # one that fails half-way is not used again
            if corpus is None or not corpus.catch_up(tx, embedder):
                del corpus  # so that the old and the new are not in memory together
                corpus = Corpus(tx, embedder)
            slot.corpus = corpus
            yield tx, corpus

    @property
    def is_empty(self) -> bool:
        return not self._kept

    def _make_room(self, scope: Scope, slot: _Slot) -> None:
        nbytes = SLOT_BYTES + (slot.corpus.nbytes if slot.corpus else 0)
        with self._lock:
            if self._kept.get(scope) is slot:
                self._nbytes += nbytes - slot.nbytes
                slot.nbytes = nbytes
            while len(self._kept) > 1 and self._nbytes > self._most_bytes:
                self._nbytes -= self._kept.popitem(last=False)[1].nbytes
