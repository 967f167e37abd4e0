"""Where the commands' own processes start. A program that only imports the package is left as it is."""

import atexit
import gc
import os
import sys
from collections.abc import Callable
from contextlib import suppress


def jsdl() -> None:
    _collect_seldom()
    from .main import jsdl

    _run(jsdl)


def submit() -> None:
    _collect_seldom()
    from .submit import submit

    _run(submit)


def _run(command: Callable[[], object]) -> None:
    """Tells in one line what no command can help, such as output to a full disk."""
    from .terminal import UNKNOWN, tell

    try:
        command()
    except OSError as error:
        with suppress(OSError):
            cause = ": ".join(str(part) for part in (error.filename, error.strerror or error) if part)
            tell(f"jsdl: {cause}; jobs that were submitted go on, and `jsdl list` shows them")
        # Or Python would fail once more, flushing at exit.
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        sys.exit(UNKNOWN)


def _collect_seldom() -> None:
    """To search for garbage among what is imported, and again at exit, takes a tenth of a short command."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
