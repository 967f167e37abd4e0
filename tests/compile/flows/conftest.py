import os
from pathlib import Path

import pytest

from ...backends.pbs.live import SITE
from ...support import User, stored_ids, until


class Runner(User):
    """A user whose submissions go to one back end, and who can look into its queue."""

    backend = site = None

    def submit(self, job, *argv, **options):
        file = job if isinstance(job, Path) else self.save(job)
        return self.jsdl("submit", *self.site, *argv, file, **options).stdout.strip()

    def queued(self):
        """The scheduler's ids of this user's live jobs, control jobs too, found with no help from jsdl."""
        folders = f"{self.home}/store/jobs/"
        if self.backend == "slurm":
            rows = self.run("squeue", "--me", "--noheader", "--format=%i %Z").stdout.splitlines()
            return [row.split()[0] for row in rows if folders in row]
        if self.backend == "pbs":
            listing = self.run("qstat", "-f", "-w").stdout.split("Job Id: ")
            return [each.split()[0] for each in listing if f"PBS_O_HOME={self.home}," in each]
        return [
            path.parent.name for path in Path("/proc").glob("[0-9]*/cwd") if _place(path).startswith(folders)
        ]

    def drains(self):
        until(lambda: not self.queued(), timeout=300, pause=0.5)

    def unattended(self, document, *argv):
        id = self.submit(document, *argv)
        self.drains()
        return id

    def delete(self, id, key):
        """With the scheduler's own command, one job or control job of a flow."""
        self.run({"slurm": "scancel", "pbs": "qdel"}[self.backend], self.native_ids(id)[key])

    def native_ids(self, id):
        return dict(line.split("=") for line in (self.home / "store/jobs" / id / "ids").read_text().split())


def _place(link):
    try:
        return str(link.readlink())
    except OSError:
        return ""


@pytest.fixture(params=["local", "slurm", "pbs"])
def runner(request, home):
    backend, environment = request.param, {}
    if backend == "slurm":
        environment = request.getfixturevalue("sandbox").environment
    elif backend == "pbs":
        environment = request.getfixturevalue("real_pbs")
    someone = Runner(home, environment)
    someone.backend, someone.site = backend, ("--backend", backend)
    if backend == "pbs":
        someone.site += ("--site", SITE)
        someone.environment["PATH"] += f":{os.environ['PATH']}"
    yield someone
    someone.write("go", "")
    if someone.queued():
        ids = stored_ids(home)
        someone.jsdl("cancel", *ids, expect=None)
        someone.drains()
