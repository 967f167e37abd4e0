from pathlib import Path

import pytest

from jsdl_lrms import Client

from ...backends.pbs.live import PROFILE, SITE


@pytest.fixture(params=["local", "slurm", "pbs"])
def backend(request):
    return request.param


@pytest.fixture
def client(backend, request, home, monkeypatch):
    """Its jobs run in `home`, and get two seconds from TERM to KILL."""
    profile = f'backend = "{backend}"\n'
    if backend == "slurm":
        monkeypatch.setenv("SLURM_CONF", request.getfixturevalue("sandbox").environment["SLURM_CONF"])
    elif backend == "pbs":
        request.getfixturevalue("real_pbs")
        profile = Path(SITE).read_text()
    (home / "site.toml").write_text(
        ("" if backend == "pbs" and "grace" in PROFILE else "grace = 2\n") + profile
    )
    monkeypatch.chdir(home)
    monkeypatch.setenv("JSDL_LRMS_HOME", str(home / "store"))
    with Client(site=home / "site.toml") as client:
        yield client
        ids = [status.id for status in client.jobs()]
        client.cancel(*ids)
        client.wait(*ids, timeout=120)
