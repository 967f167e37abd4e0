import pytest

from jsdl_lrms.testing.contract import Contract


class TestNative(Contract):
    launcher, postponement = "other", "--begin=now+3600"

    @pytest.fixture
    def work_folder(self, tmp_path):
        return tmp_path
