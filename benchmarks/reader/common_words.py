"""Lists the examples' ordinary words, by which a name in lower case is told from a word.

python -m benchmarks.reader.common_words > src/wellkept/text/common_words.txt
"""

import re
import textwrap
from collections import Counter
from pathlib import Path

EXAMPLES = Path(__file__).with_name("examples")


def common_words() -> list[str]:
    """Return the words that people who use capitals mostly write without one."""
    counts = Counter[str]()
    for file in EXAMPLES.glob("*.txt"):
        for part in re.split(r"::|>>|\b[AU]:|[.!?\n]", file.read_text(encoding="utf-8")):
            if part.isascii() and part.lstrip()[:1].isupper():
                counts.update(re.findall(r"[A-Za-z]+", part.replace("'", ""))[1:])
    return sorted(w for w, n in counts.items() if w.islower() and n > counts[w.capitalize()])


if __name__ == "__main__":
    print(textwrap.fill(" ".join(common_words()), 100))
