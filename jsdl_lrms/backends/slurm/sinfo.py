"""sinfo: the command beside its parser."""

import re
from dataclasses import replace

from ...model.cluster import Cluster, Host, QueueLimits
from ...model.errors import Unreachable
from ...transports.base import Reply
from .sbatch import complaint

_QUEUE_COLUMNS = ("Partition", "Time", "Size")
_COLUMNS = (
    *_QUEUE_COLUMNS,
    *("NodeList", "CPUsState", "Threads", "Memory", "AllocMem", "StateLong", "Features", "Gres", "GresUsed"),
)
SINFO_COMMAND = ("sinfo", "--all", "--Node", "--noheader", f"--Format={','.join(f'{c}:|' for c in _COLUMNS)}")
VERSION_COMMAND = ("sinfo", "--version")
_TAKES_JOBS = ("idle", "mixed", "allocated", "completing", "planned")


def read_cluster(nodes: Reply, version: Reply) -> Cluster:
    if nodes.code or not nodes.stdout.strip():
        raise Unreachable(f"sinfo failed: {complaint(nodes)}")
    hosts: dict[str, Host] = {}
    limits: dict[str, QueueLimits] = {}
    default_queue = None
    for line in nodes.stdout.splitlines():
        cells = line.split("|")
        try:
            queue, host = _read_queue(cells[: len(_QUEUE_COLUMNS)]), _read_host(cells[len(_QUEUE_COLUMNS) :])
        except (ValueError, ZeroDivisionError):
            raise Unreachable(f"sinfo printed a line that cannot be read: {line}") from None
        default_queue = queue.name if cells[0].endswith("*") else default_queue
        queues = hosts.get(host.name, host).queues or ()
        hosts[host.name] = replace(host, queues=(*queues, queue.name))
        limits[queue.name] = queue
    release = re.search(r"(\d+)\.(\d+)", version.stdout)
    return Cluster(
        hosts=tuple(hosts.values()),
        queues=tuple(limits.values()),
        default_queue=default_queue,
        version=tuple(map(int, release.groups())) if release else (),
    )


def _read_queue(cells: list[str]) -> QueueLimits:
    name, time, size = cells
    most = size.rpartition("-")[2]
    return QueueLimits(
        name=name.removesuffix("*"),
        max_wall_time=_seconds(time),
        max_nodes=int(most) if most.isdecimal() else None,
    )


def _seconds(time: str) -> int | None:
    """Of [[DAYS-]HOURS:]MINUTES:SECONDS; None for `infinite` and the like."""
    if not re.fullmatch(r"[\d:-]+", time):
        return None
    fields = reversed(re.split("[:-]", time))
    return sum(int(field) * unit for field, unit in zip(fields, (1, 60, 3600, 86400), strict=False))


def _read_host(cells: list[str]) -> Host:
    name, cpus, threads, memory, used_memory, state, features, gres, used_gres, _ = cells
    _, idle, _, total = map(int, cpus.split("/"))
    # A star marks a node that does not respond; the other marks, such as power saving's, are no obstacle.
    usable = state.startswith(_TAKES_JOBS) and not state.endswith("*")
    return Host(
        name=name,
        cpus=max(1, total // int(threads)),
        free_cpus=idle // int(threads) if usable else 0,
        threads_per_core=int(threads),
        memory=int(memory) * 2**20,
        free_memory=(int(memory) - int(used_memory)) * 2**20,
        gpus=count_gpus(gres),
        free_gpus=count_gpus(gres) - count_gpus(used_gres),
        features=() if features == "(null)" else tuple(features.split(",")),
    )


def count_gpus(gres: str) -> int:
    return sum(map(int, re.findall(r"(?:^|,)gpu:(?:[^:,]+:)?(\d+)(?=[(,]|$)", gres)))
