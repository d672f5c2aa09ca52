"""Warnings that name the caller's line, however many of our own calls lie between."""

import sys
import warnings
from itertools import takewhile
from traceback import walk_stack


def caution(message: str) -> None:
    # Python shows a warning once for each line, so a line of ours would hide every later caller's.
    modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(sys._getframe()))
    ours = takewhile(lambda name: name.startswith("wellkept."), modules)
    warnings.warn(message, stacklevel=len(list(ours)) + 1)
