import json
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from jsdl_lrms.testing import Sandbox

from .backends.pbs.live import PBS_VARIABLES, SITE
from .requirements import require
from .script.staging import servers
from .support import PROJECT, PbsUser, User, stored_ids, until
from .transports.server import Server

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out slow tests, and all that need a daemon")


def pytest_collection_modifyitems(config, items):
    """Tests that act as another user, or use a server, all need `public_folder` or a scheduler."""
    if config.getoption("quick"):
        heavy = {"public_folder", "sandbox", "real_pbs", "_slurm_is_installed"}
        slow = [item for item in items if heavy & set(item.fixturenames) or item.get_closest_marker("slow")]
        config.hook.pytest_deselected(items=slow)
        items[:] = [item for item in items if item not in slow]


@pytest.fixture(scope="session", autouse=True)
def no_sandbox_if_quick(pytestconfig):
    with pytest.MonkeyPatch.context() as patch:
        if pytestconfig.getoption("quick"):
            patch.setattr(Sandbox, "start", lambda *_, **__: pytest.skip("needs a sandbox"))
        yield


@pytest.fixture(scope="session", autouse=True)
def children_heed_signals():
    """nohup and `&` start us with signals ignored. A child inherits that, but not a handler."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture(autouse=True)
def own_store(tmp_path, monkeypatch):
    """No test sees the store, the site profiles or the scheduler of whoever runs it."""
    for name in [name for name in os.environ if name.startswith(("JSDL_", "SLURM", "SBATCH_", "PBS_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("JSDL_LRMS_HOME", str(tmp_path / "store"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("XDG_CONFIG_DIRS", str(tmp_path / "system-config"))
    # With no configuration at all, Slurm's commands would look in DNS; for a missing file they wait.
    (tmp_path / "no-slurm.conf").touch()
    monkeypatch.setenv("SLURM_CONF", str(tmp_path / "no-slurm.conf"))
    monkeypatch.setenv("PBS_CONF_FILE", os.devnull)


@pytest.fixture
def real_pbs(own_store, monkeypatch):
    """Lets a test reach the PBS that JSDL_TEST_PBS_SITE names; gives the variables that lead there."""
    if not SITE:
        pytest.skip("needs a real PBS: set JSDL_TEST_PBS_SITE to its site profile (see CONTRIBUTING.md)")
    monkeypatch.delenv("PBS_CONF_FILE")
    for name, value in PBS_VARIABLES.items():
        monkeypatch.setenv(name, value)
    return PBS_VARIABLES


@pytest.fixture(scope="session")
def public_folder():
    """pytest's own folders are closed to other users."""
    folder = Path(tempfile.mkdtemp(prefix="jsdl-tests-"))
    folder.chmod(0o755)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def home(public_folder):
    return Path(tempfile.mkdtemp(dir=public_folder))


@pytest.fixture(scope="session")
def sandbox():
    """Four nodes of 16 CPUs and 2 GPUs, shared by the tests that leave its daemons alone."""
    require("sbatch", "slurmctld", "slurmd", "munged")
    with Sandbox.start(gpus=2) as running:
        yield running


@pytest.fixture
def user(sandbox, home):
    """An ordinary user of the sandbox, which is idle again afterwards."""
    someone = User(home, sandbox.environment)
    # Jobs that an earlier test's own client submitted may still be leaving their nodes.
    until(lambda: not someone.run("squeue", "--all", "--noheader", "--states=COMPLETING").stdout)
    yield someone
    someone.run("scancel", "--me")
    until(lambda: not someone.run("squeue", "--me", "--all", "--noheader").stdout)


@pytest.fixture
def noexec_folder(home):
    """A folder that all may write in, and that runs no programs."""
    (folder := home / "noexec").mkdir()
    if os.getuid() or subprocess.run(["mount", "-t", "tmpfs", "-o", "noexec", "tmpfs", folder]).returncode:
        pytest.skip("cannot mount a file system")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture
def laptop(home):
    """A user with no scheduler on PATH."""
    someone = User(home, {})
    someone.environment["PATH"] = someone.environment["PATH"].partition(":")[0]
    return someone


@pytest.fixture(scope="session")
def hello(public_folder):
    """examples/hello.c, built with each MPI."""
    require("mpicc.openmpi", "mpicc.mpich")
    programs = {mpi: public_folder / f"hello-{mpi}" for mpi in ("openmpi", "mpich")}
    for mpi, program in programs.items():
        subprocess.run([f"mpicc.{mpi}", "-fopenmp", PROJECT / "examples/hello.c", "-o", program], check=True)
    return programs


@pytest.fixture(scope="session")
def rest_sandbox():
    require("sbatch", "slurmctld", "slurmd", "munged", "slurmrestd")
    # Each user sees only their own jobs, as on many clusters.
    with Sandbox.start(gpus=2, rest=True, settings=["PrivateData=jobs", "Licenses=seat:4"]) as running:
        yield running


@pytest.fixture
def pbs_user(real_pbs, home):
    """A user of the PBS that JSDL_TEST_PBS_SITE names. Only the test's own jobs are deleted afterwards."""
    someone = PbsUser(home, real_pbs)
    someone.environment["PATH"] += f":{os.environ['PATH']}"
    yield someone
    if ids := [json.loads(line)["id"] for line in someone.jsdl("list", "--json").stdout.splitlines()]:
        someone.jsdl("cancel", *ids)
        someone.jsdl("wait", *ids, expect=None)


@pytest.fixture
def local_user(home):
    """A user of the local back end, whose jobs are cancelled afterwards."""
    someone = User(home, {})
    yield someone
    if ids := stored_ids(home):
        someone.jsdl("cancel", *ids, expect=None)


@pytest.fixture
def sockets(monkeypatch):
    """A short path of our own, for the sockets of shared connections."""
    with tempfile.TemporaryDirectory(prefix="jsdl-") as folder:
        monkeypatch.setenv("XDG_RUNTIME_DIR", folder)
        monkeypatch.delenv("SSH_ASKPASS", raising=False)
        yield folder


@pytest.fixture
def server(request, public_folder, sockets):
    """An sshd on loopback."""
    running = Server(public_folder, getattr(request, "param", "bash"))
    yield running
    running.stop()
    shutil.rmtree(running.folder)


@pytest.fixture
def traveller(laptop, server, sandbox, sockets):
    """A user who reaches the sandbox only over ssh."""
    (laptop.home / "bin").mkdir()
    (laptop.home / "bin/ssh").symlink_to(shutil.which("ssh"))
    os.chown(sockets, laptop.account.pw_uid, laptop.account.pw_gid)
    laptop.environment |= {
        "PATH": f"{laptop.environment['PATH']}:{laptop.home}/bin",
        "XDG_RUNTIME_DIR": sockets,
    }
    server.log_in_with(**sandbox.environment)
    return laptop


@pytest.fixture
def far(home):
    """What the servers serve."""
    home.chmod(0o755)
    (home / "far").mkdir()
    (home / "far").chmod(0o777)
    return home / "far"


@pytest.fixture
def web(far):
    with servers.web(far) as running:
        yield running
