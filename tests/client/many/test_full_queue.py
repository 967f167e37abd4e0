"""A real Slurm that has as many jobs as it takes."""

from jsdl_lrms.testing import Sandbox

from ...backends.slurm.support import LATER, queue, site, stored
from ...requirements import require
from ...support import User
from .batches import marking, submit_many


def test_a_full_queue_is_a_refusal_for_now_that_leaves_nothing(home):
    require("sbatch", "slurmctld", "slurmd", "munged")
    with Sandbox.start(cpus=[1], settings=["MaxJobCount=2"]) as sandbox:
        user = User(home, sandbox.environment)
        while user.run("sbatch", "--test-only", "--wrap=true", expect=None).returncode == 0:
            user.run("sbatch", "--hold", "--wrap=true")
        before = queue(user)
        hurried = site(user, "command_timeout = 10")

        done = user.jsdl("submit", *hurried, "--key", "k", user.save(LATER), expect=2)
        told = submit_many(user, [marking(0), marking(1)], ["a", "b"])

        assert ("try again later" in done.stderr, told) == (True, [["TryLater", None]])
        assert (stored(user), queue(user)) == ([], before)
