"""The values that a script gives its run-time. Each that is not empty becomes the variable `jsdl_NAME`."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from math import ceil

from ..model.plan import Plan
from ..model.tracking import SubmitParams
from ..model.workers import ROWS_IN_FILE, Workers
from ..planner.staging_jobs import ORDERS_JOBS
from .quoting import Code

_STARTER = re.compile(r"\b(srun|mpirun|mpiexec|pbsdsh)\b")


def job_settings(plan: Plan, params: SubmitParams | None) -> dict[str, object]:
    placement, site = plan.placement, plan.site
    settings: dict[str, object] = {
        # Always set, since a script that no store knows removes the folder that it made.
        "folder": params.folder if params else Code("''"),
        "grace": site.grace,
        "total_cpus": plan.shape.total_cpus,
        "rerunnable": placement.rerunnable,
        "slot_for_each_cpu": plan.slot_for_each_cpu and plan.shape.total_cpus > 1,
        "exclusive": placement.exclusive,
        "appends": plan.command.appends,
        "starts_tasks": _starts_tasks(plan),
        "untrusted": bool(site.untrusted),
        # Only then is it worth asking the scheduler whether its own clock ran out first.
        "has_last_steps": bool(plan.kept_wall_time and (plan.rules or plan.transfers)),
    }
    if params and any(
        end and end.method == "transit" for t in plan.transfers for end in (t.source, t.target)
    ):
        settings |= {f"transit_{side}": f"{params.folder}/{params.tag}{side}" for side in ("in", "out")}
    if params and not plan.side and (plan.transfers or plan.command.output or plan.command.error):
        settings |= {"id": params.job_id, "job_folders": params.job_folders}
    if plan.transfers:
        settings["microseconds_after_first"] = _microseconds_after_first(plan, params)
    if any(each.target for each in plan.transfers):
        settings |= {
            # With remote_home, a job's script is put in its folder only when the job starts.
            "first_script": params and not site.remote_home and params.first_script,
            "followed": params and list(params.followed),
            "follows_unknown": any(map(ORDERS_JOBS.search, placement.options)),
        }
    if plan.launch.launchers:
        settings |= _of_launchers(plan)
    if plan.supervised:
        settings |= _of_times(plan, params)
    return settings


def worker_settings(plan: Plan, workers: Workers, members: int) -> dict[str, object]:
    """`plan` is a member's."""
    command = plan.command
    return {
        "members": members,
        "slots": workers.slots,
        "lanes": min(members, workers.count * workers.slots),
        "rows_in_file": ROWS_IN_FILE,
        "member_time": plan.wall_time,
        "asked_time": workers.wall_time,
        "least_grant": workers.wall_time,
        "rerunnable": True,
        "needs_folder": any(
            (plan.launch.launchers, plan.transfers, command.output, command.error, command.script)
        ),
    }


def thread_variables(plan: Plan) -> Iterator[str]:
    """What tells the application of its threads and its size. The document's Environment outranks it."""
    launch, levels = plan.launch, len(plan.shape.threads)
    if launch.parallel:
        yield Code('OMP_NUM_THREADS="$jsdl_levels"')
        if levels > 1:
            yield Code(f"OMP_MAX_ACTIVE_LEVELS={levels}")
    if launch.malleable_threads:
        yield Code("OMP_DYNAMIC=true")
    if launch.malleable_processes:
        yield Code('JSDL_SIZE_FILE="$jsdl_folder/size"')
    if launch.binding and not launch.launchers:
        bound = f"OMP_PLACES={launch.binding} OMP_PROC_BIND=close"
        yield Code("OMP_PROC_BIND=false" if launch.binding == "none" else bound)


def _starts_tasks(plan: Plan) -> bool:
    """Whether the program may start processes through the scheduler, whose CPU time the script cannot see."""
    command = plan.command
    texts = (*command.arguments, command.script.text if command.script else "")
    return any(_STARTER.search(text) for text in texts if isinstance(text, str))


def _microseconds_after_first(plan: Plan, params: SubmitParams | None) -> int | None:
    """How long before the job the first of those that it follows was submitted. None if it follows none."""
    if params and params.submitted and params.fresh_since:
        return (params.submitted - params.fresh_since) // timedelta(microseconds=1)
    return 0 if plan.flow.follows or any(map(ORDERS_JOBS.search, plan.placement.options)) else None


def _of_launchers(plan: Plan) -> dict[str, object]:
    launch = plan.launch
    launchers, several = launch.launchers, len(launch.launchers) > 1
    settings: dict[str, object] = {
        "launcher": None if several else next(iter(launchers)),
        "threads_by_node": plan.shape.actual == "threads",
        "malleable": launch.malleable_processes,
    }
    if several or launch.rivals:
        known = {**launchers, **launch.rivals}.items()
        settings |= {
            "launchers": list(launchers),
            "launcher_names": " or ".join(launchers),
            "rivals": list(launch.rivals),
            "libraries": [word for name, each in known if each.libraries for word in (name, each.libraries)],
            "signatures": [
                w for name, each in launchers.items() if each.signature for w in (name, each.signature)
            ],
        }
    return settings


def _of_times(plan: Plan, params: SubmitParams | None) -> dict[str, object]:
    timing, deadline = plan.timing, plan.timing.deadline
    settings: dict[str, object] = {
        "job_name": plan.name if plan.flow.folders else None,
        "handles_failure": "process failure" in plan.events,
        "max_ordered_attempts": plan.flow.most_attempts if plan.flow.ordered else None,
        "submitted": params and params.submitted,
        "waiting_time": timing.waiting,
        "deadline": ceil(deadline.timestamp()) if isinstance(deadline, datetime) else None,
        "deadline_after": deadline if isinstance(deadline, int) else None,
        "repair_time": timing.repair or None,
        "asked_time": plan.wall_time,
        "worst_time": timing.worst,
        "marks": [f"{seconds} {event}" for seconds, event in timing.marks],
    }
    if steps := timing.steps:
        settings |= {"first_step": steps.start, "step_length": steps.step, "step_count": len(steps)}
    if plan.reads_grant:
        settings |= {"least_grant": timing.least_wall_time or plan.wall_time, "reserve": timing.reserve}
    return settings
