"""Keeping facts true: feedback, review and pruning."""

from wellkept.core.facts import Facts
from wellkept.core.recall import Recall


class Upkeep(Facts, Recall):
    pass
