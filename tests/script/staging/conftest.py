import pytest

from jsdl_lrms import Client

from . import servers
from .support import put_on_path


@pytest.fixture
def work(home, monkeypatch):
    """The jobs' working directory."""
    home.chmod(0o755)
    (home / "work").mkdir()
    monkeypatch.chdir(home / "work")
    return home / "work"


@pytest.fixture
def client_with(work, tmp_path):
    """Makes a client of the local back end, from more lines for its profile."""
    clients = []

    def make(settings=""):
        profile = tmp_path / f"site-{len(clients)}.toml"
        profile.write_text(f'backend = "local"\n{settings}\n')
        clients.append(Client(site=profile))
        return clients[-1]

    yield make
    for client in clients:
        with client:
            ids = [status.id for status in client.jobs()]
            client.cancel(*ids)
            client.wait(*ids, timeout=60)


@pytest.fixture
def run(client_with):
    return lambda job, settings="": client_with(settings).submit(job).wait(timeout=120)[0]


@pytest.fixture
def base(request, far, home, monkeypatch):
    """The URI of `far`, by the scheme that the test is given."""
    if request.param == "file":
        yield far.as_uri()
    elif request.param == "http":
        yield request.getfixturevalue("web").url
    elif request.param in ("sftp", "scp"):
        sshd = request.getfixturevalue("server")
        sshd.write(
            "sshd_config", (sshd.folder / "sshd_config").read_text() + "Subsystem sftp internal-sftp\n"
        )
        put_on_path(monkeypatch, home, "sftp", options=" ".join(sshd.options))
        yield f"{request.param}://cluster{far}"
    else:
        with getattr(servers, request.param)(far) as url:
            yield url
