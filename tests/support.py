"""What the tests share: documents, a user at a terminal, and waiting on conditions."""

import json
import os
import pwd
import subprocess
import sys
import time
from functools import cache
from itertools import count
from pathlib import Path

import pytest

from jsdl_lrms import Application, Job, Resources, dumps
from jsdl_lrms.store.store import Store

PROJECT = Path(__file__).parents[1]
PROGRAMS = Path(sys.executable).parent
# Bash that exits 0 at the first child to get a signal, long before the last has got it.
OUTRUNS_THE_SIGNAL = "trap 'exit 0' TERM; for _ in {1..300}; do sleep 170 & done; : >ready; wait -n; exit 0"
_NAMESPACES = """xmlns="http://schemas.ggf.org/jsdl/2005/11/jsdl"
    xmlns:posix="http://schemas.ggf.org/jsdl/2005/11/jsdl-posix"
    xmlns:hpcpa="http://schemas.ggf.org/jsdl/2006/07/jsdl-hpcpa"
    xmlns:spmd="http://schemas.ogf.org/jsdl/2007/02/jsdl-spmd"
    xmlns:par="http://schemas.example.org/2005/11/jsdl-par"
    xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xmlns:lrms="urn:jsdl-lrms:1\"""".replace("\n   ", "")


def document(application, resources="", identification="", rest=""):
    """XML whose parts start on known lines: identification 2, application 3, resources 4, the rest 5."""
    return (
        f"<JobDefinition {_NAMESPACES}><JobDescription>\n"
        f"<JobIdentification>{identification}</JobIdentification>\n"
        f"<Application>{application}</Application>\n"
        f"<Resources>{resources}</Resources>\n"
        f"{rest}</JobDescription></JobDefinition>\n"
    )


def posix(more="", executable="a.out"):
    children = f"<posix:Executable>{executable}</posix:Executable>{more}"
    return f"<posix:POSIXApplication>{children}</posix:POSIXApplication>"


def spmd_xml(counts="", variation="MPI"):
    return (
        f"<spmd:SPMDApplication><posix:Executable>a.out</posix:Executable>{counts}"
        f"<spmd:SPMDVariation>{variation}</spmd:SPMDVariation></spmd:SPMDApplication>"
    )


def exact(element, value):
    return f"<{element}><Exact>{value}</Exact></{element}>"


def shell_job(code, resources=None, name=None, **application):
    """A job that runs a line of bash."""
    command = Application(executable="bash", arguments=["-c", code], **application)
    return Job(application=command, resources=resources or Resources(), name=name)


def reference(*parts):
    """A path in the reference material that may lie beside a checkout."""
    path = PROJECT.parent.joinpath("shared", *parts)
    if not path.exists():
        pytest.skip(f"the reference material {'/'.join(parts)} is not beside this checkout")
    return path


def stored_ids(home):
    """Of the submissions in the store of a user with this home."""
    return Store(home / "store").ids()


def receipt(home, id):
    """The scheduler's id of a job, as the store of a user with this home has it."""
    (native,) = Store(home / "store").open(id).progress.receipts.values()
    return native.id


def until(condition, timeout=60, pause=0.1):
    """The condition's first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(pause)
    return value


@cache
def ordinary_account():
    """For root, `nobody` where it can read this checkout and its interpreter; else whoever runs the tests."""
    if os.getuid() == 0:
        nobody = pwd.getpwnam("nobody")
        try:
            subprocess.run(
                [PROGRAMS / "jsdl", "--version"], check=True, capture_output=True, cwd="/", **_as(nobody)
            )
        except (OSError, subprocess.CalledProcessError):
            pass
        else:
            return nobody
    return pwd.getpwuid(os.getuid())


def _as(account):
    return {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []} if os.getuid() == 0 else {}


class User:
    """Someone with a home folder, who types commands there."""

    def __init__(self, home, environment):
        self.home, self.account, self._numbers = home, ordinary_account(), count(1)
        os.chown(home, self.account.pw_uid, self.account.pw_gid)
        self.environment = {
            "PATH": f"{PROGRAMS}:/usr/local/bin:/usr/bin:/bin",
            "HOME": str(home),
            "USER": self.account.pw_name,
            "LANG": "C.UTF-8",
            "JSDL_LRMS_HOME": str(home / "store"),
            # With no configuration at all, Slurm's commands would look for a controller in DNS.
            "SLURM_CONF": os.devnull,
            **environment,
        }

    def start(self, *argv, env=None, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        settings = pipes | {"cwd": self.home, "text": True, "errors": "replace"} | _as(self.account) | options
        return subprocess.Popen(list(map(str, argv)), env=self.environment | (env or {}), **settings)

    def run(self, *argv, stdin="", expect=0, timeout=180, **options):
        with self.start(*argv, **options) as process:
            try:
                stdout, stderr = process.communicate(stdin, timeout)
            finally:
                process.kill()
        assert expect in (None, process.returncode), f"{argv} exited {process.returncode}:\n{stdout}{stderr}"
        return subprocess.CompletedProcess(argv, process.returncode, stdout, stderr)

    def jsdl(self, *argv, **options):
        return self.run("jsdl", *argv, **options)

    def write(self, name, text, mode=0o644):
        path = self.home / name
        path.write_text(text)
        path.chmod(mode)
        os.chown(path, self.account.pw_uid, self.account.pw_gid)
        return path

    def save(self, job):
        """A model, or XML, as a file."""
        return self.write(f"job-{next(self._numbers)}.jsdl", job if isinstance(job, str) else dumps(job))

    def submit(self, job, *argv, **options):
        return self.jsdl("submit", *argv, self.save(job), **options).stdout.strip()

    def status(self, id):
        return json.loads(self.jsdl("status", "--json", id, expect=None).stdout)

    def wait(self, id):
        return json.loads(self.jsdl("wait", "--json", id, expect=None).stdout)

    def outcome(self, job, *argv, **options):
        """Runs a job to its end, and returns its status, with its output under `stdout` and `stderr`."""
        done = self.jsdl("submit", "--wait", "--json", *argv, self.save(job), expect=None, **options)
        assert done.stdout, done.stderr
        status = json.loads(done.stdout)
        paths = {name: self.home / "store/jobs" / status["id"] / name for name in ("stdout", "stderr")}
        return status | {
            name: path.read_text(errors="replace") if path.exists() else "" for name, path in paths.items()
        }


class PbsUser(User):
    def outcome(self, job, *argv, **options):
        """Wherever the site keeps its job folders."""
        status = super().outcome(job, *argv, **options)
        return status | {"stdout": self.jsdl("logs", status["id"]).stdout}
