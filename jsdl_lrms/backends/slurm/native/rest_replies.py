"""Reading what slurmrestd answers, in v0.0.38's forms and in those of v0.0.40 and later. Pure."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from ....model.cluster import Cluster, Host, QueueLimits
from ..sinfo import count_gpus
from .listing import Record

Json = Mapping[str, Any]
# squeue shows the first of these in place of the state.
_STATE_FLAGS = (
    *("COMPLETING", "STAGE_OUT", "CONFIGURING", "RESIZING", "REQUEUED", "REQUEUE_FED", "REQUEUE_HOLD"),
    *("SPECIAL_EXIT", "STOPPED", "REVOKED", "RESV_DEL_HOLD", "SIGNALING", "EXPEDITING"),
)
_UNUSABLE = {
    "DOWN",
    "DRAIN",
    "FAIL",
    "NOT_RESPONDING",
    "MAINTENANCE",
    "RESERVED",
    "FUTURE",
    "ERROR",
    "UNKNOWN",
}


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
                comment=job["comment"],
                directory=job["current_working_directory"],
            )


def read_cluster(nodes: Json, partitions: Json) -> Cluster:
    meta = nodes["meta"].get("slurm") or nodes["meta"]["Slurm"]
    defaults = (each["name"] for each in partitions["partitions"] if "DEFAULT" in _words(each.get("flags")))
    return Cluster(
        hosts=tuple(_host(node) for node in nodes["nodes"] if node["partitions"]),
        queues=tuple(map(_queue, partitions["partitions"])),
        default_queue=next(defaults, None),
        version=tuple(map(int, re.findall(r"\d+", meta["release"])[:2])),
    )


def _host(node: Json) -> Host:
    threads, features = node["threads"] or 1, node["features"]
    usable = _UNUSABLE.isdisjoint([*_words(node["state"]), *_words(node.get("state_flags"))])
    cpus = node.get("effective_cpus") or node["cpus"]
    return Host(
        name=node["name"],
        cpus=max(1, node["cpus"] // threads),
        free_cpus=(cpus - node["alloc_cpus"]) // threads if usable else 0,
        threads_per_core=threads,
        memory=node["real_memory"] * 2**20,
        free_memory=(node["real_memory"] - node["alloc_memory"]) * 2**20,
        gpus=count_gpus(node["gres"]),
        free_gpus=count_gpus(node["gres"]) - count_gpus(node["gres_used"]),
        features=tuple(filter(None, features.split(",") if isinstance(features, str) else features)),
        queues=tuple(node["partitions"]),
    )


def _queue(partition: Json) -> QueueLimits:
    most = partition.get("maximums") or {
        "time": partition["max_time_limit"],
        "nodes": partition["maximum_nodes_per_job"],
    }
    minutes = _number(most["time"])
    return QueueLimits(
        name=partition["name"], max_wall_time=minutes and minutes * 60, max_nodes=_number(most["nodes"])
    )


def _words(flags: str | list[str] | None) -> list[str]:
    return [flag.upper() for flag in ([flags] if isinstance(flags, str) else flags or ())]


def _state(state: str | list[str]) -> str:
    words = _words(state)
    return next((flag for flag in _STATE_FLAGS if flag in words), words[0])


def _exit_status(status: int | Json) -> str:
    if isinstance(status, int):
        return str(status)
    return f"{_number(status['return_code']) or 0}:{_number(status['signal']['id']) or 0}"


def _number(value: int | Json | None) -> int | None:
    """None for one that is unset or unlimited."""
    if isinstance(value, Mapping):
        return int(value["number"]) if value["set"] and not value["infinite"] else None
    return None if value is None or value < 0 else value
