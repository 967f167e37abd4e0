"""Reads Slurm's nodes, partitions and settings: each command beside its parser."""

import re
from collections.abc import Iterator, Mapping

from ...model.cluster import Host
from ...model.errors import Unreachable
from ...transports.base import Reply
from .sbatch import complaint

Fields = Mapping[str, str]

VERSION_COMMAND = ("sinfo", "--version")
CONFIG_COMMAND = ("scontrol", "show", "config")
# sinfo tells neither the cores that are kept from jobs, nor a partition's exact limits.
NODES_COMMAND = ("scontrol", "--all", "--oneliner", "--details", "show", "nodes")
PARTITIONS_COMMAND = ("scontrol", "--all", "--oneliner", "show", "partitions")
# A node in one of these states takes no job. Others, such as those of power saving, are no obstacle.
UNUSABLE = {
    *("DOWN", "DRAIN", "FAIL", "NOT_RESPONDING", "MAINTENANCE", "RESERVED", "FUTURE", "ERROR", "UNKNOWN"),
    "INVALID_REG",
}
_PRIVATE = re.compile(r"Access/permission denied|No (nodes|partitions) in the system")


def read_version(reply: Reply) -> tuple[int, ...]:
    release = re.search(r"(\d+)\.(\d+)", reply.stdout)
    if reply.code and not release:
        raise Unreachable(f"sinfo failed: {complaint(reply)}")
    return tuple(map(int, release.groups())) if release else ()


def read_config(reply: Reply) -> Fields:
    # Newer releases number a setting that may be repeated, as in Prolog[0]. The first is kept.
    settings = dict(re.findall(r"^(\w+)(?:\[0\])? *= *(.*)", reply.stdout, re.MULTILINE))
    if not settings:
        raise Unreachable(f"scontrol failed: {complaint(reply)}")
    return settings


def read_partitions(reply: Reply) -> list[Fields]:
    """Return each partition's fields, or none where PrivateData hides them."""
    return list(_records(reply, "PartitionName"))


def read_hosts(reply: Reply) -> tuple[Host, ...]:
    """Return the nodes that are in a partition, or none where PrivateData hides them."""
    try:
        return tuple(_host(node) for node in _records(reply, "NodeName") if node.get("Partitions"))
    except (LookupError, ValueError, ZeroDivisionError) as error:
        raise Unreachable(f"scontrol printed a node that cannot be read: {error!r}") from None


def count_gpus(gres: str) -> int:
    return sum(map(int, re.findall(r"(?:^|,)gpu:(?:[^:,]+:)?(\d+)(?=[(,]|$)", gres)))


def _records(reply: Reply, first: str) -> Iterator[Fields]:
    """A command that warns and yet lists records has answered."""
    lines = [line for line in reply.stdout.split("\n") if line.startswith(f"{first}=")]
    if not (lines or _PRIVATE.search(reply.stdout + reply.stderr)):
        raise Unreachable(f"scontrol failed: {complaint(reply)}")
    # Free text, such as a node's reason, comes last and may look like fields.
    return (dict(reversed(re.findall(r"(?:^| )(\w+)=(\S*)", line))) for line in lines)


def _host(node: Fields) -> Host:
    threads, features = int(node["ThreadsPerCore"]), node["AvailableFeatures"]
    # Releases before 22.05 print only the cores that are kept, and not what is left.
    cpus = int(node.get("CPUEfctv") or int(node["CPUTot"]) - threads * int(node.get("CoreSpecCount", 0)))
    memory = int(node["RealMemory"]) - int(node.get("MemSpecLimit", 0))
    usable = UNUSABLE.isdisjoint(node["State"].split("+")) and "*" not in node["State"]
    return Host(
        name=node["NodeName"],
        cpus=max(1, cpus // threads),
        free_cpus=max(0, cpus - int(node["CPUAlloc"])) // threads if usable else 0,
        threads_per_core=threads,
        memory=memory * 2**20,
        free_memory=(memory - int(node["AllocMem"])) * 2**20,
        gpus=count_gpus(node["Gres"]),
        free_gpus=count_gpus(node["Gres"]) - count_gpus(node.get("GresUsed", "")) if usable else 0,
        features=() if features == "(null)" else tuple(features.split(",")),
        queues=tuple(node["Partitions"].split(",")),
    )
