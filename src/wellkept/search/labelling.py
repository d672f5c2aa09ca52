"""Puts sentences to the reader, and embeds only those that their words alone do not settle."""

from collections.abc import Callable
from functools import cached_property

from wellkept.models.embedders import Embedder, encode
from wellkept.text.reader import Reader, Reading, Text, reader_for


class Labeller:
    """Reads sentences for one call, and embeds none twice. With no embedder it reads the words."""

    def __init__(self, embedder: Embedder | None) -> None:
        self._embedder = embedder
        self._texts: dict[str, Text] = {}

    @cached_property
    def reader(self) -> Reader:
        return reader_for(self._embedder.name if self._embedder else None)

    @property
    def knows_meanings(self) -> bool:
        """Whether the reader was trained for this embedder."""
        return bool(self.reader.width)

    def read(
        self, sentence: str, before: str = "", *, if_: Callable[[Reading], bool] | None = None
    ) -> Reading:
        """Label a sentence. If its words alone do not pass `if_`, their reading is the result."""
        if if_ or not self.knows_meanings:
            rough = reader_for(None).read(Text(sentence), Text(before) if before else None)
            if not (self.knows_meanings and if_ and if_(rough)):
                return rough
        return self.reader.read(self.embedded(sentence), self.embedded(before) if before else None)

    def embedded(self, text: str) -> Text:
        if text not in self._texts and self._embedder:
            [encoding] = encode(self._embedder, [text])
            self._texts[text] = Text(text, encoding.vector, encoding.tokens)
        return self._texts.get(text) or Text(text)
