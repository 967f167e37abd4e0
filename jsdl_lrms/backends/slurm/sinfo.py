"""sinfo: the command beside its parser."""

import re
from dataclasses import replace

from ...model.cluster import Cluster, Host
from ...model.errors import Unreachable
from ...transports.base import Reply
from .sbatch import complaint

_COLUMNS = "NodeList Partition CPUsState Threads Memory AllocMem StateLong Features Gres GresUsed".split()  # noqa: SIM905
SINFO_COMMAND = ("sinfo", "--all", "--Node", "--noheader", f"--Format={','.join(f'{c}:|' for c in _COLUMNS)}")
VERSION_COMMAND = ("sinfo", "--version")
_TAKES_JOBS = ("idle", "mixed", "allocated", "completing", "planned")


def read_cluster(nodes: Reply, version: Reply) -> Cluster:
    if nodes.code or not nodes.stdout.strip():
        raise Unreachable(f"sinfo failed: {complaint(nodes)}")
    hosts: dict[str, Host] = {}
    default_queue = None
    for line in nodes.stdout.splitlines():
        try:
            queue, host = _read_row(line)
        except ValueError:
            raise Unreachable(f"sinfo printed a line that cannot be read: {line}") from None
        default_queue = queue[:-1] if queue.endswith("*") else default_queue
        queues = hosts.get(host.name, host).queues or ()
        hosts[host.name] = replace(host, queues=(*queues, queue.removesuffix("*")))
    release = re.search(r"(\d+)\.(\d+)", version.stdout)
    return Cluster(
        hosts=tuple(hosts.values()),
        default_queue=default_queue,
        version=tuple(map(int, release.groups())) if release else (),
    )


def _read_row(line: str) -> tuple[str, Host]:
    name, queue, cpus, threads, memory, used_memory, state, features, gres, used_gres, _ = line.split("|")
    _, idle, _, total = map(int, cpus.split("/"))
    # A star marks a node that does not respond; the other marks, such as power saving's, are no obstacle.
    usable = state.startswith(_TAKES_JOBS) and not state.endswith("*")
    return queue, Host(
        name=name,
        cpus=max(1, total // int(threads)),
        free_cpus=idle // int(threads) if usable else 0,
        threads_per_core=int(threads),
        memory=int(memory) * 2**20,
        free_memory=(int(memory) - int(used_memory)) * 2**20,
        gpus=_gpus(gres),
        free_gpus=_gpus(gres) - _gpus(used_gres),
        features=() if features == "(null)" else tuple(features.split(",")),
    )


def _gpus(gres: str) -> int:
    return sum(map(int, re.findall(r"(?:^|,)gpu:(?:[^:,]+:)?(\d+)(?=[(,]|$)", gres)))
