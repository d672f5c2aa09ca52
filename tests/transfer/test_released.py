"""A store and its export, as each released format wrote them, open whole in today's code.

The files in `released/` never change. A new format adds a pair, made with `test_export.fill`.
"""

import gzip
import json
from pathlib import Path

import pytest

RELEASED = Path(__file__).parent / "released"

pytestmark = pytest.mark.parametrize(
    "export", sorted(RELEASED.glob("*.jsonl")), ids=lambda file: f"format {file.stem}"
)


def assert_whole(memory, export):
    """A later format may add fields to a record, but it keeps every value."""
    user = memory.user("u-42")
    lines = [json.loads(line) for line in export.read_text("utf-8").splitlines()]
    expected = [line for line in lines if line["type"] not in ("wellkept", "end")]
    found = [record for record in user.records() if record["type"] not in ("wellkept", "end")]
    for then, now in zip(expected, found, strict=True):
        assert {field: now[field] for field in then} == then

    [home] = user.recall("which city is home?", k=1)
    assert home.text == "Lives in Porto"
    assert {fact.text for fact in user.history(home.id)} == {"Lives in Lisbon", "Lives in Porto"}
    assert user.log("New").id > lines[0]["last_id"]


def test_a_released_store_opens_whole(export, open_memory, tmp_path, clock):
    store = tmp_path / "released.db"
    store.write_bytes(gzip.decompress(export.with_suffix(".db.gz").read_bytes()))
    clock.advance(days=2)
    assert_whole(open_memory(store), export)


def test_a_released_export_imports_whole(export, memory, clock):
    clock.advance(days=2)
    assert memory.import_(export).skipped == ()
    assert_whole(memory, export)


def test_forget_finds_the_copies_in_a_released_store(export, open_memory, tmp_path):
    store = tmp_path / "released.db"
    store.write_bytes(gzip.decompress(export.with_suffix(".db.gz").read_bytes()))
    user = open_memory(store).user("u-42")
    said = [message for thread in user.threads() for message in thread.messages()]
    holder = next(message for message in said if "Lives in" in str(message.content))
    assert holder.id in user.forget(user.facts(key="home")[0].id).edited
    assert "Lives in" not in json.dumps(list(user.records()))
