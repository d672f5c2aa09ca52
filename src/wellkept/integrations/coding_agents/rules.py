"""Which repositories are left out of capture, and how long it is kept. All hosts share this."""

import json
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from platformdirs import user_config_path

from wellkept import InvalidInput, limits
from wellkept.projects import project_name


def rules_file() -> Path:
    return user_config_path("wellkept", False) / "capture.json"


@dataclass(frozen=True)
class CaptureRules:
    exclude: tuple[str, ...] = ()  # full paths
    ttl_days: float | None = None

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
                return cls(tuple(paths), days)
        raise InvalidInput(
            f'{file} must hold "exclude", a list of full paths, and "ttl_days", null or a number '
            f"of days up to {limits.SPAN_DAYS:,}."
        )

    @property
    def ttl(self) -> timedelta | None:
        return None if self.ttl_days is None else timedelta(days=self.ttl_days)

    def allow(self, folder: Path) -> bool:
        """Whether neither the folder nor its repository is in or under an excluded path."""
        places = folder.resolve(), Path(project_name(folder))
        return not any(place.is_relative_to(path) for place in places for path in self.exclude)
