"""From what a caller names to an embedder."""

import os
from pathlib import Path

from wellkept.errors import InvalidInput
from wellkept.models.embedders import Embedder

EmbedderSpec = Embedder | str | os.PathLike[str] | None


def choose_embedder(spec: EmbedderSpec) -> Embedder:
    """`english`, `multilingual`, a folder, `sentence-transformers:ID`, `openai:ID`, or an object."""
    if spec is None:
        spec = os.environ.get("WELLKEPT_EMBEDDER") or None
    if spec is not None and not isinstance(spec, str | os.PathLike):
        if not (isinstance(getattr(spec, "name", None), str) and hasattr(spec, "embed")):
            raise InvalidInput("An embedder needs a `name` and an `embed(texts)` method.")
        return spec
    provider, _, model = spec.partition(":") if isinstance(spec, str) else ("", "", "")
    if provider == "sentence-transformers" and model:
        from wellkept.models.other_embedders import SentenceTransformerEmbedder

        return SentenceTransformerEmbedder(model)
    if provider == "openai" and model:
        from wellkept.models.other_embedders import OpenAIEmbedder

        return OpenAIEmbedder(model)
    if spec == "multilingual":
        from wellkept.models.multilingual import MultilingualEmbedder

        return MultilingualEmbedder()
    from wellkept.models.onnx import OnnxEmbedder

    return OnnxEmbedder(Path(spec).expanduser() if spec and spec != "english" else None)
