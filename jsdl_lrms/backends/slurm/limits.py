"""Works out what a partition allows the user, from its own limits and those of accounts and QoS. Pure."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...frozen import replace
from ...model.cluster import QueueLimits
from ...transports.base import Reply
from .listings import Fields

_ASSOCIATION = (
    *("DefaultAccount", "Cluster", "Account", "Partition", "QOS", "DefaultQOS"),
    *("MaxWall", "MaxTRES", "GrpTRES", "MaxJobs", "MaxSubmit", "GrpSubmit"),
)
_QOS = (
    *("Name", "Flags", "MaxWall", "MaxTRES", "MaxTRESPU", "MaxTRESPA", "GrpTRES", "MinTRES"),
    *("MaxJobsPU", "MaxJobsPA", "MaxSubmitPU", "MaxSubmitPA", "GrpSubmit"),
)
_SACCTMGR = ("sacctmgr", "--noheader", "--parsable2", "show")
QOS_COMMAND = (*_SACCTMGR, "qos", f"format={','.join(_QOS)}")
_RESOURCES = {"node": "nodes", "cpu": "cpus", "mem": "memory", "gres/gpu": "gpus"}
# A QoS with one of these flags may pass that limit of the partition's.
_LIFTED_BY = {
    "max_wall_time": "PartitionTimeLimit",
    "max_nodes": "PartitionMaxNodes",
    "min_nodes": "PartitionMinNodes",
}
# By the name of a field of QueueLimits.
_Limits = dict[str, int]


@dataclass(frozen=True)
class Accounting:
    """The user's associations on one cluster, and each QoS by its name."""

    associations: Sequence[Fields] = ()
    qos: Mapping[str, Fields] = field(default_factory=dict)


def user_command(user: str) -> tuple[str, ...]:
    return (*_SACCTMGR, "user", f"name={user}", "withassoc", f"format={','.join(_ASSOCIATION)}")


def read_accounting(user: Reply, qos: Reply, cluster: str) -> Accounting:
    """Replies that tell nothing, as where the database cannot be reached, give no limits."""
    associations = [row for row in _rows(user, _ASSOCIATION) if row["Cluster"] == cluster]
    return Accounting(associations, {row["Name"]: row for row in _rows(qos, _QOS)})


def queue_limits(
    partition: Fields, config: Fields, accounting: Accounting, *, knows_nodes: bool
) -> QueueLimits:
    """Return the widest limits that any of the user's accounts and QoS has here, and those of each."""
    bounds = ("MaxNodes",) if knows_nodes else ("MaxNodes", "TotalNodes")
    most_nodes = [int(partition[name]) for name in bounds if partition[name].isdecimal()]
    own = _stated(
        max_wall_time=seconds(partition["MaxTime"]),
        max_nodes=min(most_nodes, default=None),
        min_nodes=_amount(partition["MinNodes"]),
    )
    sets_memory = "MaxMemPerCPU" in partition or partition.get("MaxMemPerNode", "").isdecimal()
    per_cpu = (partition if sets_memory else config).get("MaxMemPerCPU", "")
    bare = QueueLimits(
        name=partition["PartitionName"],
        max_memory_per_cpu=int(per_cpu) * 2**20 if per_cpu.isdecimal() and int(per_cpu) else None,
        whole_nodes=partition.get("OverSubscribe") == "EXCLUSIVE"
        or partition.get("Exclusive") in ("NODE", "TOPO")
        or config.get("SelectType") == "select/linear",
    )
    found = dict(_by_account_and_qos(partition, own, accounting))
    widest = _combined(list(found.values()) or [own], max, min, in_all=True)
    return _with(replace(bare, variants={key: _with(bare, each) for key, each in found.items()}), widest)


def seconds(time: str) -> int | None:
    """Read [[DAYS-]HOURS:]MINUTES:SECONDS. A word for no limit gives None."""
    if not re.fullmatch(r"\d+([-:]\d+)+", time):
        return None
    fields = reversed(re.split("[:-]", time))
    return sum(int(field) * unit for field, unit in zip(fields, (1, 60, 3600, 86400), strict=False))


def _by_account_and_qos(
    partition: Fields, own: _Limits, accounting: Accounting
) -> Iterator[tuple[tuple[str | None, str | None], _Limits]]:
    # An association for this very partition comes last, and so replaces the account's general one.
    rows = sorted(accounting.associations, key=lambda row: row["Partition"])
    here = {row["Account"]: row for row in rows if row["Partition"] in ("", partition["PartitionName"])}
    for account, association in here.items():
        names = association["QOS"].split(",")
        default = association["DefaultQOS"] or (names[0] if len(names) == 1 else "normal")
        for name in names:
            if not (_admits(partition, "Accounts", account) and _admits(partition, "Qos", name)):
                continue
            qos = accounting.qos.get(name, {})
            flags = qos.get("Flags", "").split(",")
            # Of each limit, the first of these that sets it counts.
            ranked = [accounting.qos.get(partition.get("QoS", ""), {}), qos]
            first, second = reversed(ranked) if "OverPartQOS" in flags else ranked
            policy = _limits(association) | _limits(second) | _limits(first)
            kept = {limit: value for limit, value in own.items() if _LIFTED_BY[limit] not in flags}
            for one in {account, None if account == association["DefaultAccount"] else account}:
                for other in {name, None if name == default else name}:
                    yield (one, other), _combined([kept, policy], min, max)


def _admits(partition: Fields, kind: str, name: str) -> bool:
    allowed = partition.get(f"Allow{kind}", "ALL").split(",")
    return name not in partition.get(f"Deny{kind}", "").split(",") and bool({"ALL", name} & {*allowed})


def _limits(row: Fields) -> _Limits:
    """Read an association's or a QoS's. What bounds all of the user's jobs together bounds one too."""
    each = [_stated(max_wall_time=seconds(row.get("MaxWall", "")))]
    for column, text in row.items():
        if "TRES" in column:
            amounts = dict(re.findall(r"([\w/]+)=([\w.]+)", text))
            bound = "min" if column == "MinTRES" else "max"
            named = {
                f"{bound}_{ours}": _amount(amounts.get(its, ""), its) for its, ours in _RESOURCES.items()
            }
            each.append(_stated(**named))
        elif "Submit" in column:
            each.append(_stated(max_queued_jobs=_amount(text)))
        elif column.startswith("MaxJobs"):
            each.append(_stated(max_running_jobs=_amount(text)))
    return _combined(each, min, max)


def _combined(
    limits: Sequence[_Limits],
    of_maxima: Callable[[list[int]], int],
    of_minima: Callable[[list[int]], int],
    *,
    in_all: bool = False,
) -> _Limits:
    """With `in_all`, a limit that any of them lacks is left out."""
    values = {name: [each[name] for each in limits if name in each] for one in limits for name in one}
    return {
        name: (of_maxima if name.startswith("max") else of_minima)(found)
        for name, found in values.items()
        if len(found) == len(limits) or not in_all
    }


def _amount(text: str, resource: str = "") -> int | None:
    """Memory with no unit is in MiB."""
    if not (found := re.fullmatch(r"(\d+(?:\.\d+)?)([KMGTP]?)", text)):
        return None
    return int(float(found[1]) * 1024 ** " KMGTP".index(found[2] or ("M" if resource == "mem" else " ")))


def _stated(**limits: int | None) -> _Limits:
    """A minimum of 0 is none. A maximum of 0 forbids."""
    return {name: value for name, value in limits.items() if value or (value == 0 and name.startswith("max"))}


def _with(limits: QueueLimits, values: Mapping[str, Any]) -> QueueLimits:
    return replace(limits, **values)


def _rows(reply: Reply, columns: Sequence[str]) -> list[Fields]:
    rows = (line.split("|") for line in reply.stdout.splitlines())
    return [dict(zip(columns, row, strict=True)) for row in rows if len(row) == len(columns)]
