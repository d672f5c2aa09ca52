"""Answers an import that was made before from its report, if neither side has changed since."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from wellkept.core.engine import Engine
from wellkept.core.transfer.reports import Imported, Skipped
from wellkept.core.transfer.tally import Options
from wellkept.errors import StoreUnavailable
from wellkept.storage import finished_imports


def digest(engine: Engine, paths: Iterable[Path], names: list[str], options: Options) -> str:
    """Return a digest of all that decides what an import does, other than the store."""
    whole = hashlib.sha256(ascii((names, options, engine.allow_secrets)).encode())
    for path in paths:
        whole.update(bytes(path.absolute()))
        with suppress(OSError):
            if path.is_file():
                with path.open("rb") as file:
                    whole.update(hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()


def find(engine: Engine, digest: str) -> Imported | None:
    with engine.store.read() as tx:
        if not (found := finished_imports.find(tx, digest)):
            return None
    scopes, report = found[0], json.loads(found[1])
    if len(scopes) != report["scopes"]:
        return None
    skipped = tuple(Skipped(**each) for each in report["skipped"])
    return Imported(**report | {"scopes": tuple(scopes), "skipped": skipped})


def save(engine: Engine, digest: str, first: Imported) -> None:
    """Store what the same import would report now."""
    present = first.added + first.present
    again = replace(first, added=0, present=present, removed=0, threads=0, renumbered=False)
    # Only the number of scopes, since one user's name must not be stored with another's data.
    report = json.dumps(asdict(replace(again, scopes=())) | {"scopes": len(first.scopes)})
    with suppress(StoreUnavailable), engine.store.write(wait=False) as tx:
        finished_imports.save(tx, digest, first.scopes, report)
