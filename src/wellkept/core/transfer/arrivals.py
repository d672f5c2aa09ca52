"""The first step of an import: a file's records as checked rows. The store is not touched."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import IO, Any

from wellkept.core import checks
from wellkept.core.engine import Engine
from wellkept.core.indexing import Prepared
from wellkept.core.threads import messages
from wellkept.core.transfer.export_rows import LARGEST_ID, ExportRows, Order, type_of
from wellkept.core.transfer.reports import Skipped
from wellkept.errors import InvalidInput, SecretRefused
from wellkept.formats import foreign, json_files, native
from wellkept.formats.foreign import at_position
from wellkept.formats.native import Record
from wellkept.records import Scope
from wellkept.storage.store import Row

NOBODY = Scope("default")


@dataclass(frozen=True, slots=True)
class Arrival:
    """A row on its way in, with its passages once it has been embedded."""

    position: str
    scope: Scope
    type: str
    row: Row
    prepared: Prepared = field(default_factory=list)


class Intake(ExportRows):
    """Reads one file. `place` gives the scope that one of the file's scopes goes into."""

    def __init__(
        self, engine: Engine, place: Callable[[Scope], Scope], thread: str, allow_secrets: bool
    ) -> None:
        super().__init__(engine, NOBODY)
        self._place, self._thread, self._allow_secrets = place, thread, allow_secrets
        self.format = "empty"
        self.skipped: list[Skipped] = []
        self.origins: dict[Scope, Scope | None] = {}

    def arrivals(self, file: IO[str]) -> Iterator[Arrival]:
        values = json_files.values(file)
        first = next(values)
        line, value = first
        if native.is_header(value):
            return self._from_export(value, ((f"Line {n}", record) for n, record in values))
        if line is None and isinstance(value, list) and value and native.is_header(value[0]):
            listed = ((f"Record {n}", record) for n, record in enumerate(value[1:], 2))
            return self._from_export(value[0], listed)
        return self._from_another_tool(chain([first], values))

    def _from_another_tool(self, values: Iterable[tuple[int | None, Any]]) -> Iterator[Arrival]:
        for self.format, position, call in foreign.read(values):
            with at_position(position):
                whose = None if call.user is None else Scope(checks.name(call.user, "user_id"))
                if call.message:
                    row = messages.draft(self._engine.clock, **call.arguments)
                    row["thread"] = self._thread_name(call.thread)
                elif isinstance(text := call.arguments["text"], str) and not text.strip():
                    self.skipped.append(Skipped(position, "It is empty."))
                    continue
                else:
                    row = self._draft(**call.arguments, allow_secrets=True).row
                if self._admits(position, row):
                    yield Arrival(position, self._destination(whose), row["kind"], row)

    def _thread_name(self, given: object) -> str:
        numbered = f"{self._thread}-{given}" if isinstance(given, int) else given
        return checks.name(numbered or self._thread, "A thread's id")

    def _destination(self, origin: Scope | None) -> Scope:
        scope = self._place(origin or NOBODY)
        earlier = self.origins.get(scope)
        if origin and earlier and (origin != earlier or self.format == native.HEADER):
            raise InvalidInput(
                f"{earlier} and {origin} would be mixed into one scope. "
                "Import the file without choosing a user or project, or split it."
            )
        self.origins[scope] = origin or earlier
        return scope

    def _admits(self, position: str, row: Row) -> bool:
        try:
            if row.get("kind") in ("fact", "log"):
                self._refuse_secrets(row, self._allow_secrets)
        except SecretRefused as refusal:
            self.skipped.append(Skipped(position, str(refusal)))
            return False
        return True

    def _from_export(self, header: Record, values: Iterator[tuple[str, Any]]) -> Iterator[Arrival]:
        self.format = native.HEADER
        with at_position("The header"):
            if (version := checks.whole(header.get("version"), "version", 1, 999)) > native.VERSION:
                raise InvalidInput(f"this export has version {version}. Upgrade wellkept.")
            self.highest_id = checks.whole(header.get("last_id", 0), "last_id", 0, LARGEST_ID)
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
                order.require(type, row := self._row(type, record))
                if self._admits(position, row):
                    yield Arrival(position, scope, type, row)
        raise InvalidInput("This export was cut short: its last line, of type 'end', is missing.")
