"""Puts a cluster together from what several of Slurm's commands tell of it."""

from collections.abc import Callable

from ...model.cluster import Cluster
from ...model.host_lists import expand_hosts
from ...transports.base import Reply
from ..base import Backend
from . import limits, listings
from .clusters import is_choice, on_cluster
from .listings import Fields


def survey(
    slurm: Backend, named: str | None, ask_accounting: Callable[..., Reply]
) -> tuple[Cluster, list[Fields]]:
    """Return the cluster of that name, and its partitions' fields. Of a choice, nothing is known."""
    version = listings.read_version(slurm.run(*listings.VERSION_COMMAND))
    if is_choice(named):
        return Cluster(hosts=(), version=version), []

    def show(program: str, *words: str) -> Reply:
        return slurm.run(program, *on_cluster(named), *words)

    config = listings.read_config(show(*listings.CONFIG_COMMAND))
    partitions = listings.read_partitions(show(*listings.PARTITIONS_COMMAND))
    hosts, accounting = listings.read_hosts(show(*listings.NODES_COMMAND)), limits.Accounting()
    if "limits" in config.get("AccountingStorageEnforce", ""):
        user = ask_accounting(*limits.user_command(slurm.transport.identity().user))
        accounting = limits.read_accounting(user, ask_accounting(*limits.QOS_COMMAND), config["ClusterName"])
    queues = (limits.queue_limits(each, config, accounting, knows_nodes=bool(hosts)) for each in partitions)
    defaults = (each["PartitionName"] for each in partitions if each["Default"] == "YES")
    hidden = "" if hosts else ",".join(each["Nodes"] for each in partitions if each["Nodes"] != "(null)")
    cluster = Cluster(
        hosts=hosts,
        hidden_hosts=tuple(dict.fromkeys(expand_hosts(hidden))) if hidden else (),
        queues=tuple(queues),
        default_queue=next(defaults, None),
        version=version,
    )
    return cluster, partitions
