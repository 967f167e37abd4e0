import os
import pwd
from importlib.util import find_spec

import pytest

from jsdl_lrms import Client

from ...support import until
from .support import Paths


@pytest.fixture
def paths(rest_sandbox, home, monkeypatch):
    """The ways to the sandbox, which is idle again afterwards."""
    monkeypatch.setenv("SLURM_CONF", rest_sandbox.environment["SLURM_CONF"])
    monkeypatch.setenv("SLURM_JWT", rest_sandbox.token())
    monkeypatch.chdir(home)
    with Paths(rest_sandbox, home) as ways:
        yield ways
    if left := ways.run("squeue", "--all", "--noheader", "--format=%F").split():
        ways.run("scancel", "--quiet", *set(left))
    until(lambda: not ways.run("squeue", "--all", "--noheader"))


@pytest.fixture(params=["rest", "pyslurm"])
def interface(request):
    if request.param == "pyslurm" and not find_spec("pyslurm"):
        pytest.skip("pyslurm is not installed; it must be built for the installed Slurm")
    return request.param


@pytest.fixture
def client(paths, interface) -> Client:
    return paths.client(interface)


@pytest.fixture
def stranger(paths):
    """The name of another user, with a home under `paths.home`."""
    if os.getuid() != 0:
        pytest.skip("only root's sandbox runs the jobs of other users")
    # Newer releases take no job from nobody.
    account = pwd.getpwnam("daemon")
    paths.home.chmod(0o755)
    (paths.home / account.pw_name).mkdir()
    os.chown(paths.home / account.pw_name, account.pw_uid, account.pw_gid)
    return account.pw_name
