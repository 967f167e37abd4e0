"""WaitingTime, Deadline and the execution times."""

from datetime import datetime

from ..frozen import replace
from ..model.job import Resources
from ..model.report import Fate
from ..model.site import Queue, Site
from ..model.temporal import ExecutionIncrementStep, ExecutionTimes
from ..model.timing import LEAST_TIME_ELEMENTS, WORST_TIME_ELEMENTS, Timing
from ..model.vocabulary import MAX_SECONDS
from .notes import Notes, plural

MAX_STEPS = 10_000


def decide_times(resources: Resources, site: Site, now: datetime, notes: Notes) -> Timing:
    """What the document alone decides; `with_wall_time` adds the scheduler's limit."""
    times, steps = resources.execution_times, resources.execution_increment_step
    timing = Timing(
        waiting=resources.waiting_time,
        deadline=resources.deadline,
        repair=(resources.time_to_repair or 0) if resources.deadline is not None else 0,
        marks=_marks(times, notes) if times else (),
        steps=_steps(steps, notes) if steps else range(0),
        worst=times.worst if times else steps.upper if steps else None,
    )
    for element in WORST_TIME_ELEMENTS if timing.worst is not None else ():
        detail = f"TERM after {plural(timing.worst, 'second')} of the application, KILL {site.grace} later"
        notes.add(element, Fate.SCRIPT, detail)
    if times and steps and times.worst != steps.upper:
        cause = f"{steps.upper} differs from the WorstExecutionTime, {times.worst}"
        notes.refuse("UpperBoundExecutionTime", cause, "make them equal, or remove one kind of times")
    detail = f"unless it starts within {plural(timing.waiting, 'second')}, it never runs"
    notes.add("WaitingTime", Fate.SCRIPT, detail)
    if timing.deadline is not None:
        _note_deadline(timing, resources, now, notes)
    elif resources.time_to_repair is not None:
        notes.warn("TimeToRepair", Fate.INFORMATIONAL, "has no effect without a Deadline", "add one")
    for element, seconds in {
        "WaitingTime": timing.waiting,
        "Deadline": timing.deadline if isinstance(timing.deadline, int) else None,
        "WorstExecutionTime": times.worst if times else None,
        "UpperBoundExecutionTime": steps.upper if steps else None,
    }.items():
        if seconds is not None and not 0 < seconds <= MAX_SECONDS:
            cause = f"{seconds} is not between a second and ten years"
            notes.refuse(element, cause, "change it, or remove it")
    return timing


def with_wall_time(
    timing: Timing,
    resources: Resources,
    stated: int | None,
    *,
    backfill: bool,
    padding: int,
    queue: Queue,
    notes: Notes,
) -> tuple[Timing, int | None]:
    """The times and the scheduler's limit. `padding` is for the grace period and staging."""
    worst = timing.worst
    if not worst:
        return timing, stated
    times, steps = resources.execution_times, resources.execution_increment_step
    sure = max(1, times.preferred if times else 0, steps.lower if steps else 0) if backfill else worst
    limit = stated or worst + padding
    reserve = max(0, min(padding, limit - worst))
    if backfill and not stated and queue.max_wall_time and sure + reserve <= queue.max_wall_time:
        limit = min(limit, queue.max_wall_time)
    for element in _among(WORST_TIME_ELEMENTS, resources):
        if stated and stated < worst:
            cause = f"{worst} is more than the wall time of {plural(stated, 'second')}"
            notes.refuse(element, cause, "change one of them, or give no wall time")
        elif limit > MAX_SECONDS:
            notes.refuse(element, "comes to more than ten years, with the grace period", "ask for less")
        elif not stated and limit > (queue.max_wall_time or limit):
            cause = f"the job needs {limit:,} seconds, with {padding} for grace and staging"
            cause += f", and the site allows {queue.max_wall_time:,}"
            notes.refuse(element, cause, "ask for less, or choose another queue")
    least = sure + reserve if sure < worst else None
    for element in _among(LEAST_TIME_ELEMENTS, resources) if least else ():
        detail = f"to start sooner, the job may be stopped after as little as {plural(sure, 'second')}"
        notes.add(element, Fate.SCHEDULER, f"raises its event; {detail}")
    return replace(timing, least_wall_time=least, padded=not stated, reserve=reserve), limit


def _among(elements: tuple[str, ...], resources: Resources) -> list[str]:
    kinds = (resources.execution_times, resources.execution_increment_step)
    return [element for element, kind in zip(elements, kinds, strict=True) if kind]


def _marks(times: ExecutionTimes, notes: Notes) -> tuple[tuple[int, str], ...]:
    for element, seconds, event, longer, most in (
        ("OptimalExecutionTime", times.optimal, "optimal time", "preferred", times.preferred),
        ("PreferredExecutionTime", times.preferred, "preferred time", "worst", times.worst),
    ):
        notes.add(element, Fate.SCRIPT, f"raises {event} after {plural(seconds, 'second')}")
        if seconds > most:
            notes.refuse(element, f"{seconds} is more than the {longer} time, {most}", "change one of them")
    return (times.optimal, "optimal time"), (times.preferred, "preferred time")


def _steps(steps: ExecutionIncrementStep, notes: Notes) -> range:
    lower, upper, step = steps.lower, steps.upper, steps.step
    notes.add(
        "LowerBoundExecutionTime", Fate.SCRIPT, f"raises increment step after {plural(lower, 'second')}"
    )
    notes.add(
        "IncrementStep", Fate.SCRIPT, f"raises increment step every {plural(step, 'second')} after that"
    )
    if lower > upper:
        cause = f"{lower} is more than the upper bound, {upper}"
        notes.refuse("LowerBoundExecutionTime", cause, "change one of them")
    elif len(marks := range(lower, max(upper, lower + 1), step)) > MAX_STEPS:
        cause = f"makes {len(marks):,} steps, and the limit is {MAX_STEPS:,}"
        notes.refuse("IncrementStep", cause, "make them longer")
    else:
        if rest := (upper - lower) % step:
            notes.remark("IncrementStep", f"misses the upper bound, so the last step is of {rest} s")
        return marks
    return range(0)


def _note_deadline(timing: Timing, resources: Resources, now: datetime, notes: Notes) -> None:
    deadline, times, steps = timing.deadline, resources.execution_times, resources.execution_increment_step
    if isinstance(deadline, datetime):
        when, left = f"at {deadline.isoformat()}", int((deadline - now).total_seconds()) + timing.repair
    else:
        when, left = f"{plural(deadline, 'second')} after submission", (deadline or 0) + timing.repair
    notes.add(
        "Deadline", Fate.SCRIPT, f"raises deadline {when}{'' if timing.repair else ', and stops the job'}"
    )
    notes.add(
        "TimeToRepair", Fate.SCRIPT, f"stops the job {plural(timing.repair, 'second')} after its deadline"
    )
    fastest = max(times.optimal if times else 0, steps.lower if steps else 0)
    if left <= 0:
        notes.refuse("Deadline", "has passed", "give a later one")
    elif left > MAX_SECONDS:
        notes.refuse("Deadline", "is more than ten years away", "change it, or remove it")
    elif left < fastest:
        cause = f"leaves {plural(left, 'second')}, and the job takes {fastest} at best"
        notes.refuse("Deadline", cause, "give a later one, or a TimeToRepair")
    elif left < (timing.worst or 0):
        detail = (
            f"leaves {plural(left, 'second')}, so the job may be stopped before its {timing.worst} are up"
        )
        notes.remark("Deadline", detail)
