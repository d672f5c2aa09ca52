"""A bounded cache of corpora, which never serves what another process has changed."""

from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from threading import Lock, Thread

from wellkept.errors import WellkeptError
from wellkept.records import Scope
from wellkept.storage import shortlist
from wellkept.storage.corpus import Corpus, TermsOf
from wellkept.storage.passages import embedder_code, require_embedder
from wellkept.storage.shortlist import Probe
from wellkept.storage.store import Store, Transaction

SCOPES_KEPT = 1_000
BYTES_KEPT = 256 * 2**20  # the scope in use is kept even if it alone is larger


@dataclass
class _Slot:
    lock: Lock = field(default_factory=Lock)
    corpus: Corpus | None = None
    nbytes: int = 0


class Corpora:
    """The corpora of the scopes searched most recently, each checked before every use."""

    def __init__(self, store: Store, terms_of: TermsOf) -> None:
        self._store = store
        self._terms_of = terms_of
        self._lock = Lock()
        self._kept: OrderedDict[Scope, _Slot] = OrderedDict()
        self._nbytes = 0

    @contextmanager
    def open(
        self, scope: Scope, embedder: str, probe: Callable[[Transaction], Probe] | None = None
    ) -> Iterator[tuple[Transaction, Corpus]]:
        """A snapshot of the scope and a corpus that matches it, for this thread alone.

        With a `probe`, the corpus of a large scope may hold only what the database shortlists.
        """
        with self._lock:
            slot = self._kept.setdefault(scope, _Slot())
            self._kept.move_to_end(scope)
        # The lock comes before the snapshot, so that a snapshot is never older than the corpus.
        with ExitStack() as turn, ExitStack() as snapshot:
            turn.enter_context(slot.lock)
            tx = snapshot.enter_context(self._store.read(scope))
            require_embedder(tx, embedder)
            code = embedder_code(embedder)
            if probe and (size := shortlist.size_if_large(tx, code)):
                slot.corpus = None
                self._make_room(scope, slot, 0)
                turn.close()
                listed = shortlist.find(tx, code, size, probe(tx))
                yield tx, Corpus(tx, embedder, self._terms_of, listed)
                return
            corpus, slot.corpus = slot.corpus, None  # one that fails half-way is not used again
            if corpus is None or not corpus.catch_up(tx, embedder):
                del corpus  # so that the old and the new are not in memory together
                corpus = Corpus(tx, embedder, self._terms_of)
            slot.corpus = corpus
            self._make_room(scope, slot, corpus.nbytes)
            yield tx, corpus

    @contextmanager
    def preloading(self, scope: Scope, embedder: str) -> Iterator[None]:
        """The first search also has a model to load. Read the scope while the caller does that."""
        if self._kept:
            yield
            return

        def load() -> None:
            with suppress(WellkeptError):  # the search will raise it again
                with self._store.read(scope) as tx:
                    if shortlist.size_if_large(tx, embedder_code(embedder)):
                        return
                with self.open(scope, embedder):
                    pass

        loader = Thread(target=load, name="wellkept-preload")
        loader.start()
        try:
            yield
        finally:
            loader.join()

    def _make_room(self, scope: Scope, slot: _Slot, nbytes: int) -> None:
        with self._lock:
            if self._kept.get(scope) is slot:
                self._nbytes += nbytes - slot.nbytes
                slot.nbytes = nbytes
            while len(self._kept) > (1 if self._nbytes > BYTES_KEPT else SCOPES_KEPT):
                self._nbytes -= self._kept.popitem(last=False)[1].nbytes
