"""The settings and the run-time's files for a job that runs a user's own job script."""

from pathlib import Path

from ..model.cluster import Capabilities
from ..model.plan import Plan
from ..model.script import array_indices, expects_tmpdir
from ..model.tracking import SubmitParams

_RUNTIME = Path(__file__).parents[1] / "templates" / "runtime"


def script_files(plan: Plan, *, is_led: bool, in_workers: bool) -> dict[str, object]:
    """By name, whether each is needed. `is_led` says that the scheduler starts no processes."""
    if not (script := plan.command.script):
        return {}
    places_tasks = is_led or not plan.has_own_script
    commands = f"job_script/{script.scheduler}-commands"
    # The members of a worker would share the TMPDIR that such a scheduler gives it.
    shares_tmpdir = in_workers and script.scheduler != "slurm"
    return {
        "launch/hostfile": places_tasks,
        "job_script/run": True,
        "job_script/tasks": places_tasks,
        "job_script/tmpdir": shares_tmpdir or (expects_tmpdir(script) and not plan.has_own_script),
        f"job_script/{script.scheduler}": True,
        commands: not plan.has_own_script and (_RUNTIME / f"{commands}.sh").is_file(),
    }


def script_settings(plan: Plan, can: Capabilities, params: SubmitParams | None) -> dict[str, object]:
    script, tasks, amounts = plan.command.script, plan.tasks, plan.amounts
    if not (script and tasks):
        return {}
    indices = array_indices(script.array) if script.array else ()
    settings: dict[str, object] = {
        "interpreter": list(script.interpreter),
        "own_scheduler": plan.has_own_script,
        "submit_directory": params and params.directory,
        "starts_at_home": plan.command.directory is None,
        "logs_in": "*" not in plan.command.inherited,
        "leads_mpi": not can.starts_processes,
        "mpi_variables": list(plan.launch.mpi_variables),
        "array": indices and [indices[0], indices[-1], getattr(indices, "step", 1), len(indices)],
        # srun would read it as an option, so it is set only for a script that looks for it.
        "gpus_per_node": amounts.gpus_per_node if "_GPUS_PER_NODE" in script.text else None,
    }
    if plan.has_own_script:
        return settings
    return settings | {
        "script_name": plan.name,
        "queue": plan.placement.queue,
        "account": plan.placement.account,
        "task_cpus": plan.shape.cpus_per_process,
        "task_threads": tasks.threads or tasks.cpus_per_node or 1,
        "gpus_on_node": amounts.gpus_per_node,
        "memory_per_node": amounts.memory_per_node and amounts.memory_per_node >> 20,
        "memory_per_cpu": amounts.memory_per_cpu and amounts.memory_per_cpu >> 20,
    }
