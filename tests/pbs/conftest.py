import json
import os

import pytest

from ..support import User
from .live import SITE


class PbsUser(User):
    def outcome(self, job, *argv, **options):
        """Wherever the site keeps its job folders."""
        status = super().outcome(job, *argv, **options)
        return status | {"stdout": self.jsdl("logs", status["id"]).stdout}


@pytest.fixture
def user(home):
    """A user of the PBS that JSDL_TEST_PBS_SITE names. Only the test's own jobs are deleted afterwards."""
    if not SITE:
        pytest.skip("needs a real PBS: set JSDL_TEST_PBS_SITE to its site profile (see docs/pbs.md)")
    someone = PbsUser(home, {name: value for name, value in os.environ.items() if name.startswith("PBS_")})
    someone.environment["PATH"] += f":{os.environ['PATH']}"
    yield someone
    if ids := [json.loads(line)["id"] for line in someone.jsdl("list", "--json").stdout.splitlines()]:
        someone.jsdl("cancel", *ids)
        someone.jsdl("wait", *ids, expect=None)
