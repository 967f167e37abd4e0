import pytest

from jsdl_lrms.testing import FakeCluster
from jsdl_lrms.testing.contract import Contract

pytestmark = pytest.mark.slow


class TestFake(Contract):
    launcher, postponement = "other", "--postpone"

    @pytest.fixture
    def client(self, tmp_path):
        with FakeCluster(tmp_path / "fake", run=True) as cluster, cluster.client() as client:
            yield client

    @pytest.fixture
    def work_folder(self, tmp_path):
        return tmp_path
