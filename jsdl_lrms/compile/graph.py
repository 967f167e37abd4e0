"""From the order of jobs and their handlers to a graph of units, in which edges grow no faster than jobs."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from graphlib import TopologicalSorter
from typing import Any, TypeVar

from ..cached import cached
from ..frozen import Frozen, replace
from ..model.cluster import Capabilities
from ..model.flow_order import Stages, parse_order, stages
from ..model.graph import Call, Node, Role
from ..model.rules import Rule
from ..model.timing import FATAL, most_attempts

# Each attempt in a new allocation is queued beforehand.
MAX_RETRIES = 9
# Some schedulers take a list of dependencies of only about 2,000 characters.
MAX_PARENTS = 40
# A control job costs a turn in the queue, so it must save more edges than this.
_EDGES_A_JOIN = 16
# A job goes on after any other event, so a job that such an event starts cannot wait for its end.
_LAST_EVENTS = {*FATAL, "finished", "process failure", "time limit", "waiting time"}
_LAST_EVENTS |= {"stage in failure", "stage out failure"}

T = TypeVar("T")
Keys = tuple[str, ...]


class Part(Frozen, dict=True):
    """A job or one array of a sweep: as much of it as the graph depends on."""

    name: str
    rules: Sequence[Rule] = ()
    stage: int = 0
    is_array: bool = False
    has_waiting_time: bool = False
    # How many parts earlier the one is that must end first, to keep a sweep within its throttle.
    behind: int = 0
    # Of its transfer jobs.
    sides: Collection[str] = ()
    # Whether the site can run control jobs, without which no job takes over at the time limit.
    may_continue: bool = True

    @cached
    def late_rules(self) -> list[Rule]:
        """Those that others should not have to wait for until the job gets its turn."""
        is_timed = self.has_waiting_time and not self.is_array
        rules = (rule for rule in self.rules if is_timed and "waiting time" in rule.events)
        return [rule for rule in rules if any(each.job or each.verb == "complete" for each in rule.handlers)]

    @cached
    def fatal_rules(self) -> list[Rule]:
        """Those for events that the job's script does not outlive."""
        return [rule for rule in self.rules if not set(rule.events).isdisjoint(FATAL)]

    @cached
    def continuations(self) -> int:
        """How often it asks to be restarted at its time limit."""
        rules = (rule for rule in self.rules if self.may_continue and "time limit" in rule.events)
        return _restarts(rules)

    @property
    def retries(self) -> int:
        return max(_restarts(self.fatal_rules), min(self.continuations, MAX_RETRIES))

    @property
    def may_be_completed(self) -> bool:
        """Whether a control job may turn its failure into a success."""
        return any(_does(rule, "complete") for rule in self.fatal_rules + self.late_rules)

    def named_by(self, *verbs: str) -> list[str]:
        handlers = (each for rule in self.rules for each in rule.handlers if each.verb in verbs)
        return list(dict.fromkeys(each.job for each in handlers if each.job))

    def goes_on_beside(self, name: str) -> bool:
        return any(
            _does(rule, "start", name)
            and (_does(rule, "restart") or not _LAST_EVENTS.issuperset(rule.events))
            for rule in self.rules
        )


class Waits(Frozen):
    """What must come before a job."""

    needs: Keys = ()
    follows: Keys = ()
    # Those that must have ended too, but that the scheduler cannot be trusted to wait for.
    watches: Keys = ()


NOTHING = Waits()


def main_key(part: int) -> str:
    return f"e{part}"


def calls_of(parts: Sequence[Part]) -> tuple[Call, ...]:
    places = {part.name: part.stage for part in parts}
    return tuple(
        Call(part.stage, places[name], name in part.named_by("replace"))
        for part in parts
        for name in part.named_by("start", "replace")
    )


def make_graph(order: str, parts: Sequence[Part], can: Capabilities, outside: Waits = NOTHING) -> list[Node]:
    """Returns the nodes, each after its parents. `outside` is what the whole waits for.

    Raises `graphlib.CycleError`, with the places of the stages, where handlers start one another.
    """
    if len(parts) == 1 and not (order or parts[0].rules or parts[0].sides) and outside == NOTHING:
        return [Node(key=main_key(0), role=Role.MAIN, main=main_key(0))]
    lone = (parts[0].name,)
    nodes = _Builder(parts, can).build(
        stages(parse_order(order)) if order else Stages((), lone, lone), outside
    )
    keys = TopologicalSorter({key: node.parents for key, node in nodes.items()}).static_order()
    return [nodes[key] for key in keys if key in nodes]


class _Builder:
    def __init__(self, parts: Sequence[Part], can: Capabilities) -> None:
        self._parts, self._can = parts, can
        self._nodes: dict[str, Node] = {}
        self._places, self._callers = defaultdict[str, list[int]](list), defaultdict[int, list[int]](list)
        for place, part in enumerate(parts):
            self._places[part.name].append(place)
        for place, part in enumerate(parts):
            for name in part.named_by("start", "replace"):
                self._callers[self._places[name][0]].append(place)

    def build(self, order: Stages, outside: Waits) -> dict[str, Node]:
        callers = {
            self._parts[it].stage: [self._parts[each].stage for each in own]
            for it, own in self._callers.items()
        }
        places = {self._parts[it].stage: it for it in self._callers}
        called = [places[stage] for stage in TopologicalSorter(callers).static_order() if stage in places]
        opening = self._narrowed(outside, len(self._parts_of(order.first)))
        waits, before = self._waits_of(order, opening)
        for name, own in waits.items():
            narrowed = self._narrowed(own, len(self._places[name]))
            for part in self._places[name]:
                self._add_part(part, narrowed)
        for part in called:
            self._add_part(part, Waits(needs=(self._add_start(part, opening),)))
        for part in filter(self._has_choice, range(len(self._parts))):
            self._add_choice(part)
        if self._can.removal_cascades:
            self._keep_from_removal(before)
        return self._nodes

    def _waits_of(self, order: Stages, opening: Waits) -> tuple[dict[str, Waits], list[str]]:
        """Returns what each stage waits for, by name; and the units that something follows in any case."""
        needed, followed = defaultdict[str, list[str]](list), list[str]()
        for joint in order.joints:
            for name in joint.after if joint.mark == ";" else ():
                needed[name] += joint.before
        waits = dict.fromkeys(order.first, opening)
        for joint in order.joints:
            if joint.mark == ";":
                edges = Waits(
                    needs=tuple(key for it in self._parts_of(joint.before) for key in self._outlets(it))
                )
            else:
                # A job that is removed for a failure counts as ended, while others before it may still run.
                parts = self._parts_of(reachable(joint.before, lambda name: needed.get(name, ())))
                edges = Waits(follows=tuple(map(self._end, parts)))
                followed += edges.follows
            edges = self._narrowed(edges, len(self._parts_of(joint.after)))
            for name in joint.after:
                own = waits.get(name, Waits(needs=() if name in needed else opening.needs))
                waits[name] = Waits(_union(own.needs, edges.needs), _union(own.follows, edges.follows))
        return waits, followed

    def _narrowed(self, waits: Waits, takers: int) -> Waits:
        """Puts joins in between where the scheduler would get too many edges."""

        def narrowed(keys: Keys, edge: str) -> Keys:
            while len(keys) > MAX_PARENTS or len(keys) * takers > len(keys) + takers + _EDGES_A_JOIN:
                groups = [keys[at : at + MAX_PARENTS] for at in range(0, len(keys), MAX_PARENTS)]
                keys = tuple(self._add_join(**{edge: group}) for group in groups)
            return keys

        watcher = (self._add_join(watches=waits.watches),) if waits.watches else ()
        return Waits(narrowed(waits.needs, "needs") + watcher, narrowed(waits.follows, "follows"))

    def _add_join(self, **edges: Any) -> str:
        return self._add(Node(key=f"a{len(self._nodes)}", role=Role.JOIN, **edges))

    def _add_part(self, place: int, waits: Waits) -> None:
        key, part, needs, follows = main_key(place), self._parts[place], waits.needs, waits.follows
        follows += (self._result(place - part.behind),) if part.behind else ()
        if Role.STAGE_IN in part.sides:
            fetched = (self._add_for(place, f"{key}in", Role.STAGE_IN, needs=needs, follows=follows),)
            # The failure of one member's transfer must not stop the others.
            needs, follows = (needs, follows + fetched) if part.is_array else (needs + fetched, follows)
        attempt = self._add_for(place, key, Role.MAIN, needs=needs, follows=follows)
        for number in range(part.retries + 1) if self._has_handler(place) else ():
            restarter = (f"{key}i{number - 1}",) if number else ()
            if number:
                attempt = self._add_for(place, f"{key}a{number}", Role.RETRY, needs=restarter)
            edges = {"needs": restarter, "follows": (attempt,)}
            self._add_for(place, f"{key}i{number}", Role.HANDLER, **edges, continues=part.continuations > 0)
        if self._has_timer(place):
            self._add_for(place, f"{key}o", Role.TIMER, needs=needs, follows=follows, watches=(key,))
        if Role.STAGE_OUT in part.sides:
            # It sends what a job that failed has left too.
            self._add_for(place, f"{key}out", Role.STAGE_OUT, follows=(self._result(place),))

    def _add_start(self, place: int, opening: Waits) -> str:
        key, (caller, *others) = f"o{place}", self._callers[place]
        if others:
            # No scheduler of ours can wait for the first of several.
            watches = tuple(self._attempts(each)[1] for each in self._callers[place])
            return self._add_for(place, key, Role.START, needs=opening.needs, watches=watches)
        if not self._parts[caller].goes_on_beside(self._parts[place].name):
            return self._add_after(place, key, Role.START, ended=caller)
        # With the caller's needs, so that the scheduler removes the two together.
        first, last = self._nodes[main_key(caller)], self._attempts(caller)[1]
        beside = None if self._has_timer(caller) else first.key
        return self._add_for(place, key, Role.START, needs=first.needs, starts_with=beside, watches=(last,))

    def _add_choice(self, place: int) -> None:
        fallbacks = self._parts_of(self._parts[place].named_by("replace"))
        own = tuple(self._result(each) for each in fallbacks if len(self._callers[each]) == 1)
        # A fallback that others have too may be waiting for a job that follows this one.
        shared = tuple(self._result(each) for each in fallbacks if len(self._callers[each]) > 1)
        self._add_after(place, f"u{place}", Role.CHOICE, ended=place, unsure=own, watches=shared)

    def _add_after(
        self, place: int, key: str, role: Role, *, ended: int, unsure: Keys = (), watches: Keys = ()
    ) -> str:
        """Adds a control job for when the part `ended` is over, as are the `unsure`, which may never run."""
        first, last = self._attempts(ended)
        if self._has_timer(ended):
            # The timer may settle a job that is still in the queue.
            first = f"{main_key(ended)}o"
        unsure = unsure if first == last else (last, *unsure)
        if self._can.removal_cascades:
            return self._add_for(place, key, role, follows=(first,), watches=(*unsure, *watches))
        return self._add_for(place, key, role, follows=(first, *unsure), watches=watches)

    def _keep_from_removal(self, followed: Iterable[str]) -> None:
        """Lets all before these units start in any case, as a removal would take their followers along."""
        nodes = self._nodes
        for key in reachable(followed, lambda key: nodes[key].parents if key in nodes else ()):
            if key in nodes and nodes[key].needs:
                nodes[key] = replace(nodes[key], always_starts=True)

    def _attempts(self, place: int) -> tuple[str, str]:
        """The part's first failure handler and its last; the part itself where it has none."""
        key = main_key(place)
        return (f"{key}i0", f"{key}i{self._parts[place].retries}") if self._has_handler(place) else (key, key)

    def _result(self, place: int) -> str:
        """The unit that passes if the part's application has, in any attempt, or its fallback."""
        return f"u{place}" if self._has_choice(place) else main_key(place)

    def _outlets(self, place: int) -> Keys:
        """The units whose passing lets what needs the part run."""
        sent = [f"{main_key(place)}out"] if Role.STAGE_OUT in self._parts[place].sides else []
        return self._result(place), *sent

    def _end(self, place: int) -> str:
        """The unit that ends last."""
        return self._outlets(place)[-1]

    def _parts_of(self, names: Iterable[str]) -> list[int]:
        return [part for name in names for part in self._places[name]]

    def _has_timer(self, place: int) -> bool:
        return self._can.kills_scripts and bool(self._parts[place].late_rules)

    def _has_handler(self, place: int) -> bool:
        part = self._parts[place]
        return self._can.kills_scripts and bool(part.fatal_rules or part.retries)

    def _has_choice(self, place: int) -> bool:
        part = self._parts[place]
        return bool(
            part.named_by("replace") or (self._can.kills_scripts and (part.retries or part.may_be_completed))
        )

    def _add_for(self, place: int, key: str, role: Role, **fields: Any) -> str:
        return self._add(
            Node(key=key, role=role, main=main_key(place), stage=self._parts[place].stage, **fields)
        )

    def _add(self, node: Node) -> str:
        self._nodes[node.key] = node
        return node.key


def reachable(starts: Iterable[T], parents: Callable[[T], Iterable[T]]) -> list[T]:
    """Returns the starts, and all that comes before them."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for each in found:
        new = [parent for parent in dict.fromkeys(parents(each)) if parent not in seen]
        seen.update(new)
        found += new
    return found


def _union(some: Keys, others: Keys) -> Keys:
    return tuple(dict.fromkeys(some + others))


def _restarts(rules: Iterable[Rule]) -> int:
    return max((most_attempts(rule) - 1 for rule in rules if _does(rule, "restart")), default=0)


def _does(rule: Rule, verb: str, job: str | None = None) -> bool:
    return any((each.verb, each.job) == (verb, job) for each in rule.handlers)
