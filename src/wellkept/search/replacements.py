"""Which facts seem to replace older ones, where no key says so."""

# NumPy types the result of most arithmetic as Any.
# mypy: disable-error-code="no-any-return"

import numpy as np

from wellkept.search import traits
from wellkept.search.candidates import Candidates
from wellkept.search.corpus import KINDS
from wellkept.search.scan import Flags, Rows

COMPARED = 8  # of the best facts, and as many again of those that tell of an ending
SHORT = 8  # in words
RARE = 5  # a word that at most so many facts have


def replacements(found: Candidates, facts: Rows) -> list[list[int]]:
    """Pairs of a newer fact and an older one, oldest first. `facts` are candidates, best first."""
    best, rest = facts[:COMPARED], facts[COMPARED:]
    endings = rest[found.has(traits.ENDING)[rest]]
    likeness = np.vecdot(found.vectors[endings], found.vectors[facts[0]])
    facts = np.sort(np.concatenate([best, endings[np.argsort(-likeness)[:COMPARED]]]))
    facts = facts[np.argsort(found["at"][facts], kind="stable")]
    vectors, holds, fit = found.vectors[facts], found.holds[facts], found.cosines[facts]
    # In each of these, the row is the newer fact and the column the older.
    alike = vectors @ vectors.T
    as_apt = fit[:, None] / np.maximum(fit, 1e-9)
    same_words = (holds[:, None] >= holds).all(axis=2)
    same_start = found["subject"][facts][:, None] == found["subject"][facts]
    near = found.matches[facts] > (0.1 if found.query.word_vectors is None else 0.3)
    same_matter = (near[:, None] >= holds).all(axis=2)
    says_so = found.has(traits.CHANGE)[facts][:, None]
    rivals = same_words & (alike > np.where(same_start, 0.4, 0.55)) & (as_apt > 0.75)
    rivals |= says_so & (alike > 0.33) & (as_apt > 0.65) & same_matter
    # Longer facts can be alike and yet both true, so they must be nearly the same.
    short, distinct = found["length"][facts] <= SHORT, found.centred(vectors)
    rivals &= (short[:, None] & short) | (distinct @ distinct.T > 0.7)
    rivals |= short & (alike > 0.25) & _ends_its_answer(found, facts, same_start)
    return facts[np.argwhere(np.tril(rivals, -1))].tolist()


def _ends_its_answer(found: Candidates, facts: Rows, same_start: Flags) -> Flags:
    """Whether one fact (row) tells of an ending, and has a rare word of another (column).

    "Switched from Webpack to Vite" says nothing of bundlers, but names what the older fact did.
    The word must be neither one that was asked for, nor a name that both facts begin with.
    """
    corpus, ends = found.scan.corpus, np.zeros((len(facts), len(facts)), bool)
    passages, kinds = found.passages[facts], corpus.items["kind"]
    for place, row in enumerate(found.rows[facts].tolist()):
        if row not in corpus.endings:
            continue
        own = np.frombuffer(corpus.endings[row], "<u4").tolist()
        terms = [term for term in own if term not in found.query.terms]
        for term, holders in zip(terms, corpus.holders(terms), strict=True):
            holders = holders[kinds[corpus.passages["item"][holders]] == KINDS["fact"]]
            if 1 < len(holders) <= RARE:
                is_subject = same_start[place] & (corpus.items["subject"][row] == term)
                ends[place] |= (passages[:, None] == holders).any(axis=1) & ~is_subject
    return ends
