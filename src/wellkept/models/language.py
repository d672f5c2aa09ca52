"""Language models, which write summaries and promote facts."""

from typing import Any

LanguageModel = Any
ModelSpec = Any


def choose_model(spec: ModelSpec) -> LanguageModel | None:
    return spec
