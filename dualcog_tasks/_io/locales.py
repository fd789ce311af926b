"""Commands in a locale that is not UTF-8. The hosts import this at every start, so keep it light."""

import io
import os
import sys
from pathlib import Path


def adapt_to_locale() -> None:
    """For the start of a command. In ASCII, Python cannot match or store other names, so it starts again in UTF-8."""
    if sys.getfilesystemencoding() == "ascii" and "utf8" not in sys._xoptions:
        arguments = [sys.executable, "-X", "utf8", *sys.orig_argv[1:]]
        os.execve(sys.executable, arguments, os.environ | {"PYTHONUTF8": "1"})
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")


def adapt_host_to_locale() -> None:
    """Or a host fails to write its results once they are paid for. A user's own program is never started again."""
    program = Path(getattr(sys.modules["__main__"], "__file__", None) or "")
    is_host = program.name in ("inspect", "lmms-eval") or program.match("lmms_eval/__main__.py")
    if is_host and any("dualcog" in word or word == "eval-retry" for word in sys.argv[1:]):
        adapt_to_locale()
