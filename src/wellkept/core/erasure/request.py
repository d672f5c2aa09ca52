"""What an erasure is to take from one scope."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from wellkept.core.erasure.statement import Closeness, Copies, ForgottenText


@dataclass(frozen=True, eq=False)
class Target:
    """One thing to forget: the ids of its versions, and of the messages that it was taken from."""

    ids: frozenset[int]
    statement: ForgottenText
    sources: frozenset[int] = frozenset()
    vectors: Sequence[NDArray[np.float32]] = ()


class TargetIndex:
    """Finds targets by one of their parts, so that no turn is compared with all of them."""

    def __init__(self, targets: Iterable[Target], parts: Callable[[Target], Set[Hashable]]) -> None:
        self._having: dict[Hashable, list[Target]] = defaultdict(list)
        for target in targets:
            for part in parts(target):
                self._having[part].append(target)

    def having(self, parts: Iterable[Hashable]) -> set[Target]:
        return {target for part in parts for target in self._having.get(part, ())}


@dataclass
class ErasureRequest:
    """The sets grow as the plan is made."""

    gone: set[int]  # items that go whole
    named: Set[int] = frozenset()  # those of them that the caller named, with their versions
    targets: Sequence[Target] = ()
    copies: Copies = field(default_factory=lambda: Copies(()))
    picked: Set[int] = frozenset()  # items that the caller says tell it, in some sentences
    kept: Set[int] = frozenset()  # items that the caller wants left as they are
    closeness: Closeness | None = None
    unexplained: Set[int] = frozenset()  # facts whose reason came from a message that goes
    foreign: Set[int] = frozenset()  # items of another scope that go, or lose text
    spares_user: bool = False  # what the scope's user said stays, whatever it tells
    outdated: set[int] = field(default_factory=set)  # items whose recalled copies go
    holders: set[int] = field(default_factory=set)  # items that may hold a word-for-word copy

    @cached_property
    def by_id(self) -> TargetIndex:
        return TargetIndex(self.targets, lambda target: target.ids)

    @cached_property
    def by_source(self) -> TargetIndex:
        return TargetIndex(self.targets, lambda target: target.sources)

    @cached_property
    def by_text(self) -> TargetIndex:
        return TargetIndex(self.targets, lambda target: target.statement.texts)

    @cached_property
    def by_key_word(self) -> TargetIndex:
        return TargetIndex(self.targets, lambda target: target.statement.keys)
