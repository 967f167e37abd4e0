import os

import pytest

from ..support import User, until
from .live import SITE


@pytest.fixture
def user(home):
    """A user of the PBS that JSDL_TEST_PBS_SITE names. Only the test's own jobs are deleted afterwards."""
    if not SITE:
        pytest.skip("needs a real PBS: set JSDL_TEST_PBS_SITE to its site profile (see docs/pbs.md)")
    someone = User(home, {name: value for name, value in os.environ.items() if name.startswith("PBS_")})
    someone.environment["PATH"] += f":{os.environ['PATH']}"
    yield someone
    folders = home / "store/jobs"
    if ids := [folder.name for folder in folders.iterdir()] if folders.exists() else []:
        someone.jsdl("cancel", *ids)
        until(lambda: someone.jsdl("wait", *ids, expect=None).returncode in (0, 1, 3))
