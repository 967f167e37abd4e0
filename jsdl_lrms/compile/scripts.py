"""The plan, the submit parameters and the script of each unit of a submission."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar

from ..cached import cached
from ..frozen import replace
from ..model.errors import Fault, JsdlError, Refused
from ..model.flow_order import flow_name
from ..model.graph import TRANSFERS, Role
from ..model.placeholders import placeholder
from ..model.plan import Plan
from ..model.timing import FlowContext
from ..model.tracking import Dependency, NativeId, SubmitParams
from ..model.vocabulary import MAX_SECONDS
from ..model.workers import shared_folder
from ..store.record import Record, Unit
from .followed import Records, deliveries_before, spared_in
from .graph import Part
from .links import Link, Links, link_to
from .submission import PlannedSubmission
from .sweeps.context import ArrayContext, array_context, row_files, table
from .units import Predecessor
from .workers import worker_plan
from .workspace import workspace_in

_CONTROL_SECONDS = 300
_ORDERS = ("terminate", "complete", "restart")

Error = TypeVar("Error", bound=JsdlError)


class UnitScripts:
    def __init__(
        self,
        planned: PlannedSubmission,
        record: Record,
        outside: Mapping[str, Predecessor],
        directory: str | None = None,
        earlier: Records = lambda _: None,
    ) -> None:
        """`directory` is where the jobs count as submitted from, if not the workspace or the caller's."""
        self._planned, self._record, self._outside, self._given = planned, record, outside, directory
        self._compiler = planned.compiler.asking_once() if record.is_linked else planned.compiler
        self.backend, self.workspace = self._compiler.backend, planned.request.workspace
        self._earlier = earlier
        self._plans: dict[str, Plan] = {}
        self._idle_plans: dict[object, Plan] = {}

    def plan(self, unit: Unit) -> Plan:
        if unit.key not in self._plans:
            self._plans[unit.key] = self._plan(unit)
        return self._plans[unit.key]

    def asked(self, unit: Unit) -> Plan:
        """Returns what each of the unit's jobs asks of the scheduler."""
        return worker_plan(self.plan(unit), unit.workers) if unit.workers else self.plan(unit)

    def files(self, unit: Unit) -> Iterator[tuple[str, bytes]]:
        """Yields the path and the content of what the unit's script reads, if anything."""
        if unit is self._record.units[0] and (spared := self._planned.request.spared):
            yield spared_in(self._record), spared
        if unit.workers:
            folder = shared_folder(unit.folder)
            for number, rows in enumerate(row_files(self._rows(unit, unit.members or ()))):
                yield f"{folder}/members.{number}", os.fsencode(rows)
            # So that no node looks in vain for this folder, and remembers it as missing.
            yield f"{folder}/cancelled/none", b""

    def environment(self, unit: Unit) -> dict[str, str]:
        inherit_all = self._planned.request.inherit_env and not unit.is_control
        return self._compiler.job_environment(inherit_all, self.plan(unit).command.inherited)

    def params(self, unit: Unit, natives: Mapping[str, NativeId | None]) -> SubmitParams:
        """`natives` has the scheduler's ids of the units before it."""

        def on(kind: Any, key: str) -> list[Dependency]:
            if other := self._outside.get(key):
                kind = kind if other.is_exact else "afterany"
                return [Dependency(kind, native, other.cleaned_with) for native in other.natives]
            parent = self._record.by_key[key]
            # How workers end says nothing of their members, so the script tells how those did.
            kind = "afterany" if parent.workers else kind
            return [Dependency(kind, it, parent.folder) for it in [natives[key]] if it]

        edges = [("afterany" if unit.always_starts else "afterok", key) for key in unit.needs]
        edges += [("afterany", key) for key in unit.follows]
        edges += [("after", unit.starts_with)] if unit.starts_with else []
        sends = any(each.target for each in self.plan(unit).transfers)
        return SubmitParams(
            tag=unit.tag,
            folder=unit.folder,
            directory=self._directory(unit),
            submitted=self._record.created,
            job_id=self._main(unit).job,
            job_folders=self._record.folder.rpartition("/")[0],
            fresh_since=self._record.follows_since,
            first_script=f"{self._record.units[0].folder}/job.sh",
            followed=deliveries_before(self._record, unit, self._earlier) if sends else (),
            members=unit.workers.count if unit.workers else len(unit.members) if unit.members else None,
            cpus=self.asked(unit).shape.total_cpus,
            max_running=unit.max_running,
            held=self._record.atomic and self._record.is_root(unit),
            dependencies=tuple(dict.fromkeys(each for edge in edges for each in on(*edge))),
        )

    def script(self, unit: Unit, params: SubmitParams | None) -> str:
        """With no `params`, the script runs by itself, with no store."""
        plan, array = self.plan(unit), None
        if unit.members:
            plan, array = self._array(unit, unit.members)
        links = self._links(unit) if params and self._record.is_linked else None
        is_retried = unit.role in (Role.MAIN, Role.RETRY) and self._record.serving(
            self._main(unit), Role.RETRY
        )
        return self._compiler.script(
            plan,
            params,
            array=array,
            flow=links if links and (unit.is_control or links != Links(role=unit.role)) else None,
            is_control=unit.is_control,
            is_retried=bool(params and is_retried),
            asked=self.asked(unit) if unit.workers else None,
        )

    def sample(self, unit: Unit) -> str:
        """Returns a script that asks for what one job of the unit does, and depends on nothing."""
        if not unit.members:
            return self._compiler.script(self.plan(unit), None)
        plan, array = self._array(replace(unit, workers=None), unit.members[:1])
        return self._compiler.script(
            plan, None, array=array, asked=self.asked(unit) if unit.workers else None
        )

    def about(self, error: Error, unit: Unit) -> Error:
        """Says which of several jobs the scheduler refused."""
        if not (isinstance(error, Refused) and self._record.atomic and len(self._record.units) > 1):
            return error
        mend = _control_mend(self.plan(unit)) if unit.is_control else ""
        name = self.plan(unit).name if not unit.members else unit.name
        return type(error)(*(Fault(cause=f"{name}: {it.cause}", mend=it.mend or mend) for it in error.faults))

    def _plan(self, unit: Unit) -> Plan:
        main = self._main(unit)
        plan = self._planned.stages[main.stage].plan_of(main.members)
        if unit.role in TRANSFERS:
            return self._transfer_plan(unit, plan)
        if unit.is_control:
            return self._control_plan(unit, plan)
        flow = FlowContext(follows=bool(unit.parents))
        if self._planned.flow:
            part = self._part(main)
            named = part.named_by(*_ORDERS, "start", "replace")
            folders = {name: self._mains[name].folder for name in named}
            flow = replace(flow, folders=folders, ordered=part.name in self._ordered)
        return replace(plan, name=unit.name or plan.name, flow=flow)

    def _transfer_plan(self, unit: Unit, main: Plan) -> Plan:
        queue = main.site.queues.get(main.transfer_queue or "")
        limit = main.wall_time and min(main.wall_time, (queue and queue.max_wall_time) or main.wall_time)
        job = next(each for each in main.transfer_jobs if each.side == unit.role)
        plan = self._idle_plan(main, main.transfer_queue, limit)
        name = f"{unit.name}-stage-{job.side}"
        flow = FlowContext(follows=bool(unit.parents))
        return replace(
            plan, name=name, transfers=job.transfers, uploads=job.uploads, side=job.side, flow=flow
        )

    def _control_plan(self, unit: Unit, main: Plan) -> Plan:
        site = self.backend.site
        queue = self._planned.request.overrides.queue or site.defaults.queue or main.placement.queue
        # One that waits for a job's turn in the queue may take any time.
        seconds = None if unit.watches else _CONTROL_SECONDS + self._jobs_asked_about(unit)
        if unit.role is Role.TIMER:
            seconds = min((main.timing.waiting or 0) + _CONTROL_SECONDS, MAX_SECONDS)
        most = limits.max_wall_time if (limits := site.queues.get(queue or "")) else None
        cap = min(site.untrusted.max_wall_time + _CONTROL_SECONDS, MAX_SECONDS) if site.untrusted else None
        plan = self._idle_plan(main, queue, min(filter(None, (seconds, most, cap)), default=None))
        return replace(plan, name=f"control-{unit.role}" + (f"-{self._main(unit).name}" if unit.main else ""))

    def _jobs_asked_about(self, control: Unit) -> int:
        """The members that it asks the scheduler about one by one, each of which may take a second."""
        return len(self._main(control).members or ()) if control.role in (Role.HANDLER, Role.CHOICE) else 0

    def _idle_plan(self, served: Plan, queue: str | None, seconds: int | None) -> Plan:
        if (key := (served.placement, served.amounts, queue, seconds)) not in self._idle_plans:
            offline = self._planned.offline
            self._idle_plans[key] = self._compiler.idle_plan(served, queue, seconds, offline=offline)
        return self._idle_plans[key]

    def _directory(self, unit: Unit) -> str:
        if unit.role in TRANSFERS:
            return self._own_folder(unit)
        if self._given or not self.workspace:
            return self._given or self.backend.transport.directory()
        return workspace_in(self._own_folder(unit) if self._record.is_batch else self._record.folder)

    def _own_folder(self, unit: Unit) -> str:
        """A member's is named by its index, which is its last value."""
        if not unit.members:
            return unit.folder
        values = self._planned.stages[unit.stage].values[unit.members[0]]
        return f"{unit.folder}/{placeholder(len(values))}"

    def _rows(self, unit: Unit, members: Sequence[int]) -> Iterator[tuple[int, list[str]]]:
        values = self._planned.stages[unit.stage].values
        has_folder = unit.role in TRANSFERS or (self.workspace and self._record.is_batch)
        return ((it, [*values[it], *[str(at)] * bool(has_folder)]) for at, it in enumerate(members))

    def _array(self, unit: Unit, members: tuple[int, ...]) -> tuple[Plan, ArrayContext]:
        stage, plan = self._planned.stages[unit.stage], self.plan(unit)
        indices = unit.indices and unit.indices[: len(members)]
        rows = table(() if unit.workers else self._rows(unit, members), indices)
        plan = replace(plan, indices=indices, placement=replace(plan.placement, max_running=unit.max_running))
        if unit.role in TRANSFERS or not stage.sweep:
            array = ArrayContext(rows, len(members))
        else:
            subfolder = self._main(unit).job if stage.in_subfolders else None
            plan, array = array_context(stage.sweep, rows, plan, members, subfolder)
        return plan, replace(array, workers=unit.workers)

    def _links(self, unit: Unit) -> Links:
        record = self._record
        is_attempt = unit.role in (Role.MAIN, Role.RETRY)
        restarter = unit.needs[0] if unit.role in (Role.RETRY, Role.HANDLER) and unit.needs else None
        timed = self.plan(self._main(unit)) if unit.role in (Role.MAIN, Role.TIMER) else None
        handler = self._handlers.get(unit.key) if is_attempt else unit
        retry = self._retries.get(handler.key) if handler else None
        links = Links(
            role=unit.role,
            needs=() if unit.role is Role.RETRY else tuple(map(self._link, unit.needs)),
            follows=tuple(map(self._link, unit.follows)) if timed and timed.timing.waiting else (),
            doubtful=tuple(it for it in map(self._link, unit.parents) if it.has_duplicates),
            in_workers=tuple(it for it in map(self._link, unit.parents) if it.workers_in),
            restarted_by=restarter and record.by_key[restarter].folder,
            continues=bool(handler and handler.continues and retry),
        )
        if not unit.is_control:
            return links
        links = replace(links, watches={key: self._link(key) for key in unit.watches})
        if not unit.main:
            return links
        main = self._main(unit)
        last = record.serving(main, Role.HANDLER) or main
        fallbacks = {name: self._mains[name] for name in self._part(main).named_by("replace")}
        return replace(
            links,
            ids_file=f"{record.folder}/ids",
            served=self._link(main.key),
            plan=self.plan(main) if unit.role in (Role.HANDLER, Role.TIMER) else None,
            attempt=unit.follows[0] if unit.role is Role.HANDLER else last.key,
            retry=retry.key if retry else None,
            fallbacks={
                name: self._link((record.serving(it, Role.CHOICE) or it).key)
                for name, it in fallbacks.items()
            },
        )

    def _link(self, key: str) -> Link:
        return link_to(key, self._outside.get(key) or self._record.by_key[key])

    def _main(self, unit: Unit) -> Unit:
        """The main unit that it serves. A join takes after the first."""
        return self._record.by_key[unit.main] if unit.main else self._record.mains[0]

    def _part(self, main: Unit) -> Part:
        return self._planned.parts[main.stage]

    @cached
    def _mains(self) -> dict[str, Unit]:
        return {flow_name(self._planned.stages[unit.stage].name): unit for unit in self._record.mains}

    @cached
    def _handlers(self) -> dict[str, Unit]:
        """The failure handlers, by the key of the attempt that each looks at."""
        return {unit.follows[0]: unit for unit in self._record.units if unit.role is Role.HANDLER}

    @cached
    def _retries(self) -> dict[str, Unit]:
        """By the key of the failure handler that lets each run."""
        return {unit.needs[0]: unit for unit in self._record.units if unit.role is Role.RETRY}

    @cached
    def _ordered(self) -> set[str]:
        """The names of the jobs that another's handler may terminate, complete or restart."""
        return {name for part in self._planned.parts for name in part.named_by(*_ORDERS)}


def _control_mend(plan: Plan) -> str:
    if plan.wall_time is None:
        return (
            "this control job waits for another job's turn, and so has no time limit. "
            "If the site demands one, set defaults.wall_time in the site profile to the longest wait"
        )
    return "give what the site demands of a job of one CPU under [defaults] or directives in the site profile"
