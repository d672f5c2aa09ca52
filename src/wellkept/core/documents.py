"""Whole files and JSON values that frameworks keep."""

from wellkept.core.recall import Recall


class Documents(Recall):
    pass
