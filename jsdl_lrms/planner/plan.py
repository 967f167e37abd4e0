"""Puts the parts of a plan together."""

from collections.abc import Mapping
from datetime import UTC, datetime

from ..frozen import Frozen, field
from ..model.cluster import Capabilities, Cluster, Identity
from ..model.job import Job
from ..model.launcher import Launcher
from ..model.overrides import NO_OVERRIDES, Overrides
from ..model.plan import Note, Plan
from ..model.report import Fate
from ..model.rules import rules_of
from ..model.site import Site
from .amounts import decide_amounts, kept_within_totals
from .command import decide_command, job_name
from .events import note_events
from .job_script import at_least_size, note_tasks, stated_tasks
from .launch import check_reach, decide_launch
from .limits import decide_ulimits, decide_wall_time, decide_warning
from .notes import Notes
from .placement import chosen_queue, decide_placement
from .queue_limits import limits_for, note_sharing, within_queue
from .room import find_room, may_scatter
from .shape_notes import note_shape
from .shaping import decide_shape, largest_free_size, on_equal_nodes
from .site_checks import check_hardware, check_limits, check_virtual_memory, most_nodes, queue_of
from .staging import decide_staging
from .staging_jobs import with_transfer_jobs
from .terms import gather_demand
from .times import decide_times, with_wall_time


class Setting(Frozen, kw_only=True):
    """Everything but the job that a plan depends on."""

    site: Site
    capabilities: Capabilities
    # By name in lower case.
    launchers: Mapping[str, Launcher]
    identity: Identity | None = None
    cluster: Cluster | None = None
    overrides: Overrides = NO_OVERRIDES
    now: datetime = field(default_factory=lambda: datetime.now(UTC))


def make_plan(job: Job, setting: Setting) -> tuple[Plan | None, list[Note]]:
    """The plan, unless no shape exists, and a note on every element. The notes may refuse it."""
    site, can, notes = setting.site, setting.capabilities, Notes()
    elements = frozenset(element.name for element in job._source.elements) if job._source else frozenset()
    queue = queue_of(site, chosen_queue(job, setting.overrides, site), notes)
    for element in ("Description", "JobAnnotation"):
        notes.add(element, Fate.INFORMATIONAL, "for people to read")
    command = decide_command(job, site, can, setting.identity, notes)
    transfers, uploads = decide_staging(job, site, notes)
    launch = decide_launch(job, site, setting.launchers, can, notes)
    placement = decide_placement(job, setting.overrides, site, queue.nodes, setting.cluster, notes)
    check_hardware(job, queue.nodes, notes)
    timing = decide_times(job.resources, site, setting.now, notes)

    if tasks := stated_tasks(job, notes):
        job = at_least_size(job, tasks)
    demand = gather_demand(job, len(placement.hosts), notes)
    limits = limits_for(placement, setting.cluster)
    note_sharing(job, limits, notes)
    demand = within_queue(demand, job, limits)
    if site.memory_style == "cpu" and "IndividualPhysicalMemory" in demand.terms:
        demand = on_equal_nodes(demand)
    room = find_room(job, demand, placement, queue.nodes, setting.cluster)
    reach = [launcher.most_nodes for launcher in launch.launchers.values() if launcher.most_nodes]
    node_limit = min(filter(None, (most_nodes(queue), can.most_nodes, *reach)), default=None)
    shape = decide_shape(
        job, demand, room, may_scatter(job, can, site) and not reach, node_limit, site.range_cap, notes
    )
    if shape is None:
        decide_wall_time(job, setting.overrides.wall_time, demand, None, site, queue, notes)
        return None, notes.all
    shape = kept_within_totals(shape, demand, room, notes)
    check_reach(launch, shape, notes)
    chosen_nodes = None if can.node_ranges else largest_free_size(shape, room)
    note_shape(job, demand, shape, chosen_nodes, site.range_cap, notes)
    if tasks:
        note_tasks(tasks, can.node_ranges, notes)

    wall_time = decide_wall_time(job, setting.overrides.wall_time, demand, shape, site, queue, notes)
    prepares = transfers or command.modules or site.prologue
    timing, wall_time = with_wall_time(
        timing,
        job.resources,
        wall_time,
        backfill=(setting.overrides.time_policy or site.time_policy) == "backfill",
        padding=site.grace + (site.staging_allowance if prepares else 0),
        queue=queue,
        notes=notes,
    )
    amounts = decide_amounts(job, demand, shape, site, notes)
    ulimits = decide_ulimits(job, demand, shape, site, notes)
    check_virtual_memory(demand, shape, queue.nodes, notes)
    plan = Plan(
        name=job_name(job, command.executable),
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
        elements=elements,
        transfers=transfers,
        uploads=uploads,
        timing=timing,
        rules=rules_of(job),
        warning=decide_warning(job, None if timing.padded else wall_time, notes),
        tasks=tasks,
    )
    plan = with_transfer_jobs(plan, can, notes)
    note_events(plan, notes)
    check_limits(job, demand, plan, queue, notes)
    return plan, notes.all
