"""Opens a file that may be a zip or compressed with Zstandard, as a stream of text."""

import io
import re
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, cast

from wellkept.errors import InvalidInput
from wellkept.formats import json_files

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# Exports shrink to a tenth or so. A large file that shrank far more is no export.
MOST_SHRINKING, SMALL_BYTES = 200, 50_000_000
CONVERSATIONS = re.compile(r"(?:.*/)?conversations(?:-\d+)?\.json")
MEMORIES = re.compile(r"(?:.*/)?memories(?:-\d+|/[^/]+)?\.json")


def is_exported(name: str) -> bool:
    """Return whether this names a part of a chat app's export that can be imported."""
    return bool(CONVERSATIONS.fullmatch(name) or MEMORIES.fullmatch(name))


@contextmanager
def opened(file: IO[bytes]) -> Iterator[Iterator[tuple[str, IO[str]]]]:
    """Give the texts in a file, each after its name in the zip, which is "" for a plain file."""
    buffered = io.BufferedReader(cast(io.RawIOBase, file))
    try:
        yield _texts(buffered)
    except (zipfile.BadZipFile, zlib.error, zstd.ZstdError, EOFError) as error:
        raise InvalidInput(f"The archive is damaged or was cut short ({error}).") from None
    finally:
        buffered.detach()  # a file that the caller opened stays open


def _texts(file: "io.BufferedReader[Any]") -> Iterator[tuple[str, IO[str]]]:
    start = file.peek(4)
    if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        yield from _members(file)
    elif start.startswith(b"\x28\xb5\x2f\xfd"):
        yield "", _Text(zstd.ZstdFile(file), "utf-8-sig")
    else:
        yield "", _Text(file, "utf-8-sig")


class _Text(io.TextIOWrapper):
    """Text that leaves the bytes under it open, since they may be the caller's."""

    def close(self) -> None:
        pass


def _members(file: IO[bytes]) -> Iterator[tuple[str, IO[str]]]:
    if not file.seekable():
        raise InvalidInput("A zip cannot be read from a pipe. Give its path.")
    archive = zipfile.ZipFile(file)
    members = [each for each in archive.infolist() if is_exported(each.filename)]
    if not members:
        raise InvalidInput(
            "The zip has no conversations.json, so it is no export of ChatGPT or claude.ai. "
            "Unpack it, and import the folder or the zip inside."
        )
    # zipfile never gives more than the size that a member declares.
    size = sum(each.file_size for each in members)
    packed = sum(each.compress_size for each in members)
    limit = min(json_files.FILE_CHARS, max(SMALL_BYTES, packed * MOST_SHRINKING))
    if size > limit:
        raise InvalidInput(
            f"The zip unpacks to {size:,} bytes, and the limit for one of its size is {limit:,}."
        )
    for member in sorted(members, key=lambda m: (bool(MEMORIES.fullmatch(m.filename)), m.filename)):
        try:
            unpacked = archive.open(member)
        except RuntimeError:
            raise InvalidInput(
                "The zip has a password or an unusual compression. Import it unpacked."
            ) from None
        yield member.filename, io.TextIOWrapper(unpacked, "utf-8-sig")
