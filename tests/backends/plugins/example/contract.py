import pytest

from jsdl_lrms import Client
from jsdl_lrms.testing.contract import Contract


class TestBackground(Contract):
    launcher, nodes = "copies", 1

    @pytest.fixture
    def client(self, tmp_path):
        with Client("background", home=tmp_path / "store") as client:
            yield client

    @pytest.fixture
    def work_folder(self, tmp_path):
        return tmp_path
