"""Keeps a Markdown folder and a scope in step."""

from wellkept.core.erasure import Erasure
from wellkept.core.facts import Facts
from wellkept.core.log import Log


class Syncing(Facts, Log, Erasure):
    pass
