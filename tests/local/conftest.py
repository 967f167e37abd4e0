import pytest

from jsdl_lrms import Client


@pytest.fixture
def client(tmp_path, monkeypatch):
    """Its jobs run in the test's folder, and get one second from TERM to KILL."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "site.toml").write_text('backend = "local"\ngrace = 1\n')
    with Client(site=tmp_path / "site.toml") as client:
        yield client
        ids = [status.id for status in client.jobs()]
        client.cancel(*ids)
        client.wait(*ids, timeout=60)
