"""Moving memories in and out."""

from wellkept.core.facts import Facts
from wellkept.core.log import Log
from wellkept.core.safekeeping import Safekeeping


class Transfer(Facts, Log):
    pass


class StoreTransfer(Safekeeping):
    pass
