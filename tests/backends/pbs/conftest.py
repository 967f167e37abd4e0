import json
import os

import pytest

from ...support import User


class PbsUser(User):
    def outcome(self, job, *argv, **options):
        """Wherever the site keeps its job folders."""
        status = super().outcome(job, *argv, **options)
        return status | {"stdout": self.jsdl("logs", status["id"]).stdout}


@pytest.fixture
def user(real_pbs, home):
    """A user of the PBS that JSDL_TEST_PBS_SITE names. Only the test's own jobs are deleted afterwards."""
    someone = PbsUser(home, real_pbs)
    someone.environment["PATH"] += f":{os.environ['PATH']}"
    yield someone
    if ids := [json.loads(line)["id"] for line in someone.jsdl("list", "--json").stdout.splitlines()]:
        someone.jsdl("cancel", *ids)
        someone.jsdl("wait", *ids, expect=None)
