import hashlib

import numpy as np
import pytest


class Hashed:
    """An embedder for tests that write thousands of items, and do not care what they mean."""

    name = "hashed"

    def embed(self, texts):
        digests = b"".join(hashlib.sha256(text.encode()).digest()[:8] for text in texts)
        return np.unpackbits(np.frombuffer(digests, np.uint8)).reshape(-1, 64) * 2.0 - 1


@pytest.fixture
def hashed():
    return Hashed()
