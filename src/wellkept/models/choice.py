"""From what a caller names to an embedder."""

import os
from pathlib import Path

from wellkept.errors import InvalidInput
from wellkept.models import multilingual, onnx
from wellkept.models.embedders import Embedder

EmbedderSpec = Embedder | str | os.PathLike[str] | None


def choose_embedder(spec: EmbedderSpec) -> Embedder:
    """`english`, `multilingual`, a folder, `sentence-transformers:ID`, `openai:ID` or an object."""
    spec = _named(spec)
    if spec is None or spec == "english":
        return onnx.OnnxEmbedder()
    if not isinstance(spec, str | os.PathLike):
        if not (isinstance(getattr(spec, "name", None), str) and hasattr(spec, "embed")):
            raise InvalidInput("An embedder needs a `name` and an `embed(texts)` method.")
        return spec
    if spec == "multilingual":
        return multilingual.MultilingualEmbedder()
    provider, _, model = spec.partition(":") if isinstance(spec, str) else ("", "", "")
    if provider == "sentence-transformers" and model:
        from wellkept.models.other_embedders import SentenceTransformerEmbedder

        return SentenceTransformerEmbedder(model)
    if provider == "openai" and model:
        from wellkept.models.other_embedders import OpenAIEmbedder

        return OpenAIEmbedder(model)
    return onnx.OnnxEmbedder(Path(spec).expanduser())


def following_store(spec: EmbedderSpec, chosen: Embedder, stored: str | None) -> Embedder:
    """With no embedder named, a store that was switched to the multilingual one opens with it."""
    if _named(spec) is None and stored == multilingual.NAME:
        return multilingual.MultilingualEmbedder()
    return chosen


def _named(spec: EmbedderSpec) -> EmbedderSpec:
    named = os.environ.get("WELLKEPT_EMBEDDER") if spec is None else spec
    return None if named == "" else named
