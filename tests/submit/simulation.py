"""A scheduler in memory that runs the real scripts, and the states that a killed client can leave it in."""

import shutil
import subprocess
import sys
from collections import defaultdict
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field

from jsdl_lrms import Reason, State
from jsdl_lrms.model.status import ENDED
from jsdl_lrms.plugin_api import Accepted, NativeId, SchedulerStatus

# Python announces each of these before it happens.
_WRITES = {"os.mkdir", "os.rename", "os.link", "os.symlink", "os.remove", "os.rmdir"}
_listeners = []
sys.addaudithook(lambda event, _: _listeners and event in _WRITES and _listeners[0]())


@dataclass
class Queued:
    id: str
    tag: str
    argv: list
    params: object
    state: State
    reason: Reason | None = None
    exit_code: int | None = None


@dataclass
class Scheduler:
    """Its methods take the place of a back end's. Nothing runs until it is told to."""

    jobs: list = field(default_factory=list)
    # Requests that are on their way, and arrive only when delivered.
    on_the_way: list = field(default_factory=list)

    def submit(self, script, params, environment):
        id = str(len(self.jobs) + 1)
        for index in map(str, range(params.members)) if params.members else [None]:
            own, tag = (f"{id}_{index}", f"{params.tag}.{index}") if index else (id, params.tag)
            argv = ["bash", "-c", script, "job", own, *filter(None, [index])]
            self.jobs.append(Queued(own, tag, argv, params, State.HELD if params.held else State.PENDING))
        return Accepted(NativeId(id))

    def query(self, handles):
        found = defaultdict(list)
        for job in self.jobs:
            array = NativeId(job.id.partition("_")[0]) if "_" in job.id else None
            told = {"state": job.state, "reason": job.reason, "exit_code": job.exit_code, "array": array}
            found[job.tag].append(SchedulerStatus(native=NativeId(job.id), native_state=job.state, **told))
        return found

    def cancel(self, natives):
        for job in self._named(natives):
            if job.state not in ENDED:
                job.state, job.reason = State.CANCELLED, Reason.USER

    def release(self, natives):
        for job in self._named(natives):
            job.state = State.PENDING if job.state is State.HELD else job.state

    def deliver(self):
        while self.on_the_way:
            self.submit(*self.on_the_way.pop())

    def run(self, newest_first=False):
        """Runs all that can run, one job after the other."""
        while ready := [job for job in self.jobs if job.state is State.PENDING and self._is_due(job)]:
            job = ready[-1 if newest_first else 0]
            needs = (each.native for each in job.params.dependencies if each.kind == "afterok")
            if any(other.state is not State.FINISHED for other in self._named(list(needs))):
                job.state, job.reason = State.CANCELLED, Reason.DEPENDENCY
                continue
            done = subprocess.run(job.argv, cwd="/", capture_output=True, check=False)
            job.state, job.exit_code = State.FAILED if done.returncode else State.FINISHED, done.returncode

    def live(self):
        return [job.tag for job in self.jobs if job.state not in ENDED]

    def _is_due(self, job):
        return all(it.state in ENDED for it in self._named([each.native for each in job.params.dependencies]))

    def _named(self, natives):
        ids = {native.id for native in natives}
        return [job for job in self.jobs if ids & {job.id, job.id.partition("_")[0]}]


class World:
    """A folder with a store in it, and a scheduler. A copy of both is what a kill at that moment leaves."""

    def __init__(self, folder):
        self.folder, self.scheduler = folder / "world", Scheduler()
        self.folder.mkdir()
        self._saved, self._is_saving = {}, False

    def call(self, method, *arguments):
        """Calls the scheduler. While kills are recorded, the client may die before, during or after that."""
        self._save()
        if method == "submit" and self._is_saving:
            self.scheduler.on_the_way.append(arguments)
            self._save()
            self.scheduler.on_the_way.clear()
        answer = getattr(self.scheduler, method)(*arguments)
        self._save()
        return answer

    @contextmanager
    def recording_kills(self):
        self._is_saving = True
        _listeners.append(self._save)
        try:
            yield
            self._save()
        finally:
            self._is_saving = False
            _listeners.clear()

    def after_each_kill(self):
        """Puts the world in each distinct state in turn, and yields a description of it."""
        for state, (copy, scheduler) in self._saved.items():
            shutil.rmtree(self.folder)
            shutil.copytree(copy, self.folder, symlinks=True)
            self.scheduler = deepcopy(scheduler)
            yield state

    def _save(self):
        if not self._is_saving:
            return
        self._is_saving = False
        files = (
            path for path in self.folder.rglob("*") if not path.is_dir() and not path.name.startswith(".")
        )
        jobs = tuple((job.tag, job.state.value) for job in self.scheduler.jobs)
        state = (
            *sorted(str(path.relative_to(self.folder)) for path in files),
            jobs,
            len(self.scheduler.on_the_way),
        )
        if state not in self._saved:
            copy = shutil.copytree(
                self.folder, self.folder.with_name(f"kill-{len(self._saved)}"), symlinks=True
            )
            self._saved[state] = copy, deepcopy(self.scheduler)
        self._is_saving = True
