"""A back end whose scheduler is setsid, ps and kill, and a launcher that starts plain copies."""

from pathlib import Path

from jsdl_lrms import Fate, OutcomeUnknown, State, Unreachable
from jsdl_lrms import plugin_api as api

COPIES = api.Launcher(command=("sh", "-c", 'for _ in $(seq "$0"); do "$@" & done; wait', "{processes}"))


class Background(api.Backend):
    capabilities = api.Capabilities(most_nodes=1)
    templates = Path(__file__).parent / "templates"

    def request(self, plan, params):
        # The planner takes it that a scheduler enforces resources. Say where this one does not.
        notes = [api.Note("JobName", Fate.INFORMATIONAL, "processes have no names")]
        for element in plan.elements & {"TotalResourceCount", "IndividualPhysicalMemory"}:
            notes.append(api.Note(element, Fate.UNCHECKED, "nothing is reserved", warn=True))
        return api.Request(directives=(), notes=tuple(notes))

    def cluster(self):
        cpus = int(self.run("nproc").stdout)
        return api.Cluster(hosts=(api.Host(name="localhost", cpus=cpus, free_cpus=cpus),))

    def submit(self, script, params, environment):
        start = 'setsid bash "$0/job.sh" >"$0/log" 2>&1 & echo $!'
        try:
            reply = self.run("sh", "-c", start, params.folder, environment=environment)
        except api.NoReply as error:
            raise OutcomeUnknown(str(error)) from None
        return api.Accepted(api.NativeId(reply.stdout.strip()))

    def query(self, jobs):
        # The tag is in the script's path. Once a job is not listed, its own record gives the ending.
        return {
            job.tag: [api.SchedulerStatus(native=api.NativeId(pid), state=State.RUNNING, native_state="R")]
            for pid, session, command in self._processes()
            for job in jobs
            if pid == session and f"{job.tag}/job.sh" in command
        }

    def cancel(self, natives):
        sessions = {native.id for native in natives}
        self.run("kill", *(pid for pid, session, _ in self._processes() if session in sessions))

    def _processes(self):
        reply = self.run("ps", "-ww", "x", "-o", "pid=,sid=,args=")
        if reply.code:
            raise Unreachable(reply.stderr)
        return [line.split(maxsplit=2) for line in reply.stdout.splitlines()]
