"""The params and the script of each node of a flow."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from ...compile.compiler import Compiler
from ...flows.graph import Node, Role, choice_key, job_key
from ...model.overrides import Overrides
from ...model.plan import Plan
from ...model.timing import FlowContext
from ...model.tracking import Dependency, NativeId, SubmitParams
from ...model.vocabulary import MAX_SECONDS
from ...script.render import Renderer
from ..sending.chaining import transfer_plan
from ..storage.intent import Intent, StoredJob
from .following import Predecessor
from .nodes import everything_of
from .planning import PlannedFlow

# In the flow's folder: the scheduler's id of each node, for the gates.
IDS = "ids"
_GATE_SECONDS = 300


@dataclass(frozen=True)
class _Place:
    """Another node, as a script knows it."""

    key: str
    folder: str
    members: None = None
    cleaned_with: None = None


class FlowScripts:
    def __init__(
        self,
        compiler: Compiler,
        planned: PlannedFlow,
        overrides: Overrides,
        intent: Intent,
        outside: Mapping[str, Predecessor],
        directory: str,
    ) -> None:
        self._compiler, self._overrides, self._outside = compiler.asking_once(), overrides, outside
        self._directory, self._members = directory, planned.members
        self._renderer = Renderer(compiler.backend.templates, compiler.backend.site.templates)
        self.ids_path, self.nodes = f"{intent.folder}/{IDS}", intent.flow.nodes if intent.flow else ()
        self._stored, self._keys = everything_of(intent), {node.key for node in self.nodes}
        self._places = {member.name: place for place, member in enumerate(planned.members)}
        folders = {name: intent.jobs[place].folder for name, place in self._places.items()}
        self.plans = with_company(planned, folders, self.nodes)
        self._gate_plan = cache(self._plan_gate)

    def stored(self, node: Node) -> StoredJob:
        return self._stored[node.key]

    def is_first(self, node: Node) -> bool:
        """Such nodes are held until all are queued, and the others wait for them."""
        return self._keys.isdisjoint(node.parents)

    def plan(self, node: Node) -> Plan:
        plan = self.plans[node.job or 0]
        if transfers := [each for each in plan.transfer_jobs if each.side == node.role]:
            return transfer_plan(self._compiler, transfers[0], plan)
        if not node.is_gate:
            return replace(plan, flow=replace(plan.flow, follows=bool(node.needs)))
        queue = self._overrides.queue or plan.site.defaults.queue or plan.placement.queue
        gate = self._gate_plan(queue, plan.placement.account, _seconds(node, plan))
        return replace(gate, name=f"gate-{node.role}" + ("" if node.job is None else f"-{plan.name}"))

    def params(self, node: Node, natives: Mapping[str, NativeId]) -> SubmitParams:
        def on(kind: Any, key: str) -> Dependency:
            if key in self._outside:
                return self._outside[key].dependency
            return Dependency(kind, natives[key], self._place(key).folder)

        job = self.stored(node)
        return SubmitParams(
            tag=job.tag,
            folder=job.folder,
            directory=job.folder if node.role in (Role.IN, Role.OUT) else self._directory,
            submitted=job.created,
            held=self.is_first(node),
            dependencies=(
                *dict.fromkeys(on("afterok", key) for key in node.needs),
                *(on("afterany", key) for key in node.follows),
                *([on("after", node.starts_with)] if node.starts_with else ()),
            ),
        )

    def script(self, node: Node, params: SubmitParams) -> str:
        backend, plan = self._compiler.backend, self.plan(node)
        context = dict(backend.request(plan, params).context)
        if node.is_gate or node.needs:
            needs = [self._outside.get(key) or self._place(key) for key in node.needs]
            context["flow"] = {"role": node.role, "needs": needs} | self._of_gate(node)
        if node.role in (Role.JOB, Role.SPARE) and f"{job_key(node.job or 0)}a1" in self._keys:
            # The scheduler must not run it again, but its script must leave what the spare needs.
            plan = replace(plan, placement=replace(plan.placement, rerunnable=True))
        template = "flow/gate.sh.j2" if node.is_gate else "job/script.sh.j2"
        return self._renderer.render(plan, backend.capabilities, context, params, template)

    def _of_gate(self, node: Node) -> dict[str, object]:
        if not node.is_gate or node.job is None:
            return {"watches": {}}
        own, member = job_key(node.job), self._members[node.job]
        places = {name: self._places[name] for name in member.named_by("replace")}
        outlets = {
            name: choice_key(at) if choice_key(at) in self._keys else job_key(at)
            for name, at in places.items()
        }
        last_judge = f"{own}i{member.spares}"
        return {
            "ids": self.ids_path,
            "folder": self._place(own).folder,
            "plan": self.plans[node.job],
            "watches": {key: self._place(key) for key in node.watches},
            "stand_ins": {name: self._place(key) for name, key in outlets.items()},
            "key": own,
            "last": last_judge if last_judge in self._keys else own,
            "attempt": node.follows[0] if node.role is Role.JUDGE else None,
            "has_spare": node.key != last_judge,
        }

    def _place(self, key: str) -> _Place:
        return _Place(key, self._stored[key].folder)

    def _plan_gate(self, queue: str | None, account: str | None, seconds: int | None) -> Plan:
        site = self._compiler.backend.site
        limits = site.queues.get(queue or "")
        most = limits.max_wall_time if limits else None
        cap = min(site.untrusted.max_wall_time + _GATE_SECONDS, MAX_SECONDS) if site.untrusted else None
        seconds = min(filter(None, (seconds, most, cap)), default=None)
        overrides = Overrides(queue=queue, account=account, wall_time=seconds)
        return self._compiler.idle_plan("gate", overrides, offline=True)


def _seconds(gate: Node, plan: Plan) -> int | None:
    """None where it waits for a job's turn in the queue, which may take any time."""
    if gate.role is Role.TIMER:
        return min((plan.timing.waiting or 0) + _GATE_SECONDS, MAX_SECONDS)
    return None if gate.watches else _GATE_SECONDS


def with_company(planned: PlannedFlow, folders: Mapping[str, str], nodes: Sequence[Node]) -> list[Plan]:
    """Each job's plan, with what it must know of the others."""
    orders = ("terminate", "complete", "restart")
    ordered = {name for member in planned.members for name in member.named_by(*orders)}
    following = {node.job for node in nodes if node.role is Role.JOB and node.needs}
    return [
        replace(
            plan,
            flow=FlowContext(
                folders={name: folders[name] for name in member.named_by(*orders, "start", "replace")},
                ordered=member.name in ordered,
                follows=place in following,
            ),
        )
        for place, (plan, member) in enumerate(zip(planned.accepted(), planned.members, strict=True))
    ]
