import os
from dataclasses import replace

from jsdl_lrms import Resources

from ...support import until

# Read now, since each test starts without the caller's JSDL_ variables.
RELEASE = os.environ.get("JSDL_TEST_DEBIAN")
CGROUPS = bool(os.environ.get("JSDL_TEST_CGROUPS"))
PATIENCE = 300
POSTPONED = Resources(scheduler_options=["--begin=now+3600"])
UNTIL_TOLD = "touch started; until [[ -e go ]]; do sleep 0.2; done"


def charged(job, account):
    return replace(job, projects=[account])


def ending(status):
    return status.state, status.reason, status.exit_code


def until_forgotten(cluster):
    """Until the controller remembers no job. Asking a client meanwhile would store the endings."""
    until(lambda: not cluster.run("login", "squeue", "--states=all", "--noheader"), PATIENCE)
