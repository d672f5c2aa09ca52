"""The `wellkept` command."""

import gc
import os
from typing import NoReturn


def main() -> NoReturn:
    # Most commands live for a fraction of a second. Collecting garbage while modules load,
    # looking for pydantic's plugins and tearing the interpreter down would be a third of that.
    gc.freeze()
    gc.set_threshold(200_000)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    # NumPy's idle threads would spin for a tenth of a second, on cores that have loading to do.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    from wellkept.cli.root import run  # only now, so that all imports gain from the above

    os._exit(run())  # a command has closed its store by the time it returns
