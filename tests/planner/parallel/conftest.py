import subprocess
from pathlib import Path

import pytest

from jsdl_lrms.testing import Sandbox

from ...requirements import require
from ...support import User, until


def _sandbox(**nodes):
    require("sbatch", "slurmctld", "slurmd", "munged")
    with Sandbox.start(**nodes) as running:
        yield running


def _user(sandbox, home):
    someone = User(home, sandbox.environment)
    yield someone
    someone.run("scancel", "--me")
    until(lambda: not someone.run("squeue", "--me", "--noheader").stdout)


@pytest.fixture(scope="module")
def uneven_sandbox():
    yield from _sandbox(cpus=(2, 6, 4), smt=True)


@pytest.fixture(scope="module")
def wide_sandbox():
    yield from _sandbox(cpus=(8,) * 8)


@pytest.fixture
def uneven_user(uneven_sandbox, home):
    """Has nodes of 2, 6 and 4 cores, the last with two threads a core."""
    yield from _user(uneven_sandbox, home)


@pytest.fixture
def wide_user(wide_sandbox, home):
    """Has eight nodes."""
    yield from _user(wide_sandbox, home)


@pytest.fixture(scope="package")
def build(public_folder):
    def program(compiler, source):
        require(compiler)
        path = public_folder / f"{Path(source).stem}-{compiler}"
        subprocess.run([compiler, "-fopenmp", source, "-o", path], check=True)
        return path

    return program
