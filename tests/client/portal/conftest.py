import pytest

from jsdl_lrms import Client


@pytest.fixture
def profile(tmp_path, monkeypatch):
    """Writes a profile from its lines. Whatever is still running at the end is cancelled."""
    monkeypatch.chdir(tmp_path)

    def write(settings="", backend="local"):
        path = tmp_path / f"site-{len(list(tmp_path.glob('site-*')))}.toml"
        path.write_text(f'backend = "{backend}"\ngrace = 1\n{settings}\n')
        return path

    yield write
    with Client() as client:
        ids = [status.id for status in client.jobs()]
        client.cancel(*ids)
        client.wait(*ids, timeout=120)


@pytest.fixture
def client(profile):
    with Client(site=profile()) as client:
        yield client


@pytest.fixture
def slurm(sandbox, monkeypatch, profile):
    """The profile of the sandbox, which this process is pointed at."""
    for name, value in sandbox.environment.items():
        monkeypatch.setenv(name, value)
    return profile(backend="slurm")
