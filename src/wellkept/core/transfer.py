"""Moving memories in and out."""

from wellkept.core.engine import Opened
from wellkept.core.facts import Facts
from wellkept.core.log import Log


class Transfer(Facts, Log):
    pass


class StoreTransfer(Opened):
    pass
