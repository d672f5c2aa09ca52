"""Puts sentences to the reader, and embeds only those that their words alone do not settle."""

from collections.abc import Callable
from functools import cached_property

from wellkept.models import multilingual
from wellkept.models.embedders import Embedder, Encoding, encode, unit
from wellkept.search import text
from wellkept.search.analysis import word_vectors
from wellkept.text.detection import language_of
from wellkept.text.reader import Reader, Reading, Text, reader_for
from wellkept.text.reader.foreign import is_foreign

TRANSLATION = 0.35  # the cosine of two words


class Labeller:
    """Reads sentences for one call, and embeds none twice. With no embedder it reads the words."""

    def __init__(self, embedder: Embedder | None) -> None:
        self._embedder = embedder
        self._encodings: dict[str, Encoding] = {}

    @cached_property
    def reader(self) -> Reader:
        return reader_for(self._embedder.name if self._embedder else None)

    @property
    def knows_meanings(self) -> bool:
        """Whether the reader was trained for this embedder."""
        return bool(self.reader.width)

    @property
    def _is_multilingual(self) -> bool:
        return self._embedder is not None and self._embedder.name == multilingual.NAME

    def read(
        self, sentence: str, before: str = "", *, if_: Callable[[Reading], bool] | None = None
    ) -> Reading:
        """Label a sentence. If its words alone do not pass `if_`, their reading is the result."""
        if self._is_multilingual and is_foreign(sentence):
            if_ = None  # other languages' words are not read well enough to rule anything out
        if if_ or not self.knows_meanings:
            rough = reader_for(None).read(Text(sentence), Text(before) if before else None)
            if not (self.knows_meanings and if_ and if_(rough)):
                return rough
        return self.reader.read(self.embedded(sentence), self.embedded(before) if before else None)

    def embedded(self, said: str) -> Text:
        if not self._embedder:
            return Text(said)
        encoding = self._encoding(said)
        return Text(said, encoding.vector, encoding.tokens)

    def in_words_of(self, request: str, said: str) -> Text:
        """Return a sentence of another language as those words of a request that it has too."""
        if not self._is_multilingual or language_of(request) is language_of(said):
            return Text(said)
        asked, told = (word_vectors(self._encoding(t), text.words(t)) for t in (request, said))
        assert asked is not None and told is not None
        closest = (unit(asked) @ unit(told).T).max(axis=1, initial=0)
        words = zip(text.words(request), closest, strict=True)
        return Text(" ".join(request[w.start : w.end] for w, cos in words if cos >= TRANSLATION))

    def _encoding(self, said: str) -> Encoding:
        assert self._embedder
        if said not in self._encodings:
            [self._encodings[said]] = encode(self._embedder, [said])
        return self._encodings[said]
