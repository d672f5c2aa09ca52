"""After a switch of embedder, reads old turns again for what the last reader could not follow."""

from itertools import islice

from wellkept.core.engine import Engine, Scoped
from wellkept.core.promotion import in_order
from wellkept.core.promotion.without_model import BATCH, Promoter
from wellkept.core.threads import off_record
from wellkept.search.index import Progress
from wellkept.search.labelling import Labeller
from wellkept.storage import passages, scopes, threads
from wellkept.storage.stored import StoredThread


def reread(engine: Engine, progress: Progress | None) -> None:
    """Do so if it is still owed. What is read twice changes nothing, so it may be cut short."""
    with engine.store.read() as tx:
        if not tx.setting(passages.SWITCHED):
            return
        everyone = scopes.with_items(tx) if Labeller(engine.index.embedder).knows_meanings else []
    handles = [Scoped(engine, scope) for scope in everyone]
    every = [(scoped, thread) for scoped in handles for thread in in_order(scoped)]
    for done, (scoped, thread) in enumerate(every, 1):
        labeller = Labeller(engine.index.embedder)
        _mark_off_record(scoped, thread, labeller)
        chosen = engine.topics.difference((thread.left_out or "").split())
        Promoter(scoped, thread.name, (), chosen, labeller).read_again()
        if progress:
            progress(done, len(every))
    with engine.store.write() as tx:
        tx.set_setting(passages.SWITCHED, None)


def _mark_off_record(scoped: Scoped, thread: StoredThread, labeller: Labeller) -> None:
    after = 0
    while True:
        with scoped.read() as tx:
            batch = list(islice(threads.messages(tx, thread.id, after=after), BATCH))
        if not batch:
            return
        wishes = off_record.wishes(batch, labeller)
        with scoped.write() as tx:
            off_record.mark(tx, batch, wishes)
        after = batch[-1].id
