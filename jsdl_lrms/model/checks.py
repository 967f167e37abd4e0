"""Checks what was built in code, or read from a job script. The JSDL reader shares the checks of a flow."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeVar, cast

from .findings import Invalid, Place, did_you_mean, shown
from .flow import Flow
from .flow_order import Malformed, flow_name, names_in, parse_order
from .job import Job
from .job_checks import Checker, checked_job
from .rules import rules_of
from .source import Source
from .sweep import Sweep
from .values import as_text

MAX_JOBS = 5000
Checked = TypeVar("Checked", bound=Job | Sweep | Flow)


def checked(given: Checked, written: Source | None = None) -> Checked:
    """Returns it with its values in their proper types, and with its elements and faults in `_source`.

    What has been read or checked already is returned as it is. For a job, `written` has the elements that a
    file gave, so that a fault bears the file's line and the user's name for the element.
    """
    if isinstance(given, Sweep) or _is_checked(given):
        return given
    if isinstance(given, Flow):
        return cast(Checked, _checked_flow(given))
    return cast(Checked, checked_job(given, written or given._source))


def _is_checked(given: Job | Flow) -> bool:
    """A source with nothing in it only says where the job is from."""
    return bool(given._source and (given._source.elements or given._source.faults))


def has_too_many_jobs(descriptions: Sequence[Place]) -> bool:
    """Refuses the first job that is past the limit."""
    for place in descriptions[MAX_JOBS : MAX_JOBS + 1]:
        place.refuse(f"is past the limit of {MAX_JOBS:,} in a flow", "use --after")
    return len(descriptions) > MAX_JOBS


def by_name(descriptions: Sequence[Place], names: Iterable[str]) -> dict[str, int]:
    """Where in the flow each name's job is. Refuses a job that has no name of its own."""
    found: dict[str, int] = {}
    for number, (place, name) in enumerate(zip(descriptions, map(flow_name, names), strict=True)):
        if not name:
            place.refuse("has no JobName, so the flow cannot name it", "add one, under JobIdentification")
        elif name in found:
            line = descriptions[found[name]].line
            where = f"that of line {line}" if line else "another"
            place.refuse(f"has the JobName {shown(name)!r}, like {where}", "give each job its own")
        else:
            found[name] = number
    return found


def check_flow(
    order: Place, text: str, descriptions: Mapping[str, Place], jobs: Mapping[str, Job | Sweep]
) -> None:
    """Checks that JobsFlow or a handler names each job. Adds the jobs' faults to the flow's."""
    findings = order.findings
    faults = [fault for job in jobs.values() if job._source for fault in job._source.faults]
    named = set() if findings.faults else _named_by(order, text, jobs)
    if not findings.faults:
        order.record(" ".join(text.split()))
        reached = _reached(named, descriptions, jobs)
        for name in () if faults else jobs.keys() - reached:
            cause = f"{shown(name)!r} would never run: JobsFlow does not name it, and no handler starts it"
            descriptions[name].refuse(cause, "name it in JobsFlow, or remove it")
    for fault in faults:
        findings.add_fault(fault)


def _checked_flow(flow: Flow) -> Flow:
    check = Checker()
    place = check.place("JobDescription")
    if not flow.jobs:
        check.place("JobDefinition").refuse("has no JobDescription", "describe each job in one")
    for job in flow.jobs:
        if not isinstance(job, Job | Sweep):
            raise TypeError(f"jobs takes Job(...) and Sweep(...), not {type(job).__name__}")
    if not isinstance(flow.order, str):
        raise TypeError(f'order takes text, such as "a ; (b || c)", not {type(flow.order).__name__}')
    places = [place] * len(flow.jobs)
    names = ["" if job.name is None else str(job.name) for job in flow.jobs]
    numbers = {} if has_too_many_jobs(places) else by_name(places, names)
    jobs = {name: _in_flow(flow.jobs[number], numbers) for name, number in numbers.items()}
    check_flow(check.place("JobsFlow"), flow.order, dict.fromkeys(jobs, place), jobs)

    def remark(element: str, value: object) -> str:
        place = check.place(element)
        try:
            text = as_text(value).strip()
        except Invalid as invalid:
            place.refuse(invalid.cause, invalid.mend)
            return ""
        place.record(" ".join(text.split()), unused="for people to read")
        return text

    flow = Flow(
        list(jobs.values()),
        flow.order.strip(),
        name=None if flow.name is None else remark("ApplicationName", flow.name) or None,
        description=None if flow.description is None else remark("Description", flow.description) or None,
        annotations=[remark("ApplicationAnnotation", each) for each in flow.annotations],
        projects=check.values("ApplicationProject", flow.projects),
    )
    return check.finish(flow)


def _in_flow(job: Job | Sweep, names: Mapping[str, int]) -> Job | Sweep:
    if isinstance(job, Sweep):
        return job._among(tuple(names))
    # One that was read keeps its lines and its folder. Its handlers may have named another flow's jobs.
    return checked_job(job, job._source, names) if job.events or not _is_checked(job) else job


def _named_by(order: Place, text: str, jobs: Mapping[str, Job | Sweep]) -> set[str]:
    def refuse(error: Malformed) -> None:
        before = text[: error.at]
        place = Place(order.findings, order.name, order.line and order.line + before.count("\n"))
        place.refuse(f"at character {len(before.lstrip()) + 1}, {error.cause}", error.mend)

    try:
        steps = list(names_in(parse_order(text)))
    except Malformed as error:
        refuse(error)
        return set()
    for step in steps:
        if step.name not in jobs:
            cause = f"no JobDescription has the JobName {shown(step.name)!r}"
            refuse(Malformed(cause, did_you_mean(step.name, jobs), step.at))
    return {step.name for step in steps}


def _reached(named: set[str], descriptions: Mapping[str, Place], jobs: Mapping[str, Job | Sweep]) -> set[str]:
    """The jobs that JobsFlow names, and those that handlers start."""
    reached, waiting = set(named), sorted(named)
    for name in waiting:
        for other in _started_by(jobs[name]):
            if other in named:
                cause = f"a handler of {shown(name)!r} starts {shown(other)!r}, which JobsFlow runs as well"
                descriptions[name].refuse(cause, "take that job out of JobsFlow")
            elif other not in reached and other in jobs:
                reached.add(other)
                waiting.append(other)
    return reached


def _started_by(job: Job | Sweep) -> Iterator[str]:
    rules = rules_of(job[0] if isinstance(job, Sweep) else job)
    handlers = (handler for rule in rules for handler in rule.handlers)
    return (handler.job for handler in handlers if handler.job and handler.verb in ("start", "replace"))
