"""Tests the tags and metadata of a whole scope at once. Each field is read when first asked for."""

from collections.abc import Collection, Hashable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from wellkept.search.columns import Columns
from wellkept.search.labels import UNREACHABLE, Condition, Labels, Membership, Path, key_at
from wellkept.storage import Transaction, items
from wellkept.storage.items import Labelled

FIELDS_KEPT = 16
BYTES_A_VALUE = 200  # roughly, for a distinct value and its entry in a dictionary

Flags = NDArray[np.bool_]
Rows = NDArray[np.intp]


class _Coded:
    """A value for each row, kept as one code for each distinct value."""

    def __init__(self) -> None:
        self.rows = Columns({"code": np.intp})
        self.codes: dict[Hashable, int] = {}

    def add(self, value: Hashable) -> tuple[int, bool]:
        """A value's code, and whether it is new."""
        count = len(self.codes)
        code = self.codes.setdefault(value, count)
        return code, code == count

    def having(self, codes: Sequence[int] | Rows) -> Flags:
        wanted = np.zeros(len(self.codes) + 1, bool)
        wanted[codes] = True
        return wanted.take(self.rows["code"])

    def among(self, values: Iterable[Hashable]) -> Flags:
        return self.having([self.codes[value] for value in values if value in self.codes])


class _Tags:
    def __init__(self) -> None:
        self.coded = _Coded()
        self._codes_with: dict[str, list[int]] = {}

    def encode(self, groups: list[Labelled]) -> list[int]:
        added = [self.coded.add(group.tags) for group in groups]
        for group, (code, is_new) in zip(groups, added, strict=True):
            for tag in group.tags if is_new else ():
                self._codes_with.setdefault(tag, []).append(code)
        return [code for code, _ in added]

    def passing(self, tag: str) -> Flags:
        return self.coded.having(self._codes_with.get(tag, []))


class _Field:
    def __init__(self, path: Path) -> None:
        self.coded = _Coded()
        self._path = path
        # Python's own numbers and strings, so that they compare exactly as in `Labels.passes`.
        self._values: dict[type, Columns] = {
            family: Columns({"code": np.intp, "value": object}) for family in (float, str)
        }

    def encode(self, groups: list[Labelled]) -> list[int]:
        keys = [key_at(group.metadata, self._path) for group in groups]
        added = list(map(self.coded.add, keys))
        for family, known in self._values.items():
            new = {
                code: value
                for (of, value), (code, is_new) in zip(keys, added, strict=True)
                if is_new and of is family
            }
            values = np.array(list(new.values()), object)
            known.put(known.grow(len(new)), code=list(new), value=values)
        return [code for code, _ in added]

    def passing(self, condition: Condition) -> Flags:
        if not isinstance(condition, Membership):
            family, bound = condition.bound
            known = self._values[family]
            passed = condition.compare(known["value"], np.array(bound, object))
            return self.coded.having(known["code"][passed])
        if condition.wanted:
            return self.coded.among(condition.options)
        return ~self.coded.among([*condition.options, UNREACHABLE])


class LabelIndex:
    """The labels that searches have asked about, by the rows of one corpus."""

    def __init__(self) -> None:
        self._tags: list[_Tags] = []  # one, once a search has asked for a tag
        self._fields: dict[Path, _Field] = {}
        self._changed: set[int] = set()

    @property
    def nbytes(self) -> int:
        coded = [part.coded for part in self._parts()]
        return sum(each.rows.nbytes + BYTES_A_VALUE * len(each.codes) for each in coded)

    def mark_changed(self, ids: Collection[int]) -> None:
        if self._parts():
            self._changed.update(ids)

    def passing(self, tx: Transaction, ids: NDArray[np.int64], labels: Labels) -> Flags:
        """A mask of the corpus's rows that pass. `ids` has the id of each row."""
        paths = {condition.path for condition in labels.conditions}
        if len(paths | self._fields.keys()) > FIELDS_KEPT:
            self._fields = {path: self._fields[path] for path in paths & self._fields.keys()}
        if self._changed:
            _fill(self._parts(), ids, items.by_labels(tx, self._changed))
            self._changed.clear()
        fields = {path: _Field(path) for path in paths - self._fields.keys()}
        tags = [_Tags()] if labels.tags and not self._tags else []
        if fields or tags:
            _fill([*fields.values(), *tags], ids, items.by_labels(tx))
            self._fields |= fields
            self._tags += tags

        passed = np.ones(len(ids), bool)
        for tag in labels.tags:
            passed &= self._tags[0].passing(tag)
        for condition in labels.conditions:
            passed &= self._fields[condition.path].passing(condition)
        return passed

    def _parts(self) -> list[_Tags | _Field]:
        return [*self._fields.values(), *self._tags]


def _fill(parts: list[_Tags | _Field], ids: NDArray[np.int64], groups: list[Labelled]) -> None:
    read = np.array([id for group in groups for id in group.ids], np.int64)
    rows = ids.searchsorted(read)
    held = ids.take(rows, mode="clip") == read  # an item with no text has no row
    counts = np.array([len(group.ids) for group in groups], np.intp)
    for part in parts:
        codes = part.coded.rows
        codes.put(codes.grow(len(ids) - len(codes)), code=0)
        codes.put(rows[held], code=np.repeat(part.encode(groups), counts)[held])
