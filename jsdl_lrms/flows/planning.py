"""From the order of jobs and their handlers to a graph, in which edges grow no faster than jobs."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import TopologicalSorter

from ..model.cluster import Capabilities
from ..model.flow_order import Named, Step, Together, parse_order
from ..model.job import Job
from ..model.rules import Rule, event_name
from ..model.sweep import Sweep
from ..model.timing import FATAL, most_attempts
from .graph import Call, Graph, Node, Role, choice_key, job_key

# qsub takes a list of dependencies of some 2,000 characters.
MAX_PARENTS = 40
# A gate costs a turn in the queue, so it must save more edges than this.
_EDGES_A_GATE = 16
# A job goes on after any other event, so a job that such an event starts cannot wait for its end.
_LAST_EVENTS = {*FATAL, "finished", "process failure", "time limit", "waiting time"}
_LAST_EVENTS |= {"stage in failure", "stage out failure"}
Keys = tuple[str, ...]


@dataclass(frozen=True)
class Member:
    """As much of a job as the graph depends on."""

    name: str
    rules: Sequence[Rule]
    has_waiting_time: bool = False
    # Of its transfer jobs.
    sides: Collection[str] = ()

    @cached_property
    def late_rules(self) -> list[Rule]:
        """Those that others should not have to wait for until the job gets its turn."""
        rules = (rule for rule in self.rules if self.has_waiting_time and "waiting time" in rule.events)
        return [rule for rule in rules if any(each.job or each.verb == "complete" for each in rule.handlers)]

    @cached_property
    def fatal_rules(self) -> list[Rule]:
        return [rule for rule in self.rules if not set(rule.events).isdisjoint(FATAL)]

    @property
    def spares(self) -> int:
        return max(
            (most_attempts(rule) - 1 for rule in self.fatal_rules if _does(rule, "restart")), default=0
        )

    def named_by(self, *verbs: str) -> list[str]:
        handlers = (each for rule in self.rules for each in rule.handlers if each.verb in verbs)
        return list(dict.fromkeys(each.job for each in handlers if each.job))

    def goes_on_beside(self, name: str) -> bool:
        return any(
            _does(rule, "start", name)
            and (_does(rule, "restart") or not _LAST_EVENTS.issuperset(rule.events))
            for rule in self.rules
        )


def needs_gates(job: Job | Sweep, can: Capabilities) -> bool:
    """Whether it has a handler that its own script cannot run."""
    events = (job[0] if isinstance(job, Sweep) else job).events
    return can.kills_scripts and any(event_name(text) in FATAL for event in events for text in event.messages)


def make_graph(
    name: str | None, order: str, members: Sequence[Member], can: Capabilities, outside: Keys = ()
) -> Graph:
    """Raises `graphlib.CycleError`, with the places of the jobs, where handlers start one another."""
    builder = _Builder(members, can)
    step = parse_order(order) if order else Named(members[0].name)
    outlets = builder.build(step, outside)
    nodes = builder.nodes
    keys = TopologicalSorter({key: node.parents for key, node in nodes.items()}).static_order()
    ordered = tuple(nodes[key] for key in keys if key in nodes)
    return Graph(name=name, order=order, nodes=ordered, calls=builder.calls, outlets=outlets, outside=outside)


class _Builder:
    def __init__(self, members: Sequence[Member], can: Capabilities) -> None:
        self._members, self._can = members, can
        self._places = {member.name: place for place, member in enumerate(members)}
        self.nodes: dict[str, Node] = {}
        self.calls = tuple(
            Call(place, self._places[name], name in member.named_by("replace"))
            for place, member in enumerate(members)
            for name in member.named_by("start", "replace")
        )
        self._callers: dict[int, list[int]] = defaultdict(list)
        for call in self.calls:
            self._callers[call.callee].append(call.caller)
        # For each job, its first judge and its last; the job itself where it has none.
        self._ends: dict[int, tuple[str, str]] = {}

    def build(self, step: Step, outside: Keys) -> Keys:
        called = [job for job in TopologicalSorter(self._callers).static_order() if job in self._callers]
        opening = self._narrowed(outside, _width(step))
        outlets = self._step(step, opening)
        for job in called:
            self._job(job, (self._call(job, opening),))
        for job in filter(self._has_choice, range(len(self._members))):
            self._choice(job)
        return outlets

    def _step(self, step: Step, needs: Keys) -> Keys:
        if isinstance(step, Named):
            return self._job(self._places[step.name], needs)
        if isinstance(step, Together):
            return tuple(key for inner in step.steps for key in self._step(inner, needs))
        needs = self._step(step.steps[0], needs)
        for inner in step.steps[1:]:
            needs = self._step(inner, self._narrowed(needs, _width(inner)))
        return needs

    def _narrowed(self, needs: Keys, takers: int) -> Keys:
        while len(needs) > MAX_PARENTS or len(needs) * takers > len(needs) + takers + _EDGES_A_GATE:
            groups = [needs[at : at + MAX_PARENTS] for at in range(0, len(needs), MAX_PARENTS)]
            needs = tuple(
                self._add(Node(key=f"a{len(self.nodes)}", role=Role.JOIN, needs=group)) for group in groups
            )
        return needs

    def _job(self, job: int, needs: Keys) -> Keys:
        key, member = job_key(job), self._members[job]
        if Role.IN in member.sides:
            needs = (*needs, self._add(Node(key=key + Role.IN, role=Role.IN, job=job, needs=needs)))
        attempt, judges = self._add(Node(key=key, role=Role.JOB, job=job, needs=needs)), list[str]()
        for number in range(member.spares + 1) if self._is_judged(job) else ():
            if judges:
                attempt = self._add(
                    Node(key=f"{key}a{number}", role=Role.SPARE, job=job, needs=(judges[-1],))
                )
            judges.append(
                self._add(Node(key=f"{key}i{number}", role=Role.JUDGE, job=job, follows=(attempt,)))
            )
        if self._is_timed(job):
            self._add(Node(key=_timer_key(job), role=Role.TIMER, job=job, needs=needs, watches=(key,)))
        self._ends[job] = (judges[0], judges[-1]) if judges else (key, key)
        if Role.OUT in member.sides:
            # It sends what a job that failed has left too.
            return key, self._add(Node(key=key + Role.OUT, role=Role.OUT, job=job, follows=(key,)))
        return (self._outlet(job),)

    def _call(self, job: int, opening: Keys) -> str:
        key, (caller, *others) = f"o{job}", self._callers[job]
        if others:
            # No scheduler of ours can wait for the first of several.
            watches = tuple(self._ends[each][1] for each in self._callers[job])
            return self._add(Node(key=key, role=Role.CALL, job=job, needs=opening, watches=watches))
        if not self._members[caller].goes_on_beside(self._members[job].name):
            return self._add(self._after_end(key, Role.CALL, job, caller))
        # With the caller's needs, so that the scheduler removes the two together.
        first, last = self.nodes[job_key(caller)], self._ends[caller][1]
        beside = None if self._is_timed(caller) else first.key
        return self._add(
            Node(key=key, role=Role.CALL, job=job, needs=first.needs, starts_with=beside, watches=(last,))
        )

    def _choice(self, job: int) -> None:
        stand_ins = [self._places[name] for name in self._members[job].named_by("replace")]
        own = [self._outlet(each) for each in stand_ins if len(self._callers[each]) == 1]
        # A stand-in that others have too may be waiting for a job that follows this one.
        shared = [self._outlet(each) for each in stand_ins if len(self._callers[each]) > 1]
        self._add(self._after_end(choice_key(job), Role.CHOICE, job, job, tuple(own), tuple(shared)))

    def _after_end(
        self, key: str, role: Role, job: int, ended: int, unsure: Keys = (), watches: Keys = ()
    ) -> Node:
        """A gate for when the job `ended` is over, as are the `unsure` nodes, which may never run."""
        first, last = self._ends[ended]
        if self._is_timed(ended):
            # The timer may settle a job that is still in the queue.
            first = _timer_key(ended)
        unsure = unsure if first == last else (last, *unsure)
        if self._can.removal_cascades:
            return Node(key=key, role=role, job=job, follows=(first,), watches=(*unsure, *watches))
        return Node(key=key, role=role, job=job, follows=(first, *unsure), watches=watches)

    def _is_timed(self, job: int) -> bool:
        return self._can.kills_scripts and bool(self._members[job].late_rules)

    def _is_judged(self, job: int) -> bool:
        return self._can.kills_scripts and bool(self._members[job].fatal_rules)

    def _has_choice(self, job: int) -> bool:
        member = self._members[job]
        revived = member.spares or any(
            _does(rule, "complete") for rule in member.fatal_rules + member.late_rules
        )
        return bool(member.named_by("replace") or (revived and self._can.kills_scripts))

    def _outlet(self, job: int) -> str:
        return choice_key(job) if self._has_choice(job) else job_key(job)

    def _add(self, node: Node) -> str:
        self.nodes[node.key] = node
        return node.key


def _timer_key(job: int) -> str:
    return f"{job_key(job)}o"


def _does(rule: Rule, verb: str, job: str | None = None) -> bool:
    return any((each.verb, each.job) == (verb, job) for each in rule.handlers)


def _width(step: Step) -> int:
    """How many of its jobs are the first."""
    if isinstance(step, Named):
        return 1
    return sum(map(_width, step.steps)) if isinstance(step, Together) else _width(step.steps[0])
