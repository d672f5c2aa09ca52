"""API keys."""

from wellkept.core.engine import Opened


class Keys(Opened):
    pass
