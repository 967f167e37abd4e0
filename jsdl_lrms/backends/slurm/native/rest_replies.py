"""Reading what slurmrestd answers, in v0.0.38's forms and in those of v0.0.40 and later. Pure."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from ....model.cluster import Cluster, Host, QueueLimits
from ....model.tracking import NativeId
from ..listings import UNUSABLE, count_gpus
from ..queries import Row, accounting_rows
from .listing import Record

Json = Mapping[str, Any]
# squeue shows the first of these in place of the state.
_STATE_FLAGS = (
    *("COMPLETING", "STAGE_OUT", "CONFIGURING", "RESIZING", "REQUEUED", "REQUEUE_FED", "REQUEUE_HOLD"),
    *("SPECIAL_EXIT", "STOPPED", "REVOKED", "RESV_DEL_HOLD", "SIGNALING", "EXPEDITING"),
)


def read_errors(reply: Json, harmless: Collection[int] = ()) -> tuple[list[int], str]:
    """Slurm's numbers for them, and their text."""
    of_jobs = [each["error"] for each in reply.get("status") or () if each.get("error")]
    numbers, texts = [], []
    for error in (*(reply.get("errors") or ()), *of_jobs):
        number = error.get("error_number", error.get("error_code", error.get("code", -1)))
        if number not in harmless:
            numbers.append(number)
            texts += [error.get(part) for part in ("description", "error", "string")]
    texts += [reply.get("job_submit_user_msg")] if numbers else []
    return numbers, "; ".join(dict.fromkeys(text.strip() for text in texts if text))


def read_jobs(reply: Json, user: str | None) -> Iterator[Record]:
    for job in reply["jobs"]:
        # Anyone can give a job the comment of another's.
        if job["user_name"] in (user, ""):
            yield Record(
                id=job["job_id"],
                array=_number(job["array_job_id"]),
                index=_number(job["array_task_id"]),
                waiting=job["array_task_string"],
                state=_state(job["job_state"]),
                why=job["state_description"] or job["state_reason"],
                status=_exit_status(job["exit_code"]),
                start=_number(job["start_time"]),
                end=_number(job["end_time"]),
                restarts=job["restart_cnt"],
                preempted=_number(job["preempt_time"]),
                nodes=job["nodes"],
                partition=job["partition"],
                account=job["account"] or "",
                tres=job["tres_alloc_str"] or "",
                comment=job["comment"],
                directory=job["current_working_directory"],
            )


def read_places(reply: Json) -> Iterator[tuple[str, str]]:
    """Yield the state and the partitions of everyone's jobs."""
    return ((_state(job["job_state"]), job["partition"]) for job in reply["jobs"])


def read_history(reply: Json, user: str | None) -> Iterator[Row]:
    """Yield the final rows among accounting's jobs."""
    for job in reply["jobs"]:
        if job["user"] != user:
            continue
        array, state, by = job["array"], _state(job["state"]["current"]), job["kill_request_user"]
        # Releases give the members that never started as a list or, as 22.05 does, not at all.
        members = f"[{array['task']}]" if array["task"] else _number(array["task_id"])
        name = f"{array['job_id']}_{members}" if array["job_id"] and members is not None else job["job_id"]
        columns = [f"{state} by {by}" if by and state == "CANCELLED" else state, job["state"]["reason"]]
        columns += [_exit_status(job["exit_code"]), *(str(job["time"][it] or "") for it in ("start", "end"))]
        columns += [job["nodes"] or "", job["partition"] or "", job["account"] or ""]
        columns += [",".join(map(_tres, job["tres"]["allocated"])), job["working_directory"] or ""]
        yield from accounting_rows(NativeId(str(name)), columns, job["comment"]["job"] or "")


def read_steps(reply: Json) -> Iterator[tuple[str, str, float]]:
    """Yield the id, the state and the CPU seconds of each step of accounting's jobs."""
    for job in reply["jobs"]:
        array, index = job["array"]["job_id"], _number(job["array"]["task_id"])
        name = f"{array}_{index}" if array and index is not None else job["job_id"]
        for place, step in enumerate(job["steps"]):
            time = step["time"]["total"]
            yield f"{name}.{place}", _state(step["state"]), time["seconds"] + time["microseconds"] / 1e6


def read_submit_limits(associations: Json, qos: Json) -> Iterator[int]:
    """Yield every limit on queued jobs that the user's associations, or a QoS of theirs, have."""
    names = {name for each in associations["associations"] for name in each["qos"]}
    found = [each["max"]["jobs"] for each in associations["associations"]]
    limits = [limit for jobs in found for limit in (jobs["total"], jobs["per"]["submitted"])]
    for each in qos.get("qos") or qos.get("QOS") or ():
        if each["name"] in names:
            limits += each["limits"]["max"]["jobs"]["per"].values()
    return (limit for limit in map(_number, limits) if limit is not None)


def read_cluster(nodes: Sequence[Json], partitions: Json) -> Cluster:
    meta = partitions["meta"].get("slurm") or partitions["meta"]["Slurm"]
    defaults = (each["name"] for each in partitions["partitions"] if "DEFAULT" in _words(each.get("flags")))
    return Cluster(
        hosts=tuple(_host(node) for node in nodes if node["partitions"]),
        queues=tuple(_queue(each, knows_nodes=bool(nodes)) for each in partitions["partitions"]),
        default_queue=next(defaults, None),
        version=tuple(map(int, re.findall(r"\d+", meta["release"])[:2])),
    )


def _host(node: Json) -> Host:
    threads, features = node["threads"] or 1, node["features"]
    usable = UNUSABLE.isdisjoint([*_words(node["state"]), *_words(node.get("state_flags"))])
    # v0.0.38 tells what is left for jobs only among the node's resources.
    cpus = int(next(iter(re.findall(r"\bcpu=(\d+)", node["tres"] or "")), node["cpus"]))
    memory = node["real_memory"] - node.get("specialized_memory", 0)
    return Host(
        name=node["name"],
        cpus=max(1, cpus // threads),
        free_cpus=(cpus - node["alloc_cpus"]) // threads if usable else 0,
        threads_per_core=threads,
        memory=memory * 2**20,
        free_memory=(memory - node["alloc_memory"]) * 2**20,
        gpus=count_gpus(node["gres"]),
        free_gpus=count_gpus(node["gres"]) - count_gpus(node["gres_used"]) if usable else 0,
        features=tuple(filter(None, features.split(",") if isinstance(features, str) else features)),
        queues=tuple(node["partitions"]),
    )


def _queue(partition: Json, *, knows_nodes: bool) -> QueueLimits:
    most = partition.get("maximums") or {
        "time": partition["max_time_limit"],
        "nodes": partition["maximum_nodes_per_job"],
        "partition_memory_per_cpu": partition["maximum_memory_per_cpu"],
    }
    count = partition["nodes"]["total"] if "maximums" in partition else partition["total_nodes"]
    least = partition["minimums"]["nodes"] if "maximums" in partition else partition["min nodes per job"]
    minutes, per_cpu = _number(most["time"]), _number(most.get("partition_memory_per_cpu"))
    return QueueLimits(
        name=partition["name"],
        max_wall_time=minutes and minutes * 60,
        max_nodes=min(filter(None, (_number(most["nodes"]), None if knows_nodes else count)), default=None),
        min_nodes=least or None,
        max_memory_per_cpu=per_cpu * 2**20 if per_cpu else None,
        whole_nodes=most.get("oversubscribe", {}).get("jobs") == 0,
    )


def _tres(amount: Json) -> str:
    """As sacct writes it."""
    return f"{'/'.join(filter(None, (amount['type'], amount['name'])))}={amount['count']}"


def _words(flags: str | list[str] | None) -> list[str]:
    return [flag.upper() for flag in ([flags] if isinstance(flags, str) else flags or ())]


def _state(state: str | list[str]) -> str:
    words = _words(state)
    return next((flag for flag in _STATE_FLAGS if flag in words), words[0])


def _exit_status(status: int | Json) -> str:
    if isinstance(status, int):
        return str(status)
    signal = status.get("signal", {})
    killed_by = _number(signal.get("id", signal.get("signal_id")))
    return f"{_number(status['return_code']) or 0}:{killed_by or 0}"


def _number(value: int | Json | None) -> int | None:
    """None for one that is unset or unlimited."""
    if isinstance(value, Mapping):
        return int(value["number"]) if value["set"] and not value["infinite"] else None
    return None if value is None or value < 0 else value
