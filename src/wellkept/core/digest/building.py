"""Makes a thread's digest from the picks that fit."""

from collections.abc import Sequence
from pathlib import PurePath

from wellkept.core.digest import picks, turns
from wellkept.core.digest.picks import Pick
from wellkept.core.engine import Scoped
from wellkept.records import Digest, DigestLine
from wellkept.storage import threads

FRAME_CHARS = 20  # what it takes to show a quotation: a label and an id


def of_thread(scoped: Scoped, name: str, size: int, turn: int | None) -> Digest | None:
    with scoped.read() as tx:
        thread = threads.find(tx, name, scoped.now())
        if not thread or thread.private:
            return None
        stored = turns.of_thread(tx, thread) if turn is None else turns.around(tx, thread, turn)
        found = turns.quotable(tx, name, stored)
    parts: dict[str, list[DigestLine]] = {}
    for pick in sorted(_within(ranked(scoped, found), size), key=_order):
        message = pick.said.message
        text = pick.text.partition("`")[2].rpartition("`")[0] if pick.part == "files" else pick.text
        quotation = DigestLine(message.id, message.role, text or pick.text, message.at)
        parts.setdefault(pick.part, []).append(quotation)
    return Digest(name, **{part: tuple(quotations) for part, quotations in parts.items()})


def ranked(scoped: Scoped, found: Sequence[turns.DigestTurn]) -> list[Pick]:
    """Return what could be quoted of some turns. In a folder's project they are an agent's work."""
    is_work = PurePath(scoped.scope.project).is_absolute() or any(t.has_work for t in found)
    return picks.ranked(found, is_work)


def _within(worthiest_first: Sequence[Pick], size: int) -> list[Pick]:
    taken = []
    for pick in worthiest_first:
        if (cost := len(pick.text) + FRAME_CHARS) <= size:
            taken.append(pick)
            size -= cost
    return taken


def _order(pick: Pick) -> tuple[int, int]:
    return pick.said.message.id, pick.at[0]
