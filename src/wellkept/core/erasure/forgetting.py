"""`forget`, in each scope of one person that the caller reads.

All the scopes are planned in one snapshot, and then written one by one. Those that hold the named
items come last, so that an erasure that is cut short can be asked for again.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from wellkept import secrets
from wellkept.core import checks, included, tombstones
from wellkept.core.engine import Scoped
from wellkept.core.erasure import applying, linked, plan, report, resembling, targets
from wellkept.core.erasure.plan import ErasurePlan
from wellkept.core.erasure.request import ErasureRequest
from wellkept.core.erasure.targets import Choice, ErasureSubject
from wellkept.errors import InvalidInput, WellkeptError
from wellkept.models.embedders import encode
from wellkept.records import Forgotten, Scope
from wellkept.storage import Transaction, items, mentions, scopes


@dataclass(eq=False)
class _Part:
    """One scope's part in an erasure."""

    scoped: Scoped
    origin: included.Origin
    choice: Choice
    others: list[ErasureSubject] = field(
        default_factory=list
    )  # what is forgotten in the other scopes
    foreign: frozenset[int] = frozenset()  # the ids of what goes there, or loses text

    def make(self, tx: Transaction, locked: bool = False) -> ErasurePlan:
        closeness = None if locked else partial(_closeness, self.scoped)
        request = targets.request(self.scoped, tx, self.choice, self.others, closeness)
        return plan.make(tx, replace(request, foreign=self.foreign))

    def describe(self, tx: Transaction, made: ErasurePlan) -> Forgotten:
        now = self.scoped.now()
        return report.of(tx, made, resembling.find(tx, made, now), now, self.origin)

    def planner(self, tx: Transaction, locked: bool) -> tuple[ErasurePlan, Forgotten]:
        return (made := self.make(tx, locked)), self.describe(tx, made)

    def block_reimport(self, tx: Transaction, made: ErasurePlan) -> None:
        """Keep the texts from coming back by an import or a sync, even if this call ends here."""
        notes = (note for subject in self.others for note in subject.notes)
        tombstones.record(tx, [*made.lost_texts(), *notes], self.scoped.now())
        linked.block_reimport(tx, made, self.scoped.clock)

    def carry_out(self, draft: "Draft") -> "Draft":
        scoped = self.scoped
        made, told = applying.apply(
            scoped, self.planner, draft, scoped.erasing, self.block_reimport
        )
        if made.is_empty and any(subject.notes for subject in self.others):
            with scoped.write() as tx:
                self.block_reimport(tx, made)
        if reworded := [item.id for item in made.reworded]:
            with suppress(WellkeptError):  # their vectors then stay owed
                scoped.index.complete(scoped.scope, reworded)
        return made, told


Draft = tuple[ErasurePlan, Forgotten]


def forget(
    scoped: Scoped, ids: Iterable[int], also: Iterable[int], keep: Iterable[int], dry_run: bool
) -> Forgotten:
    """Erase items from the store, and then from the linked files."""
    dry_run = checks.flag(dry_run, "dry_run")
    choice = Choice(_ids(ids, "ids"), _ids(also, "also"), _ids(keep, "keep"))
    if both := choice.keep & (choice.ids | choice.also):
        raise InvalidInput(f"{min(both)} cannot be both forgotten and kept.")

    with scoped.read() as tx:
        drafts = _drafts(tx, _parts(tx, scoped, choice))
    own = [part.scoped.scope for part in drafts]
    elsewhere = _follow(scoped, drafts, skip=own, dry_run=dry_run)
    if not dry_run:
        for part in sorted(drafts, key=lambda part: bool(part.choice.ids)):
            drafts[part] = part.carry_out(drafts[part])
        elsewhere += _follow(scoped, drafts, again=True)
    reports = [
        linked.clean(part.scoped, made, told, dry_run) for part, (made, told) in drafts.items()
    ]
    named = {id for made, _ in drafts.values() for id in made.request.named}
    return replace(report.joined(reports, named), dry_run=dry_run, elsewhere=elsewhere)


def _parts(tx: Transaction, scoped: Scoped, choice: Choice) -> list[_Part]:
    """Share the ids out among the person's scopes. One that is in none of them is `NotFound`."""
    missing, parts = {*choice.ids, *choice.also, *choice.keep}, []
    for origin, each in included.of_same_person(scoped):
        with tx.visiting(each.scope):
            if not scopes.has_items(tx):
                continue
            here = {item.id for item in items.fetch(tx, list(missing), scoped.now())}
        missing -= here
        own = Choice(choice.ids & here, choice.also & here, choice.keep)
        parts.append(_Part(each, origin, own))
    if missing:
        raise scoped.not_found(tx, min(missing))
    return parts


def _drafts(tx: Transaction, parts: Sequence[_Part]) -> dict[_Part, Draft]:
    """Plan each scope, and again if it has recalled something that another turns out to lose."""
    for part in parts if parts[1:] else ():
        with tx.visiting(part.scoped.scope):
            subjects = targets.subjects(part.scoped, tx, part.choice)
        for other in parts:
            other.others += subjects if other is not part else ()

    plans: dict[_Part, ErasurePlan] = {}
    lost = {item.id for part in parts for subject in part.others for item in subject.versions}
    is_settled = False
    while not is_settled:
        is_settled = True
        for part in parts:
            with tx.visiting(part.scoped.scope):
                part.foreign = frozenset(lost)
                if part not in plans or mentions.naming(tx, lost - plans[part].request.outdated):
                    plans[part], is_settled = part.make(tx), False
                    lost |= plans[part].request.outdated

    drafts = {}
    for part, made in plans.items():
        with tx.visiting(part.scoped.scope):
            drafts[part] = made, part.describe(tx, made)
    return drafts


def _follow(
    scoped: Scoped,
    drafts: dict[_Part, Draft],
    *,
    skip: Sequence[Scope] = (),
    dry_run: bool = False,
    again: bool = False,
) -> int:
    made = {part.scoped.scope: each.request for part, (each, _) in drafts.items() if each.changes}
    whole = ErasureRequest(
        set(),
        targets=[target for each in made.values() if each.gone for target in each.targets],
        kept={id for each in made.values() for id in each.kept},
        outdated={id for each in made.values() for id in each.outdated},
    )
    return applying.follow(scoped.engine, made, whole, skip=skip, dry_run=dry_run, again=again)


def _ids(given: Iterable[int], what: str) -> frozenset[int]:
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise InvalidInput(f"{what} must be a list of ids.")
    return frozenset(map(checks.item_id, given))


def _closeness(scoped: Scoped, text: str, sentences: Sequence[str]) -> list[float]:
    """Cosines with a text. They are all 0 if the embedder fails, since erasure must go on."""
    try:
        texts = [secrets.redact(each) for each in (text, *sentences)]
        own, *others = (each.vector for each in encode(scoped.index.embedder, texts))
    except WellkeptError:
        return [0.0] * len(sentences)
    return [float(own @ other) for other in others]
