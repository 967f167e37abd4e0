"""Where each interface takes each of sbatch's options. One that is not here is refused."""

import re
import time
from collections.abc import Mapping

from .values import Field, named


def _tres(resources: str) -> str:
    return ",".join(f"gres/{each}" for each in resources.split(","))


def _number(value: int) -> dict[str, object]:
    return {"set": True, "number": value}


def _from_now(moment: int) -> str:
    # A date would be read in slurmrestd's time zone.
    return f"now+{max(0, moment - int(time.time()))}"


def _range(nodes: str) -> str:
    if not re.fullmatch(r"\d+(-\d+)?", nodes):
        raise ValueError("it takes a number or a range, and no list")
    return nodes


def _counted(resources: str) -> str:
    if not re.fullmatch(r"([\w.-]+:){0,2}\d+(,([\w.-]+:){1,2}\d+)*", resources):
        raise ValueError("it takes resources that each end in a plain count")
    return resources


def _mail_flags(kinds: list[str]) -> list[str]:
    names = {"INVALID_DEPEND": "INVALID_DEPENDENCY", "TIME_LIMIT": "TIME=100%"}
    return [
        names.get(each, re.sub(r"TIME_LIMIT_(\d+)", r"TIME=\1%", each)) for each in kinds if each != "NONE"
    ]


def _pyslurm_mail(kinds: list[str]) -> list[str]:
    """Its own ALL leaves out INVALID_DEPEND, which it does not know."""
    if "INVALID_DEPEND" in kinds and not {"BEGIN", "END", "FAIL", "REQUEUE", "STAGE_OUT"} <= {*kinds}:
        raise ValueError("it has no INVALID_DEPEND")
    return [each for each in kinds if each not in ("NONE", "INVALID_DEPEND")]


_COMMON = named("""
    --job-name=name --account=account --qos=qos --comment=comment --constraint=constraints --array=array
    --licenses=licenses --wckey=wckey --mail-user=mail_user --nice=nice --output=standard_output
    --cpus-per-task=cpus_per_task --threads-per-core=threads_per_core --tmp=temporary_disk_per_node
""")
_REST = _COMMON | {
    **named("""
        --partition=partition --reservation=reservation --dependency=dependency --hold=hold --requeue=requeue
        --chdir=current_working_directory --ntasks=tasks --ntasks-per-node=tasks_per_node
        --mincpus=minimum_cpus_per_node
    """),
    "--no-requeue": Field("requeue", lambda _: False),
}

# This version hands its fields to sbatch's own parser.
REST_38: Mapping[str, Field] = _REST | {
    **named("""
        --nodelist=nodelist --exclude=exclude_nodes --gres=gres --gpus-per-task=gpus_per_task
        --mem=memory_per_node --mem-per-cpu=memory_per_cpu --time=time_limit --time-min=time_minimum
        --kill-on-invalid-dep=kill_on_invalid_dependency --open-mode=open_mode
        --gpus=gpus --mem-per-gpu=memory_per_gpu
    """),
    "--nodes": Field("nodes", _range),
    "--begin": Field("begin_time", _from_now),
    "--deadline": Field("deadline", _from_now),
    "--exclusive": Field("exclusive", lambda _: "exclusive"),
    "--mail-type": Field("mail_type", ",".join),
    "--no-requeue": Field("no_requeue"),
}

REST_40: Mapping[str, Field] = _REST | {
    **named("--nodes=nodes --deadline=deadline"),
    "--mail-type": Field("mail_type", _mail_flags),
    "--gpus": Field("tres_per_job", lambda gpus: _tres(f"gpu:{gpus}")),
    "--mem-per-gpu": Field("memory_per_tres", lambda size: _tres(f"gpu:{size}")),
    "--nodelist": Field("required_nodes", lambda hosts: [hosts]),
    "--exclude": Field("excluded_nodes", lambda hosts: [hosts]),
    "--gres": Field("tres_per_node", _tres),
    "--gpus-per-task": Field("tres_per_task", lambda gpus: _tres(f"gpu:{gpus}")),
    "--mem": Field("memory_per_node", _number),
    "--mem-per-cpu": Field("memory_per_cpu", _number),
    "--time": Field("time_limit", _number),
    "--time-min": Field("time_minimum", _number),
    "--begin": Field("begin_time", _number),
    "--exclusive": Field("shared", lambda _: ["none"]),
    "--kill-on-invalid-dep": Field("flags", lambda _: ["KILL_INVALID_DEPENDENCY"]),
    "--open-mode": Field("open_mode", lambda _: ["APPEND"]),
}

# No --mincpus: pyslurm puts its min_cpus_per_node in the field for the whole job's CPUs.
# No --mem-per-gpu: pyslurm 22.5 crashes at it.
PYSLURM: Mapping[str, Field] = _COMMON | {
    **named("""
        --partition=partitions --reservation=reservations --dependency=dependencies --chdir=working_directory
        --ntasks=ntasks --ntasks-per-node=ntasks_per_node --nodelist=required_nodes --exclude=excluded_nodes
        --mem=memory_per_node --mem-per-cpu=memory_per_cpu --time=time_limit --time-min=time_limit_min
        --begin=begin_time --deadline=deadline --requeue=is_requeueable --open-mode=log_files_open_mode
        --kill-on-invalid-dep=kill_on_invalid_dependency
    """),
    "--nodes": Field("nodes", _range),
    "--gres": Field("gres_per_node", _counted),
    "--mail-type": Field("mail_types", _pyslurm_mail),
    "--gpus": Field("gpus", _counted),
    "--gpus-per-task": Field("gpus_per_task", _counted),
    "--exclusive": Field("resource_sharing", lambda _: "exclusive"),
    "--hold": Field("priority", lambda _: 0),
    "--no-requeue": Field("is_requeueable", lambda _: False),
}
