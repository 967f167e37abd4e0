"""Which of a job's options a plain script has, how a person spells them, and what it cannot say."""

import re
from collections.abc import Collection, Iterator
from datetime import datetime

from ...model import vocabulary
from ...model.errors import Fault
from ...model.job import Job
from ...model.plan import Plan
from ...model.report import Fate, Report
from ...model.source import Source
from ...model.units import format_size

# What only our own job script can do.
_NEEDS_JSDL = {
    *("FileName", "MessageEvent", "FileSystem", "ResizeSignal", "Binding", "UserName", "GroupName"),
    *vocabulary.TIMES,
    *vocabulary.EXECUTION_TIMES,
    *vocabulary.EXECUTION_STEPS,
}
# What a back end always says, and a person only if it matters.
_USUAL = re.compile(r"--threads-per-core=1|--no-requeue|-r n")
_ONE_CPU = re.compile(
    r"--(nodes|ntasks|ntasks-per-node|cpus-per-task)=1|-l select=1:ncpus=1:mpiprocs=1:ompthreads=1"
)


def uncarried(report: Report, job: Job, to: str) -> Iterator[Fault]:
    """Yields a fault for each element that a plain script cannot say."""
    source, is_relative = job._source or Source(), isinstance(job.resources.start_time, int)
    for each in source.elements:
        needs_jsdl = each.name in _NEEDS_JSDL or (each.name == "StartTime" and is_relative and to == "pbs")
        if each.is_left_out or (needs_jsdl and not (each.unused or each.refused)):
            cause, mend = "no directive says this", "submit it with jsdl, or remove it"
            yield Fault(
                element=each.written or each.name, file=source.file, line=each.line, cause=cause, mend=mend
            )
    for entry in report.entries:
        if (
            entry.element == "LevelDescription"
            and "malleable" in entry.value
            and entry.fate is not Fate.REFUSED
        ):
            yield Fault(
                element=entry.element, file=source.file, line=entry.line, cause="only jsdl resizes a job"
            )


def matters(option: str, because: Collection[str], plan: Plan) -> bool:
    """Whether a person would write an option, which these elements led to."""
    if option == "-l place=scatter" and not plan.has_own_script:
        return plan.requested_shape.nodes is None or plan.requested_shape.nodes.least > 1
    is_usual = _USUAL.fullmatch(option) or (plan.shape.total_cpus == 1 and _ONE_CPU.fullmatch(option))
    return bool(because) and not (is_usual and plan.elements.isdisjoint(because))


def spelled(option: str, plan: Plan) -> str:
    """In the largest unit, and with a date in place of seconds since 1970."""
    if option.startswith("--begin=") and isinstance(start := plan.placement.start, datetime):
        return f"--begin={start.astimezone():%Y-%m-%dT%H:%M:%S}"
    text = re.sub(r"^--time=0-", "--time=", option)
    text = re.sub(
        r"^(--mem\S*=|--tmp=)(\d+)M$", lambda found: found[1] + format_size(int(found[2]) << 20), text
    )
    return re.sub(r"\bmem=(\d+)mb", lambda found: f"mem={format_size(int(found[1]) << 20).lower()}b", text)
