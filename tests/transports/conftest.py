import shutil
import tempfile

import pytest

from .server import Server


@pytest.fixture
def sockets(monkeypatch):
    """A short path of our own, for the sockets of shared connections."""
    with tempfile.TemporaryDirectory(prefix="jsdl-") as folder:
        monkeypatch.setenv("XDG_RUNTIME_DIR", folder)
        monkeypatch.delenv("SSH_ASKPASS", raising=False)
        yield folder


@pytest.fixture
def server(request, public_folder, sockets):
    running = Server(public_folder, getattr(request, "param", "bash"))
    yield running
    running.stop()
    shutil.rmtree(running.folder)
