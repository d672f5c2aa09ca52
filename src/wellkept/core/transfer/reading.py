"""The first step of an import: a file's records checked. The store is not touched."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import chain, islice
from typing import Any

from wellkept import limits
from wellkept.core import checks, facts, messages
from wellkept.core.engine import Engine
from wellkept.core.transfer.native_records import NativeRecords, Order, Stored, type_of
from wellkept.core.transfer.tally import NOBODY, Options, Tally
from wellkept.core.versions import Draft
from wellkept.errors import InvalidInput, SecretRefused
from wellkept.formats import foreign, native
from wellkept.formats.json_files import Value, at_position
from wellkept.formats.native import Record
from wellkept.records import Scope
from wellkept.search.index import Prepared
from wellkept.storage.marks import Mark
from wellkept.storage.origins import Origin
from wellkept.storage.stored import StoredItem, digest, to_json


@dataclass(frozen=True, slots=True)
class IncomingRecord:
    """A checked record of a file, with its passages once it has been embedded."""

    position: str
    scope: Scope
    record: Stored
    dated: bool = True
    thread: str = ""  # the name, for a message from another tool
    known_as: int = 0  # such a message's digest
    prepared: Prepared = field(default_factory=list)

    @property
    def is_item(self) -> bool:
        return isinstance(self.record, StoredItem)

    @property
    def item(self) -> StoredItem:
        assert isinstance(self.record, StoredItem)
        return self.record


class FileReader:
    """Reads one file. `thread` is for the messages that name none."""

    def __init__(self, engine: Engine, options: Options, thread: str, tally: Tally) -> None:
        self._engine, self._options, self._thread = engine, options, thread
        self._sources: dict[Scope, Scope | None] = {}
        self._transcripts: dict[tuple[Scope, str], int] = {}  # a digest of each one so far
        self.native = NativeRecords(engine)
        self.last_id = 0
        # These stand after a scope's items in an export, but are needed to restore them.
        self.marks: dict[Scope, list[Mark]] = defaultdict(list)
        self.origins: dict[Scope, list[Origin]] = defaultdict(list)
        self.format = "empty"
        self.tally = tally

    def read(self, values: Iterator[Value]) -> Iterator[IncomingRecord]:
        first = next(values)
        line, value = first
        if native.is_header(value):
            return self._from_export(value, ((f"Line {n}", record) for n, record in values))
        if line is None and isinstance(value, list | Iterator):
            opening = list(islice(rest := iter(value), 1))
            if opening and native.is_header(opening[0]):
                listed = ((f"Record {n}", record) for n, record in enumerate(rest, 2))
                return self._from_export(opening[0], listed)
            first = None, chain(opening, rest)
        return self._from_another_tool(chain([first], values))

    def _from_another_tool(self, values: Iterable[Value]) -> Iterator[IncomingRecord]:
        for self.format, position, call in foreign.read(values):
            with at_position(position):
                whose = None if call.user is None else Scope(checks.name(call.user, "user_id"))
                if call.message:
                    yield self._message(position, self._destination(whose), call)
                elif isinstance(text := call.arguments["text"], str) and not text.strip():
                    self.tally.skip(position, "It is empty.")
                elif self._admits(position, (draft := self._fact(**call.arguments)).item):
                    yield IncomingRecord(
                        position, self._destination(whose), draft.item, draft.dated
                    )

    def _fact(self, until: date | None = None, **arguments: Any) -> Draft:
        draft = facts.draft(self._engine, **arguments, allow_secrets=True)
        if until is None:
            return draft
        end = self._engine.clock.last(until, "The expiry", 0)
        # A fact that has expired began before that, even if the file does not say when.
        item = replace(draft.item, at=min(draft.item.at, end - 1), until=end)
        return replace(draft, item=item, dated=draft.dated or item.at != draft.item.at)

    def _message(self, position: str, scope: Scope, call: foreign.ForeignRecord) -> IncomingRecord:
        """A message has no id, so it is known by its thread and by all that came before it."""
        item = messages.draft(self._engine.clock, **call.arguments)
        thread = self._thread_name(call.thread)
        so_far = self._transcripts.get((scope, thread), thread)
        known_as = digest(to_json([so_far, item.role, item.content]))
        self._transcripts[scope, thread] = known_as
        return IncomingRecord(position, scope, item, thread=thread, known_as=known_as)

    def _thread_name(self, given: object) -> str:
        if isinstance(given, tuple):
            given = "-".join(map(str, [self._thread, *given]))
        return checks.name(given or self._thread, "A thread's id")

    def _destination(self, origin: Scope | None) -> Scope:
        scope = self._options.scope(origin or NOBODY)
        earlier = self._sources.get(scope)
        if origin and earlier and (origin != earlier or self.format == native.HEADER):
            raise InvalidInput(
                f"{_named(earlier)} and {_named(origin)} would be mixed into one scope. "
                "Import the file without choosing a user or project, or split it."
            )
        self._sources[scope], self.tally.scopes[scope] = origin or earlier, None
        return scope

    def _admits(self, position: str, fact: StoredItem) -> bool:
        try:
            self._engine.refuse_secrets(fact, self._options.allow_secrets)
        except SecretRefused as refusal:
            self.tally.skip(position, str(refusal))
            return False
        return True

    def _from_export(
        self, header: Record, values: Iterator[tuple[str, Any]]
    ) -> Iterator[IncomingRecord]:
        self.format = native.HEADER
        with at_position("The header"):
            if (version := checks.whole(header.get("version"), "version", 1, 999)) > native.VERSION:
                raise InvalidInput(f"this export has version {version}. Upgrade wellkept.")
            self.last_id = checks.whole(header.get("last_id", 0), "last_id", 0, limits.ID)
        scope, order = None, Order()
        for position, record in values:
            with at_position(position):
                if record == {"type": native.END}:
                    if next(values, None):
                        raise InvalidInput("the export ends here, but the file goes on.")
                    return
                type = type_of(record)
                if type == "scope":
                    names = (checks.name(record.get(n), n) for n in native.FIELDS["scope"])
                    scope, order = self._destination(Scope(*names)), Order()
                    continue
                if scope is None:
                    raise InvalidInput("a scope must come before what it holds.")
                order.require(checked := self.native.checked(type, record))
                if isinstance(checked, Origin):
                    self.origins[scope].append(checked)
                    continue
                if isinstance(checked, Mark):
                    self.marks[scope].append(checked)
                yield IncomingRecord(position, scope, checked)
        raise InvalidInput("This export was cut short: its last line, of type 'end', is missing.")


def _named(scope: Scope) -> str:
    whose = f"shared scope {scope.shared!r}" if scope.shared else f"user {scope.user!r}"
    return f"{whose} (project {scope.project!r}, environment {scope.environment!r})"
