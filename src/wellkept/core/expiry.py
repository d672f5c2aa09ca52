"""Erases what has outlived its time to live."""

from wellkept.core.engine import Opened


class Sweeping(Opened):
    pass
