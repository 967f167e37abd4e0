"""What the tests on a real PBS share."""

import json
import os
import tomllib
from pathlib import Path

import pytest

from jsdl_lrms import Application, Job, Level, Parallel, Range, Resources
from jsdl_lrms.backends.pbs.replies import read_listing

from ...support import until

# Read on import, since no test sees the caller's JSDL_ and PBS_ variables.
SITE = os.environ.get("JSDL_TEST_PBS_SITE", "")
IS_MANAGER = bool(os.environ.get("JSDL_TEST_PBS_MANAGER"))
HOST_SWITCH = os.environ.get("JSDL_TEST_PBS_HOST_SWITCH", "")
PBS_VARIABLES = {name: value for name, value in os.environ.items() if name.startswith("PBS_")}
ON_SITE = ("--backend", "pbs", "--site", SITE)
PROFILE = tomllib.loads(Path(SITE).read_text()) if SITE else {}
needs_chunks = pytest.mark.skipif(
    PROFILE.get("resource_style") == "job-wide", reason="the site takes no select"
)
CASES = Path(__file__).parent / "cases"


def attributes(user, id):
    """What PBS itself says of a live job."""
    native = user.status(id)["native_id"]
    return read_listing(user.run("qstat", "-f", "-w", native).stdout)[native]


def reaches(user, id, state):
    return until(lambda: (status := user.status(id))["state"] == state and status)


def hosts(user):
    return json.loads(user.run("pbsnodes", "-a", "-F", "json").stdout)["nodes"]


def keeps_history(user):
    return "job_history_enable = True" in user.run("qstat", "-B", "-f").stdout


def until_go(before=""):
    """Code that says that it has started, and then waits for the file `go`."""
    return f'{before}\n: >"started-${{JSDL_RANK:-0}}"; until [ -e go ]; do sleep 0.2; done'


def copies(code, *, malleable=False, **resources):
    """One to three copies, each on a host of its own."""
    level = Level(parallelism=Range.between(1, 3), malleable=malleable)
    application = Application(
        executable="bash", arguments=["-c", code], parallel=Parallel(type="other", levels=[level])
    )
    return Job(application=application, resources=Resources(individual_cpu_count=1, **resources))
