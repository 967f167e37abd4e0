"""From PSI/J's description of a job to ours, and from our status to its. Pure."""

import math
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

import psij

from ..model.errors import refusal
from ..model.job import Application, Job, Resources, Spmd
from ..model.ranges import Range
from ..model.status import LIVE, WAITING, State, Status

# PSI/J's launchers, as ours. With None the program starts once.
_LAUNCHERS = {
    "single": None,
    "multiple": "other",
    **dict.fromkeys(("mpirun", "srun", "aprun", "jsrun", "ibrun"), "MPI"),
}
_REFERENCE = re.compile(r"(\$\{[A-Za-z_]\w*\})", re.ASCII)
# A line for each process. The file has no name but that of its descriptor, so it goes with the program.
_NODE_FILE = """\
PSIJ_NODEFILE=$(command -p mktemp) && exec {psij_nodes}>"$PSIJ_NODEFILE" &&
    command -p rm -- "$PSIJ_NODEFILE" &&
    for psij_host in ${JSDL_HOSTS:-$(command -p uname -n)}; do
        for _ in {1..PER_NODE}; do echo "$psij_host"; done
    done >&"$psij_nodes"
export PSIJ_NODEFILE=/proc/$$/fd/$psij_nodes"""
_STATES = {
    **dict.fromkeys(LIVE, psij.JobState.ACTIVE),
    **dict.fromkeys(WAITING, psij.JobState.QUEUED),
    State.FINISHED: psij.JobState.COMPLETED,
    State.CANCELLED: psij.JobState.CANCELED,
    State.FAILED: psij.JobState.FAILED,
    # PSI/J has no word for it, and it must not pass for success.
    State.UNKNOWN: psij.JobState.FAILED,
}


def job_of(spec: psij.JobSpec, backend: str) -> Job:
    """Custom attributes count if their names start with the back end's."""
    asked, attributes = spec.resources, spec.attributes
    if not (spec.executable and isinstance(asked, psij.ResourceSpecV1)):
        raise refusal("the job needs an executable, and resources of version 1")
    if any(getattr(spec, name, None) for name in ("stage_in", "stage_out", "cleanup")):
        raise refusal("this executor does not stage files")
    if (name := spec.launcher or "single") not in _LAUNCHERS:
        raise refusal(f"there is no launcher {name!r}", f"use one of {', '.join(_LAUNCHERS)}")
    launcher, per_node = _LAUNCHERS[name], asked.computed_processes_per_node
    if launcher and (spec.pre_launch or spec.post_launch):
        raise refusal("pre_launch and post_launch need the launcher `single`")
    threads, gpus = asked.cpu_cores_per_process or 1, asked.gpu_cores_per_process
    spmd = launcher and Spmd(
        variation=launcher,
        processes=asked.computed_process_count,
        processes_per_host=per_node,
        threads=threads,
    )
    application = Application(
        executable="/bin/bash",
        # The program is an argument too, since that is where the script looks for its kind of MPI.
        arguments=["--norc", "-c", _code(spec, per_node), "psij", spec.executable],
        spmd=spmd or None,
        input=_text(spec.stdin_path),
        output=_text(spec.stdout_path),
        error=_text(spec.stderr_path),
        working_directory=_text(spec.directory),
    )
    resources = Resources(
        total_resource_count=asked.computed_node_count,
        individual_cpu_count=per_node * threads,
        total_physical_memory=Range.at_least(asked.memory) if asked.memory else None,
        individual_gpu_count=gpus * per_node if gpus and not launcher else None,
        gpus_per_process=gpus if gpus and launcher else None,
        exclusive_execution=asked.exclusive_node_use or None,
        wall_time=math.ceil(attributes.duration.total_seconds()) if attributes.duration else None,
        queue=attributes.queue_name,
        reservation=attributes.reservation_id,
        scheduler_options=list(_options(attributes, backend)),
    )
    projects = [attributes.account] if attributes.account else []
    return Job(
        name=spec.name and Path(spec.name).name,
        projects=projects,
        application=application,
        resources=resources,
    )


def status_of(status: Status) -> psij.JobStatus:
    """Its `metadata` has all of our fields."""
    cause = status.reason or (status.state if status.state is State.UNKNOWN else None)
    moment = status.ended or status.started
    return psij.JobStatus(
        _STATES[status.state],
        time=moment.timestamp() if moment else None,
        message=": ".join(filter(None, (cause, status.message))) or None,
        exit_code=status.exit_code,
        metadata=status.as_dict(),
    )


def _code(spec: psij.JobSpec, per_node: int) -> str:
    """Bash that runs its first argument as PSI/J would."""
    lines = [_NODE_FILE.replace("PER_NODE", str(per_node))]
    lines += [
        f"export {shlex.quote(name)}={_word(value)}" for name, value in (spec.environment or {}).items()
    ]
    lines += [_sourcing(spec.pre_launch)] if spec.pre_launch else []
    command = " ".join(['"$1"', *map(_word, spec.arguments or ())])
    if not spec.post_launch:
        return "\n".join([*lines, f"exec -- {command}"])
    return "\n".join([*lines, command, "psij_status=$?", _sourcing(spec.post_launch), 'exit "$psij_status"'])


def _sourcing(path: Path) -> str:
    """As in PSI/J, a command that fails in the file ends the job."""
    return f"set -e; source {shlex.quote(str(path))}; set +e"


def _word(text: str) -> str:
    """Quoted for bash, but for ${NAME}, which PSI/J expands on the node."""
    parts = _REFERENCE.split(text)
    return "".join(f'"{part}"' if place % 2 else shlex.quote(part) for place, part in enumerate(parts))


def _options(attributes: psij.JobAttributes, backend: str) -> Iterator[str]:
    for name, value in (attributes.custom_attributes or {}).items():
        prefix, _, option = name.partition(".")
        if prefix == backend:
            yield (f"-{option} {value}" if len(option) == 1 else f"--{option}={value}").rstrip("= ")


def _text(path: Path | None) -> str | None:
    return None if path is None else str(path)
