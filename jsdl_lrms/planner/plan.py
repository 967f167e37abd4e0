"""Puts the parts of a plan together."""

import posixpath
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field

from ..model.cluster import Capabilities, Cluster, Host, Identity
from ..model.job import InFileSystem, Job, stated_ranges
from ..model.launcher import Launcher
from ..model.overrides import Overrides
from ..model.plan import Note, Placement, Plan
from ..model.report import Fate
from ..model.site import NodeFacts, Site
from .amounts import decide_amounts, kept_within_totals, least_amount
from .command import decide_command
from .demand import Demand
from .growth import Room
from .launch import check_reach, decide_launch
from .limits import decide_ulimits, decide_wall_time
from .notes import Notes
from .placement import chosen_queue, decide_placement, usable_hosts
from .shape_notes import note_shape
from .shaping import decide_shape, largest_free_size
from .site_checks import check_hardware, check_limits, check_virtual_memory, most_nodes, queue_of
from .staging import decide_staging
from .terms import COUNT_ELEMENTS, gather_demand


@dataclass(frozen=True, kw_only=True)
class Setting:
    """Everything but the job that a plan depends on."""

    site: Site
    capabilities: Capabilities
    # By name in lower case.
    launchers: Mapping[str, Launcher]
    identity: Identity | None = None
    cluster: Cluster | None = None
    overrides: Overrides = field(default_factory=Overrides)


def depends_on_cluster(job: Job, can: Capabilities) -> bool:
    """Whether the nodes that exist and are free can change the plan. Most jobs need no such query."""
    ranges = stated_ranges(job.resources)
    ranged = any(
        len(ranges[name].intervals) > 1 or not ranges[name].intervals[0].is_point
        for name in ranges.keys() & COUNT_ELEMENTS
    )
    uncounted = not can.free_placement and "TotalResourceCount" not in ranges
    spreads = bool(job.application.spmd) or "TotalCPUCount" in ranges
    return bool(
        ranged or job.application.parallel or job.resources.candidate_hosts or (uncounted and spreads)
    )


def make_plan(job: Job, setting: Setting) -> tuple[Plan | None, list[Note]]:
    """The plan, unless no shape exists, and a note on every element. The notes may refuse it."""
    site, can, notes = setting.site, setting.capabilities, Notes()
    queue = queue_of(site, chosen_queue(job, setting.overrides, site), notes)
    for element in ("Description", "JobAnnotation"):
        notes.add(element, Fate.INFORMATIONAL, "for people to read")
    command = decide_command(job, site, can, setting.identity, notes)
    transfers, uploads = decide_staging(job, site, notes)
    launch = decide_launch(job, site, setting.launchers, can, notes)
    placement = decide_placement(job, setting.overrides, site, queue.nodes, setting.cluster, notes)
    check_hardware(job, queue.nodes, notes)

    demand = gather_demand(job, len(placement.hosts), notes)
    room = _room(job, demand, placement, queue.nodes, setting.cluster)
    node_limit = min(filter(None, (most_nodes(queue), can.most_nodes)), default=None)
    shape = decide_shape(job, demand, room, can, node_limit, site.range_cap, notes)
    if shape is None:
        decide_wall_time(job, setting.overrides.wall_time, demand, None, site, queue, notes)
        return None, notes.all
    shape = kept_within_totals(shape, demand)
    check_reach(launch, shape, notes)
    chosen_nodes = None if can.node_ranges else largest_free_size(shape, room)
    note_shape(job, demand, shape, chosen_nodes, site.range_cap, notes)

    wall_time = decide_wall_time(job, setting.overrides.wall_time, demand, shape, site, queue, notes)
    amounts = decide_amounts(job, demand, shape, site, notes)
    ulimits = decide_ulimits(job, demand, shape, site, notes)
    check_virtual_memory(demand, shape, queue.nodes, notes)
    executable = (
        command.executable.path if isinstance(command.executable, InFileSystem) else command.executable
    )
    plan = Plan(
        name=unicodedata.normalize("NFC", job.name or posixpath.basename(executable) or "job"),
        shape=shape,
        amounts=amounts,
        placement=placement,
        wall_time=wall_time,
        command=command,
        launch=launch,
        ulimits=ulimits,
        site=site,
        cluster=setting.cluster,
        chosen_nodes=chosen_nodes,
        elements=frozenset(element.name for element in job._source.elements) if job._source else frozenset(),
        transfers=transfers,
        uploads=uploads,
    )
    check_limits(job, demand, plan, queue, notes)
    return plan, notes.all


def _room(
    job: Job, demand: Demand, placement: Placement, facts: NodeFacts, cluster: Cluster | None
) -> Room | None:
    memory = demand.terms.get("IndividualPhysicalMemory")
    needs = (least_amount(memory) if memory else 0, job.resources.individual_gpu_count or 0)

    def has(memory: int | None, gpus: int) -> bool:
        return (memory is None or memory >= needs[0]) and gpus >= needs[1]

    def free_cpus(host: Host) -> int:
        available = has(host.free_memory, host.free_gpus) and not (
            placement.exclusive and host.free_cpus < host.cpus
        )
        return host.free_cpus if available else 0

    hosts = (
        [host for host in usable_hosts(placement, cluster) if has(host.memory, host.gpus)] if cluster else []
    )
    if hosts:
        each = placement.threads_per_core
        return Room([free_cpus(host) * each for host in hosts], [host.cpus * each for host in hosts])
    if facts.cpus:
        cpus = [facts.cpus * placement.threads_per_core] * (facts.count or 1024)
        return Room(cpus, cpus)
    return None
