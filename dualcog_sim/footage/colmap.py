"""Import pycolmap on first use, and undo what its import does to the process."""

import signal
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any


@cache
def colmap() -> Any:
    """The pycolmap module, with its log switched off."""
    import_module("PIL.Image")  # if pycolmap's copy of zlib is loaded first, saving a PNG aborts Python
    on_termination = signal.getsignal(signal.SIGTERM)
    module = import_module("pycolmap")
    module.logging.minloglevel = int(module.logging.FATAL)
    module.logging.logtostderr = True  # or it leaves files in the temporary folder
    with suppress(ValueError, TypeError):  # only the main thread may set a handler
        signal.signal(signal.SIGTERM, on_termination)  # its own prints a stack trace whenever a worker is stopped
    return module
