"""A few sites that between them have every preset of the sandbox, and an ordinary user of each."""

import secrets

import pytest

from jsdl_lrms.testing import Sandbox
from jsdl_lrms.testing.sandbox.daemons import Daemon

from ...requirements import require, require_fuse
from ...support import User, until
from ..sandbox.support import slurm
from .support import SITES


@pytest.fixture(scope="module", params=SITES)
def site(request):
    return request.param


@pytest.fixture(scope="module")
def sandbox(site):
    presets = SITES[site].presets
    require("sbatch", "slurmctld", "slurmd", "munged", "slurmdbd", "mariadbd", *{"lmod"} & {*presets})
    if "caching-store" in presets:
        require_fuse()
    with Sandbox.start(presets=presets) as running:
        if "failing-prolog" in presets:
            slurm(running, "sbatch", "--nodelist=n1", "--no-requeue", "--output=/dev/null", "--wrap=true")
            until(lambda: "n1" in slurm(running, "sinfo", "--list-reasons"))
        yield running


@pytest.fixture
def user(sandbox, home):
    someone = User(home, sandbox.environment | {"JSDL_LRMS_SITE": str(sandbox.site)})
    if (shared := sandbox.folder / "shared").exists():
        someone.environment["JSDL_LRMS_HOME"] = str(shared / secrets.token_hex(4))
    yield someone
    # pytest shows this for a test that has failed. The logs go with the sandbox.
    for node in set(slurm(sandbox, "sinfo", "--dead", "--Node", "--noheader", "--format=%N").split()):
        daemon = Daemon(sandbox.folder, node)
        print(f"{node} does not respond. Its slurmd is {daemon.find() or 'gone'}:\n{daemon.last_words()}")
    someone.run("scancel", "--me")
    until(lambda: not someone.run("squeue", "--me", "--all", "--noheader").stdout)
