"""The files of a built-in model, from the Hugging Face cache or else the network."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

from wellkept.errors import ModelError


@dataclass(frozen=True)
class Release:
    """A model at one revision, with the SHA-256 of each file.

    Other files would give other vectors, which must not be stored under the same name.
    """

    repository: str
    revision: str
    digests: Mapping[str, str]

    def file(self, name: str) -> Path:
        path = self._cached(name) or self._download(name)
        if digest(path) != self.digests[name]:
            raise ModelError(
                f"{name} of the embedding model {self.repository} is damaged or has been changed: "
                f"its SHA-256 is not {self.digests[name]}. "
                f"Delete {path.resolve()} to have it fetched again."
            )
        return path

    def _cached(self, name: str) -> Path | None:
        """Look in the cache's documented layout, because importing its client is slow."""
        caches = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
        home = os.environ.get("HF_HOME") or f"{caches}/huggingface"
        hub = Path(os.environ.get("HF_HUB_CACHE") or f"{home}/hub")
        try:
            model = hub.expanduser() / f"models--{self.repository.replace('/', '--')}"
            file = model / "snapshots" / self.revision / name
            return file if file.is_file() else None
        except (OSError, RuntimeError):
            return None

    def _download(self, name: str) -> Path:
        """The client shows a progress bar in a terminal, and waits while the hub is busy."""
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        import huggingface_hub as hub

        found = hub.try_to_load_from_cache(self.repository, name, revision=self.revision)
        if isinstance(found, str):
            return Path(found)
        try:
            _require_reachable(hub.hf_hub_url(self.repository, name, revision=self.revision))
            return Path(hub.hf_hub_download(self.repository, name, revision=self.revision))
        except Exception as error:
            raise ModelError(
                f"Could not fetch the embedding model {self.repository} ({error}). "
                "Go online once, copy the Hugging Face cache from a machine that has it, or set "
                "WELLKEPT_EMBEDDER to a folder with an ONNX model."
            ) from error


def _require_reachable(url: str) -> None:
    """Fail at once with no network, where a download would try again for half a minute."""
    from huggingface_hub import errors, get_hf_file_metadata

    try:
        get_hf_file_metadata(url)
    except errors.HfHubHTTPError as error:
        if error.response.status_code < HTTPStatus.TOO_MANY_REQUESTS:
            raise


def digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise ModelError(f"Could not read {path}: {error.strerror}.") from error
