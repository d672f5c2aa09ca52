"""The steps up to the current format.

Step N is the folder named N. Its SQL files run in name order, followed by those in the subfolder
for this kind of database, all in one transaction with the other pending steps.
A released step never changes: a new format is a new folder.
"""

from pathlib import Path

from wellkept.storage import items, mentions
from wellkept.storage.store import FORMAT_VERSION, Transaction, refuse_newer

STEPS = Path(__file__).parent


def is_behind(version: int) -> bool:
    """Whether a store needs migrating. One from a newer release is refused."""
    refuse_newer(version)
    return version < FORMAT_VERSION


def migrate(tx: Transaction, version: int) -> None:
    if is_behind(version):
        for step in range(version + 1, FORMAT_VERSION + 1):
            folder = STEPS / str(step)
            for script in sorted(folder.glob("*.sql")) + sorted(folder.glob(f"{tx.dialect}/*.sql")):
                tx.script(script.read_text(encoding="utf-8"))
        if version == 1:
            _index_mentions(tx)
        tx.set_setting("format", str(FORMAT_VERSION))


def _index_mentions(tx: Transaction) -> None:
    """Fill the one table of step 2 that SQL cannot."""
    for scope in tx.column("SELECT id FROM scopes"):
        tx.scope = scope
        for item in items.every(tx):
            mentions.save(tx, [item])
    tx.scope = 0
