"""The back end `fake`. With no daemon, its jobs move on whenever it is spoken to."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ... import files
from ...backends.base import Accepted, Backend, Directive, Request
from ...backends.local.backend import Local
from ...model.asked import Asked
from ...model.cluster import Capabilities, Cluster, Host, QueueLimits
from ...model.counts import ceil_div
from ...model.errors import Fault, OutcomeUnknown, Refused, TryLater, Unreachable, refusal
from ...model.placeholders import PLACEHOLDER
from ...model.plan import Note, Plan
from ...model.report import Fate
from ...model.status import ENDED, WAITING, Reason, State
from ...model.tracking import Handle, NativeId, SchedulerStatus, SubmitParams, member_tag
from . import acts, running
from .ledger import VARIABLE, Entry, Ledger, opened

# A SchedulerOption that keeps a job waiting, even on a cluster that runs its jobs.
POSTPONEMENT = "--postpone"
_NODES, _CPUS, _MEMORY, _GPUS = 64, 64, 2**38, 4
_HOSTS = [f"fake{number}" for number in range(1, _NODES + 1)]


class Fake(Backend):
    capabilities = Capabilities(array_size=1000, dependencies=True, flows=True, most_nodes=_NODES)
    templates = Path(__file__).parents[2] / "templates" / "fake"
    foreign_prefixes = Local.foreign_prefixes
    queries_are_free = is_simulated = True

    def request(self, plan: Plan, params: SubmitParams | None) -> Request:
        shape, placement = plan.shape, plan.placement
        nodes = shape.nodes.least if shape.nodes else ceil_div(shape.total_cpus, _CPUS)
        summary = Asked.of(plan)
        asked = {
            "executable": summary.command[len(plan.command.wrapper)],
            "arguments": summary.command[len(plan.command.wrapper) + 1 :],
            "directory": summary.directory,
            "memory": summary.memory(nodes, shape.total_cpus, shape.least_processes),
            "gpus": summary.gpus(nodes, shape.least_processes) or 0,
            **{"name": plan.name, "queue": placement.queue, "account": placement.account},
            **{"nodes": nodes, "processes": shape.least_processes, "threads": shape.thread_count},
            **{"cpus": shape.total_cpus, "wall_time": plan.wall_time, "options": placement.options},
        }
        context = {
            "request_line": json.dumps(asked),
            "granted_hosts": _HOSTS[:nodes],
            "granted_cpus": [str(ceil_div(shape.total_cpus, nodes))] * nodes,
        }
        directives = (Directive("--fake", because=tuple(sorted(plan.elements))),)
        named = Note("JobName", Fate.SCHEDULER, "the job's name")
        kept = ("MailTo", "MailOn", "Project", "StartTime", "ExcludedHost", "HostResource", "MaxRunning")
        notes = [
            Note(each, Fate.INFORMATIONAL, "the fake takes it, and does nothing")
            for each in (*kept, "TotalGPUCount", "MemoryPerGPU")
        ]
        return Request(directives=directives, notes=(named, *notes), context=context)

    def cluster(self) -> Cluster:
        size: dict[str, Any] = {"cpus": _CPUS, "memory": _MEMORY, "gpus": _GPUS}
        free = {f"free_{name}": amount for name, amount in size.items()}
        with self._ledger():
            hosts = tuple(Host(name=name, **size, **free) for name in _HOSTS)
            return Cluster(hosts=hosts, default_queue="main", queues=(QueueLimits(name="main"),))

    def check(self, plan: Plan, script: str, environment: Mapping[str, str]) -> str:
        with self._ledger():
            return "the fake cluster would take it"

    def submit(self, script: str, params: SubmitParams, environment: Mapping[str, str]) -> Accepted:
        with self._ledger() as ledger:
            answer = ledger.answers.pop(0) if ledger.answers and not _is_control(script) else {}
            native = NativeId(str(len(ledger.entries) + 1))
            if answer.get("queued", True):
                ledger.entries += self._entries(native, script, params, environment, answer.get("ending"))
        if "refusal" in answer:
            raise (TryLater if answer["for_now"] else Refused)(Fault(cause=answer["refusal"]))
        if answer.get("lost"):
            raise OutcomeUnknown("the fake cluster's reply was lost")
        return Accepted(native)

    def member_id(self, array: NativeId, index: int) -> NativeId:
        return NativeId(f"{array.id}_{index}")

    def query(self, jobs: Sequence[Handle]) -> Mapping[str, Sequence[SchedulerStatus]]:
        tags, found = {job.tag for job in jobs}, defaultdict(list)
        with self._ledger() as ledger:
            for entry in ledger.entries:
                if entry.tag in tags and not entry.forgotten:
                    found[entry.tag].append(_status(entry))
        return dict(found)

    def cancel(self, natives: Sequence[NativeId]) -> None:
        with self._ledger() as ledger:
            for entry in _named(ledger, natives):
                if entry.process:
                    running.cancel(entry.process)
                else:
                    entry.state, entry.reason = State.CANCELLED, Reason.USER

    def hold(self, natives: Sequence[NativeId]) -> None:
        self._set_waiting(natives, State.HELD)

    def release(self, natives: Sequence[NativeId]) -> None:
        self._set_waiting(natives, State.PENDING)

    def _set_waiting(self, natives: Sequence[NativeId], state: State) -> None:
        with self._ledger() as ledger:
            for entry in _named(ledger, natives):
                if entry.state in WAITING:
                    entry.state = state

    def _entries(
        self,
        native: NativeId,
        script: str,
        params: SubmitParams,
        environment: Mapping[str, str],
        ending: dict[str, Any] | None,
    ) -> Iterator[Entry]:
        request = json.loads(script.partition("\n#FAKE ")[2].partition("\n")[0])
        for index in range(params.members) if params.members else [None]:
            yield Entry(
                id=native.id if index is None else self.member_id(native, index).id,
                tag=params.tag if index is None else member_tag(params.tag, index),
                folder=params.folder if index is None else f"{params.folder}/{index}",
                script=f"{params.folder}/job.sh",
                index=index,
                request=request | {"directory": _directory(params, request["directory"], index)},
                environment=dict(environment),
                state=State.HELD if params.held else State.PENDING,
                ending=ending,
                is_control=_is_control(script),
                dependencies=[(each.kind, each.native.id) for each in params.dependencies],
            )

    @contextmanager
    def _ledger(self) -> Iterator[Ledger]:
        if VARIABLE not in self.site.environment:
            raise refusal("the fake back end is for tests", "use the site of a jsdl_lrms.testing.FakeCluster")
        folder = Path(self.site.environment[VARIABLE])
        with moving_on(folder) as ledger:
            if ledger.is_down:
                raise Unreachable("the fake cluster does not answer")
            yield ledger


@contextmanager
def moving_on(folder: Path) -> Iterator[Ledger]:
    """The ledger, with all done that is due, both before and after the block."""
    with opened(folder) as ledger:
        _advance(folder, ledger)
    with opened(folder) as ledger:
        yield ledger
        _advance(folder, ledger)


def _advance(folder: Path, ledger: Ledger) -> None:
    # A job comes after those that it depends on, so one pass is enough.
    earlier: dict[str, list[Entry]] = defaultdict(list)
    for entry in ledger.entries:
        if entry.process and entry.state not in ENDED and (seen := running.status_of(folder, entry)):
            entry.state, entry.reason, entry.message = seen.state, seen.reason, seen.message
        if entry.state == State.PENDING:
            needed = [(kind, other.state) for kind, id in entry.dependencies for other in earlier[id]]
            if any(kind == "afterok" and state in ENDED - {State.FINISHED} for kind, state in needed):
                entry.state, entry.reason = State.CANCELLED, Reason.DEPENDENCY
            elif all(state in ENDED or (kind, state) == ("after", State.RUNNING) for kind, state in needed):
                _take_turn(folder, entry, ledger.runs_jobs)
        if entry.state in ENDED and not entry.process and not (folder / "ended" / entry.id).exists():
            # For control jobs, which cannot read the ledger.
            files.replace(folder / "ended" / entry.id, b"")
        for id in {entry.id, entry.id.partition("_")[0]}:
            earlier[id].append(entry)


def _take_turn(folder: Path, entry: Entry, runs_jobs: bool) -> None:
    if entry.ending:
        acts.end(entry, **entry.ending)
    elif entry.is_control or (runs_jobs and POSTPONEMENT not in entry.request["options"]):
        running.start(folder, entry)


def _is_control(script: str) -> bool:
    return script.partition("\n#FAKE ")[2].partition("\n")[2].startswith("#FAKE-CONTROL")


def _directory(params: SubmitParams, working_directory: str | None, index: int | None) -> str:
    """The directories of a batch's members differ in their index."""
    return str(Path(PLACEHOLDER.sub(str(index), params.directory), working_directory or ""))


def _named(ledger: Ledger, natives: Sequence[NativeId]) -> list[Entry]:
    """Those that have not ended. An array's id stands for its members."""
    ids = {native.id for native in natives}
    return [
        entry
        for entry in ledger.entries
        if entry.state not in ENDED and ids & {entry.id, entry.id.partition("_")[0]}
    ]


def _status(entry: Entry) -> SchedulerStatus:
    return SchedulerStatus(
        native=NativeId(entry.id),
        state=State(entry.state),
        native_state=entry.state.upper(),
        reason=Reason(entry.reason) if entry.reason else None,
        message=entry.message,
        array=None if entry.index is None else NativeId(entry.id.partition("_")[0]),
    )
