"""What an import was asked to do, and what it has done so far."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import PurePath

from wellkept.core import checks
from wellkept.core.transfer.reports import Imported, Skipped
from wellkept.records import Scope
from wellkept.search.index import Progress

NOBODY = Scope("default")


@dataclass(frozen=True)
class Options:
    """The arguments of `import_`. `into` holds the parts of a scope that replace the file's."""

    into: Mapping[str, str]
    thread: str | None = None
    allow_secrets: bool = False
    include_forgotten: bool = False
    exclude_projects: tuple[str, ...] = ()
    ttl: int | None = None
    keep_ids: bool = True
    defer: bool = False
    progress: Progress | None = None

    def __post_init__(self) -> None:
        for part, name in self.into.items():
            checks.name(name, part)
        checks.optional_name(self.thread, "thread")
        for flag in ("allow_secrets", "include_forgotten", "keep_ids", "defer"):
            checks.flag(getattr(self, flag), flag)

    def excludes(self, project: str) -> bool:
        """Return whether a project is excluded, or is a folder under one that is."""
        return any(PurePath(project).is_relative_to(each) for each in self.exclude_projects)

    def scope(self, origin: Scope = NOBODY) -> Scope:
        return replace(origin, **self.into)


class Tally:
    def __init__(self) -> None:
        self.formats: dict[str, None] = {}
        self.scopes: dict[Scope, None] = {}
        self.skipped: list[Skipped] = []
        self.outcomes = Counter[str]()
        self.renumbered = False

    def skip(self, position: str, reason: str) -> None:
        self.skipped.append(Skipped(position, reason))

    def report(self) -> Imported:
        return Imported(
            format=", ".join(self.formats) or "empty",
            skipped=tuple(self.skipped),
            scopes=tuple(self.scopes),
            renumbered=self.renumbered,
            **{
                n: self.outcomes[n] for n in ("added", "present", "forgotten", "removed", "threads")
            },
        )
