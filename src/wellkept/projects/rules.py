"""What capture and import leave out, how long agents' threads are kept, and what makes facts."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from platformdirs import user_config_path

from wellkept import limits
from wellkept.errors import InvalidInput
from wellkept.projects import Folder, is_path, project_name


def rules_file() -> Path:
    return user_config_path("wellkept", False) / "capture.json"


@dataclass(frozen=True)
class CaptureRules:
    exclude: tuple[str, ...] = ()  # full paths
    ttl_days: float | None = None
    topics: tuple[str, ...] | None = None  # of the facts that capture makes; None is all

    @classmethod
    def saved(cls) -> "CaptureRules":
        """The rules that `setup` saved, if it has run."""
        return cls.read(rules_file()) if os.path.exists(rules_file()) else cls()  # noqa: PTH110

    @classmethod
    def read(cls, file: Path) -> "CaptureRules":
        try:
            written = json.loads(file.read_bytes())
        except (ValueError, RecursionError) as error:
            raise InvalidInput(f"{file} is not valid JSON: {error}.") from None
        match written:
            case {"exclude": list(paths), "ttl_days": None | int() | float() as days} if all(
                isinstance(path, str) and Path(path).is_absolute() for path in paths
            ) and (days is None or 0 < days <= limits.SPAN_DAYS):
                return cls(tuple(paths), days, _topics(file, written.get("topics")))
        raise InvalidInput(
            f'{file} must hold "exclude", a list of full paths, and "ttl_days", null or a number '
            f"of days up to {limits.SPAN_DAYS:,}."
        )

    @property
    def ttl(self) -> timedelta | None:
        return None if self.ttl_days is None else timedelta(days=self.ttl_days)

    def allow(self, path: Folder) -> bool:
        """Whether neither the path nor its repository is in or under an excluded folder."""
        if not self.exclude:
            return True
        places = [Path(path)]
        if is_path(str(path)):
            with suppress(OSError, RuntimeError):  # any word of a command is tried as a path
                places += Path(path).resolve(), Path(project_name(path))
        return not any(place.is_relative_to(each) for place in places for each in self.exclude)

    def exclude_part_of(self, folder: Path) -> bool:
        return any(Path(each).is_relative_to(folder.resolve()) for each in self.exclude)


def _topics(file: Path, names: object) -> tuple[str, ...] | None:
    if names is None:
        return None
    if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise InvalidInput(f'In {file}, "topics" must be null or a list of names.')
    return tuple(names)
