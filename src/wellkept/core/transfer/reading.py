"""The first step of an import: a file's records checked. The store is not touched."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import IO, Any

from wellkept.core import checks, facts, messages
from wellkept.core.engine import Engine
from wellkept.core.transfer.native_records import LARGEST_ID, NativeRecords, Order, Stored, type_of
from wellkept.core.transfer.reports import Skipped
from wellkept.core.versions import Draft
from wellkept.errors import InvalidInput, SecretRefused
from wellkept.formats import foreign, json_files, native
from wellkept.formats.foreign import at_position
from wellkept.formats.native import Record
from wellkept.records import Scope
from wellkept.search.index import Prepared
from wellkept.storage.stored import StoredItem

NOBODY = Scope("default")


@dataclass(frozen=True, slots=True)
class Incoming:
    """A checked record of a file, with its passages once it has been embedded."""

    position: str
    scope: Scope
    record: Stored
    thread: str = ""  # the name, for a message from another tool
    dated: bool = True
    prepared: Prepared = field(default_factory=list)

    @property
    def is_item(self) -> bool:
        return isinstance(self.record, StoredItem)

    @property
    def item(self) -> StoredItem:
        assert isinstance(self.record, StoredItem)
        return self.record


class Reader:
    """Reads one file. `into` holds the parts of a scope that take the place of the file's."""

    def __init__(
        self, engine: Engine, into: Mapping[str, str], thread: str, allow_secrets: bool
    ) -> None:
        self._engine, self._into = engine, into
        self._thread, self._allow_secrets = thread, allow_secrets
        self.native = NativeRecords(engine)
        self.format = "empty"
        self.skipped: list[Skipped] = []
        self.origins: dict[Scope, Scope | None] = {}

    def read(self, file: IO[str]) -> Iterator[Incoming]:
        values = json_files.values(file)
        first = next(values)
        line, value = first
        if native.is_header(value):
            return self._from_export(value, ((f"Line {n}", record) for n, record in values))
        if line is None and isinstance(value, list) and value and native.is_header(value[0]):
            listed = ((f"Record {n}", record) for n, record in enumerate(value[1:], 2))
            return self._from_export(value[0], listed)
        return self._from_another_tool(chain([first], values))

    def _from_another_tool(self, values: Iterable[tuple[int | None, Any]]) -> Iterator[Incoming]:
        for self.format, position, call in foreign.read(values):
            with at_position(position):
                whose = None if call.user is None else Scope(checks.name(call.user, "user_id"))
                if call.message:
                    draft = Draft(messages.draft(self._engine.clock, **call.arguments))
                elif isinstance(text := call.arguments["text"], str) and not text.strip():
                    self.skipped.append(Skipped(position, "It is empty."))
                    continue
                else:
                    draft = facts.draft(self._engine, **call.arguments, allow_secrets=True)
                if self._admits(position, draft.item):
                    thread = self._thread_name(call.thread) if call.message else ""
                    yield Incoming(
                        position, self._destination(whose), draft.item, thread, draft.dated
                    )

    def _thread_name(self, given: object) -> str:
        numbered = f"{self._thread}-{given}" if isinstance(given, int) else given
        return checks.name(numbered or self._thread, "A thread's id")

    def _destination(self, origin: Scope | None) -> Scope:
        scope = replace(origin or NOBODY, **self._into)
        earlier = self.origins.get(scope)
        if origin and earlier and (origin != earlier or self.format == native.HEADER):
            raise InvalidInput(
                f"{earlier} and {origin} would be mixed into one scope. "
                "Import the file without choosing a user or project, or split it."
            )
        self.origins[scope] = origin or earlier
        return scope

    def _admits(self, position: str, record: Stored) -> bool:
        try:
            if isinstance(record, StoredItem) and record.kind in ("fact", "log"):
                self._engine.refuse_secrets(record, self._allow_secrets)
        except SecretRefused as refusal:
            self.skipped.append(Skipped(position, str(refusal)))
            return False
        return True

    def _from_export(self, header: Record, values: Iterator[tuple[str, Any]]) -> Iterator[Incoming]:
        self.format = native.HEADER
        with at_position("The header"):
            if (version := checks.whole(header.get("version"), "version", 1, 999)) > native.VERSION:
                raise InvalidInput(f"this export has version {version}. Upgrade wellkept.")
            last_id = header.get("last_id", 0)
            self.native.highest_id = checks.whole(last_id, "last_id", 0, LARGEST_ID)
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
                if self._admits(position, checked):
                    yield Incoming(position, scope, checked)
        raise InvalidInput("This export was cut short: its last line, of type 'end', is missing.")
