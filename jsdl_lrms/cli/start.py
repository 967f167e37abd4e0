"""Where the commands' own processes start. A program that only imports the package is left as it is."""

import atexit
import gc


def jsdl() -> None:
    _collect_seldom()
    from .main import jsdl

    jsdl()


def submit() -> None:
    _collect_seldom()
    from .submit import submit

    submit()


def _collect_seldom() -> None:
    """To search for garbage among what is imported, and again at exit, takes a tenth of a short command."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
