"""What cannot be done, or deserves a warning, once jobs depend on one another or on control jobs."""

from collections.abc import Iterator, Sequence

from ..backends.base import Backend
from ..model.cluster import Capabilities
from ..model.errors import Fault
from ..model.graph import Node, Role
from ..planner.staging_jobs import ORDERS_JOBS
from ..transports.base import NEEDS_FILES
from .graph import MAX_RETRIES, Part
from .stage import Stage

_VERBS = ("start", "replace", "terminate", "complete", "restart")


def faults_of(
    stages: Sequence[Stage], parts: Sequence[Part], can: Capabilities, *, is_linked: bool
) -> Iterator[Fault]:
    """`parts` has one for each stage. `is_linked` says that they are a flow, or follow another submission."""
    fallbacks = {name for part in parts for name in part.named_by("replace")}
    sweeps = {part.name for part in parts if part.is_array}
    for stage, part in zip(stages, parts, strict=True):
        has_controls = can.kills_scripts and (part.fatal_rules or part.retries)
        if has_controls and part.retries > MAX_RETRIES:
            cause = (
                f"each attempt in a new allocation is queued beforehand, and the limit is {MAX_RETRIES + 1}"
            )
            yield fault_in(stage, "Condition", cause, f"write attempt < {MAX_RETRIES + 1}")
        if (named := part.named_by(*_VERBS)) and (part.is_array or sweeps.intersection(named)):
            cause = "a handler cannot act between a sweep and another job"
            yield fault_in(stage, "EventHandler", cause, "let JobsFlow order them, with ; or ;;")
        for plan in (group.plan for group in stage.groups if is_linked or has_controls):
            if any(map(ORDERS_JOBS.search, plan.placement.options)):
                yield fault_in(stage, "SchedulerOption", "would change the order of the jobs", "remove it")
            caps = plan.site.untrusted
            if caps and part.late_rules and (plan.timing.waiting or 0) > caps.max_wall_time:
                most = f"this site allows {caps.max_wall_time:,} s"
                yield fault_in(
                    stage,
                    "WaitingTime",
                    f"its handler needs a job that waits so long, and {most}",
                    "ask for less",
                )
            is_decided = part.may_be_completed or part.late_rules or part.named_by("replace")
            if (
                plan.transfer_queue
                and Role.STAGE_OUT in part.sides
                and (is_decided or part.name in fallbacks)
            ):
                cause = "needs a transfer job, which cannot follow where a control job decides the ending"
                yield fault_in(
                    stage, "URI", cause, f"move the file in a job of its own, in {plan.transfer_queue}"
                )


def warnings_of(
    stages: Sequence[Stage], parts: Sequence[Part], nodes: Sequence[Node], can: Capabilities
) -> Iterator[Fault]:
    for stage, part in zip(stages, parts, strict=True):
        if (
            can.kills_scripts
            and part.fatal_rules
            and any(it.plan.placement.rerunnable for it in stage.groups)
        ):
            cause = "a job that the scheduler runs again by itself raises neither node failure nor preempted"
            yield fault_in(stage, "Rerunnable", cause, "remove it, and use the handler restart")
        if can.kills_scripts and part.continuations > MAX_RETRIES:
            cause = f"at its time limit it continues in at most {MAX_RETRIES} further jobs"
            yield fault_in(stage, "Condition", cause, "ask for a longer WallTime, if that is too few")
    for place in dict.fromkeys(node.stage for node in nodes if node.watches):
        cause = "a control job may hold one CPU until it knows whether this job, or what follows it, runs"
        yield fault_in(stages[place], "JobName", cause, "leave room for it beside the other jobs")


def unsupported(backend: Backend, file: str | None) -> Iterator[Fault]:
    """Why no job can wait for another at this site, if none can."""
    if not backend.capabilities.flows:
        cause = "this back end cannot make one job wait for others"
        yield Fault(file=file, cause=cause, mend="use a back end that runs flows")
    elif backend.site.remote_home:
        # Such jobs learn each other's ids from a file that the client writes.
        cause = f"a job that waits for another, as a control job does, {NEEDS_FILES}"
        yield Fault(file=file, cause=cause, mend="submit each once the last has ended")


def circle(stages: Sequence[Stage], places: Sequence[int]) -> Fault:
    names = " and ".join(repr(stages[place].name) for place in places[1:6])
    cause = f"the handlers of {names} start one another in a circle"
    return fault_in(stages[places[0]], "EventHandler", cause, "use restart")


def fault_in(stage: Stage, element: str, cause: str, mend: str) -> Fault:
    line = next((entry.line for entry in stage.report.entries if entry.element == element), None)
    file = stage.job._source.file if stage.job._source else None
    return Fault(element=element, file=file, line=line, cause=cause, mend=mend)
