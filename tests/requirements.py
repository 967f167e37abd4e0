"""What to do when a test needs a program that is not installed."""

import os
import shutil

import pytest

from jsdl_lrms.testing.sandbox import caching


def require(*programs: str) -> None:
    """Skip the test, fixture or module that calls this if a program is missing. Under CI, fail instead."""
    path = os.pathsep.join([*os.get_exec_path(), "/usr/sbin"])
    if missing := [program for program in programs if not shutil.which(program, path=path)]:
        message = f"not installed: {', '.join(missing)} (`make test` installs what the tests need)"
        if os.environ.get("CI"):
            pytest.fail(message, pytrace=False)
        pytest.skip(message, allow_module_level=True)


def require_fuse() -> None:
    """Skip, also under CI, where the machine does not let us mount the sandbox's caching store."""
    require("bindfs")
    if not caching.is_possible():
        pytest.skip("needs root, /dev/fuse and mount namespaces")
