import os
import tempfile

import pytest

from jsdl_lrms import Client
from jsdl_lrms.testing.contract import Contract

from ...requirements import require
from ..pbs.live import SITE

pytestmark = pytest.mark.slow


class TestLocal(Contract):
    # Open MPI's launcher refuses root.
    launcher, nodes = "MPICH", 1

    @pytest.fixture
    def client(self):
        require("mpiexec.mpich")
        with Client("local") as client:
            yield client

    @pytest.fixture
    def work_folder(self, tmp_path):
        return tmp_path


class TestSlurm(Contract):
    launcher, postponement = "other", "--begin=now+3600"

    @pytest.fixture
    def client(self, sandbox, monkeypatch):
        monkeypatch.setenv("SLURM_CONF", sandbox.environment["SLURM_CONF"])
        with Client("slurm") as client:
            yield client

    @pytest.fixture
    def work_folder(self, tmp_path):
        return tmp_path


class TestSlurmOverSsh(TestSlurm):
    @pytest.fixture
    def client(self, sandbox, server):
        server.log_in_with(**sandbox.environment)
        with Client(site=server.profile(backend="slurm")) as client:
            yield client

    @pytest.fixture
    def work_folder(self, server):
        return server.home


# Read now, since each test starts without the caller's JSDL_ variables.
PBS_FOLDER = os.environ.get("JSDL_TEST_PBS_FOLDER") or os.environ.get("HOME")


@pytest.mark.usefixtures("real_pbs")
class TestPbs(Contract):
    postponement = "-a 203712312359"

    @pytest.fixture
    def client(self, work_folder):
        # The job folders are in the store, so the nodes must share that too.
        with Client("pbs", site=SITE, home=f"{work_folder}/store") as client:
            yield client

    @pytest.fixture
    def work_folder(self):
        with tempfile.TemporaryDirectory(prefix="jsdl-tests-", dir=PBS_FOLDER) as folder:
            yield folder
