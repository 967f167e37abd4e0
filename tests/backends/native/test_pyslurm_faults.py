"""What goes wrong with pyslurm must not end the program. A stand-in for it injects the faults."""

import re
import subprocess
import sys

import pytest

from jsdl_lrms import OutcomeUnknown, Unreachable

from .support import waiting_job


@pytest.fixture
def faulty(paths, monkeypatch):
    def install(code, version=None):
        version = version or "{}.{}.0".format(*paths.release)
        (paths.home / "pyslurm.py").write_text(f"import os, time\nclass RPCError(Exception): pass\n{code}")
        (paths.home / f"pyslurm-{version}.dist-info").mkdir()
        (paths.home / f"pyslurm-{version}.dist-info/METADATA").write_text(
            f"Name: pyslurm\nVersion: {version}\n"
        )
        monkeypatch.syspath_prepend(paths.home)
        monkeypatch.setenv("PYTHONPATH", str(paths.home))
        return paths.client("pyslurm")

    return install


def test_another_release_is_named_and_never_imported(paths, faulty):
    client = faulty("open('imported', 'w')", version="19.5.0")

    with pytest.raises(Unreachable, match=r"pyslurm 19\.5\.0 does not match slurm"):
        client.submit(waiting_job())
    assert not (paths.home / "imported").exists()


@pytest.mark.parametrize("name", ["absent.conf", "empty.conf"])
def test_a_configuration_that_cannot_be_used_is_named_before_any_import(paths, faulty, monkeypatch, name):
    client = faulty("open('imported', 'w')")
    (paths.home / "empty.conf").write_text("NoSuchKey=1\n")
    monkeypatch.setenv("SLURM_CONF", str(paths.home / name))

    with pytest.raises(Unreachable, match=r"Slurm's configuration"):
        client.submit(waiting_job())
    assert not (paths.home / "imported").exists()


def test_an_import_that_ends_its_process_is_an_error(faulty):
    client = faulty("os.write(2, b'fatal: no plugin\\n'); os._exit(1)")

    with pytest.raises(Unreachable, match=r"cannot be loaded.*fatal: no plugin"):
        client.submit(waiting_job())
    assert client.jobs() == []


def test_a_crash_in_a_submission_is_an_unknown_outcome(faulty):
    client = faulty("def JobSubmitDescription(**_): os._exit(1)")

    with pytest.raises(OutcomeUnknown, match=re.escape("pyslurm's process ended")):
        client.submit(waiting_job())


def test_nothing_native_is_imported_unless_it_is_chosen():
    code = """
import sys
from jsdl_lrms import *
Client("slurm").script(Job(application=Application(executable="true")))
print([name for name in sys.modules if "httptools" in name or "pyslurm" in name or ".slurm.native" in name])
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"
