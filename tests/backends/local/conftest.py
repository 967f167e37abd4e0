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


@pytest.fixture
def patient(client, tmp_path):
    """Submits a job that no KILL will hurry, after a prologue of the site's."""

    def submit(job, prologue=":"):
        (tmp_path / "patient.toml").write_text(f'backend = "local"\ngrace = 600\nprologue = """{prologue}"""')
        with Client(site=tmp_path / "patient.toml") as other:
            return other.submit(job).id

    return submit
