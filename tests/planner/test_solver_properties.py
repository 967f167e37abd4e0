"""The solver against a search of every small allocation."""

from dataclasses import replace
from functools import reduce
from math import ceil, prod
from operator import or_

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from jsdl_lrms import Application, Job, Level, Parallel, Range, Resources
from jsdl_lrms.model.cluster import Capabilities

from .support import cluster, planned, serial, spmd

pytestmark = pytest.mark.slow

# Every range has a top below this, so a search up to it misses nothing.
MOST = 25
FIELDS = {
    "TotalResourceCount": "total_resource_count",
    "IndividualCPUCount": "individual_cpu_count",
    "TotalCPUCount": "total_cpu_count",
    "IndividualPhysicalMemory": "individual_physical_memory",
    "TotalPhysicalMemory": "total_physical_memory",
}


def ranges(top, unit=1):
    bounds = st.tuples(st.integers(1, top), st.integers(1, top)).map(sorted)
    parts = bounds.map(lambda pair: Range.between(pair[0] * unit, pair[1] * unit))
    points = st.integers(1, top).map(lambda value: Range.exact(value * unit))
    return st.lists(points | parts, min_size=1, max_size=2).map(lambda each: reduce(or_, each))


def maybe(strategy):
    return st.none() | strategy


resources = st.fixed_dictionaries(
    {},
    optional={
        "total_resource_count": ranges(6),
        "individual_cpu_count": ranges(8),
        "total_cpu_count": ranges(24),
        "individual_physical_memory": ranges(3, 60 * 2**20),
        "total_physical_memory": ranges(12, 60 * 2**20),
    },
)
rigid_jobs = st.builds(
    lambda stated, once, processes, per_host, threads: (
        serial(**stated) if once else spmd(processes, per_host, threads, **stated)
    ),
    resources,
    st.sampled_from([False, False, False, True]),
    st.integers(1, 12),
    maybe(st.integers(1, 4)),
    maybe(st.integers(1, 4)),
)
clusters = maybe(st.lists(st.integers(0, 16), min_size=1, max_size=6).map(lambda free: cluster(*free)))
schedulers = st.sampled_from([Capabilities(node_ranges=True, free_placement=True), Capabilities()])


def allows(allowed, value):
    return allowed is None or value in allowed


def memory_fits(stated, nodes):
    each, total = stated.individual_physical_memory, stated.total_physical_memory
    if not (each and total):
        return True
    return any(
        one.low * nodes <= whole.high and whole.low <= one.high * nodes
        for one in each.intervals
        for whole in total.intervals
    )


def allocations(job):
    """Each (nodes, CPUs on each or None, CPUs in all) that satisfies the document."""
    stated, launch = job.resources, job.application.spmd
    for nodes in range(1, MOST):
        if not (allows(stated.total_resource_count, nodes) and memory_fits(stated, nodes)):
            continue
        counted = launch and launch.processes and launch.processes_per_host
        if counted and nodes != ceil(launch.processes / launch.processes_per_host):
            continue
        if stated.individual_cpu_count:
            totals = [(each, nodes * each) for each in range(1, MOST) if each in stated.individual_cpu_count]
        else:
            totals = [(None, total) for total in range(nodes, 4 * MOST)]
        yield from ((nodes, each, total) for each, total in totals if allows(stated.total_cpu_count, total))


def counts_of(job):
    launch = job.application.spmd
    return (launch.processes, launch.processes_per_host, launch.threads or 1) if launch else (1, None, 1)


def without(job, element):
    if element in FIELDS:
        return replace(job, resources=replace(job.resources, **{FIELDS[element]: None}))
    field = {"NumberOfProcesses": "processes", "ProcessesPerHost": "processes_per_host"}[element]
    return replace(
        job, application=replace(job.application, spmd=replace(job.application.spmd, **{field: None}))
    )


def assert_allocation_holds(stated, plan, nodes):
    shape, memory = plan.shape, plan.amounts.memory_per_node
    assert allows(stated.total_resource_count, nodes)
    assert allows(stated.individual_cpu_count, shape.cpus_per_node)
    assert allows(
        stated.total_cpu_count, nodes * shape.cpus_per_node if shape.cpus_per_node else shape.total_cpus
    )
    if stated.individual_physical_memory and stated.total_physical_memory:
        assert memory in stated.individual_physical_memory
        # Each node's share may have been rounded up to a whole MiB.
        totals = stated.total_physical_memory.intervals
        assert any(part.low <= nodes * memory < part.high + nodes * 2**20 for part in totals)


@settings(max_examples=1200)
@given(rigid_jobs, clusters, schedulers)
def test_a_rigid_job_is_planned_exactly_when_an_allocation_exists(job, on, can):
    plan, refusals = planned(job, on, can)
    possible = list(allocations(job))
    assert bool(refusals) == (not possible)
    if refusals:
        return
    shape, (processes, per_host, threads) = plan.shape, counts_of(job)
    assert not shape.moldable
    assert (shape.least_processes, shape.thread_count) == (processes, threads)
    assert shape.total_cpus % shape.slot_cpus == 0
    if shape.nodes is None:
        assert can.free_placement
        assert (job.resources.total_resource_count, job.resources.individual_cpu_count, per_host) == (
            None,
        ) * 3
        assert allows(job.resources.total_cpu_count, shape.total_cpus)
    else:
        assert_allocation_holds(job.resources, plan, shape.nodes.least)
        assert shape.cpus_per_node or shape.slots >= shape.nodes.least
    if per_host:
        assert (shape.per_node, shape.nodes.least) == (min(per_host, processes), ceil(processes / per_host))


@settings(max_examples=1200)
@given(rigid_jobs, clusters)
@example(spmd(2, None, 2, total_cpu_count=5), None)
@example(spmd(2, None, 2, total_cpu_count=Range.between(7, 22), total_resource_count=3), None)
def test_a_job_is_overcommitted_only_if_no_allocation_of_equal_nodes_serves_it(job, on):
    plan, _ = planned(job, on)
    processes, per_host, threads = counts_of(job)
    serving = [
        total
        for nodes, _, total in allocations(job)
        if total % nodes == 0
        and (on is None or total // nodes <= on.hosts[0].cpus)
        and total // nodes >= min(per_host or ceil(processes / nodes), processes) * threads
    ]
    if serving:
        assert plan.shape.cpus_per_process >= threads


@settings(max_examples=300)
@given(st.integers(1, 12), maybe(st.integers(1, 4)), st.integers(1, 4), clusters, schedulers)
def test_where_resources_are_silent_each_thread_gets_one_cpu(processes, per_host, threads, on, can):
    plan, _ = planned(spmd(processes, per_host, threads), on, can)
    assert (plan.shape.total_cpus, plan.shape.cpus_per_process) == (processes * threads, threads)


@settings(max_examples=600)
@given(rigid_jobs)
def test_the_elements_that_are_named_clash_and_none_of_them_is_named_needlessly(job):
    _, named = planned(job)
    if not named:
        return
    counted = {"NumberOfProcesses", "ProcessesPerHost"} if job.application.spmd else set()
    core = reduce(without, ({*FIELDS} | counted) - named.keys(), job)
    assert not any(allocations(core))
    assert all(any(allocations(without(core, element))) for element in named)


levels = st.builds(
    Level,
    parallelism=ranges(12),
    topology=st.sampled_from(["unrestricted", "power2"]),
    malleable=st.booleans(),
)


def level_allows(level, count, *, may_shrink):
    parts = level.parallelism.intervals
    is_ceiling = level.malleable and (may_shrink or all(part.is_point for part in parts))
    in_range = count <= max(part.high for part in parts) if is_ceiling else count in level.parallelism
    return in_range and (level.topology != "power2" or count.bit_count() == 1)


@settings(max_examples=1200)
@given(resources, levels, levels, clusters, schedulers)
@example(
    {"total_cpu_count": Range.exact(23)},
    Level(parallelism=Range.exact(1)),
    Level(parallelism=Range.between(2, 3), malleable=True),
    cluster(16, 16),
    Capabilities(),
)
def test_every_size_of_a_moldable_job_satisfies_the_document(stated, processes, threads, on, can):
    parallel = Parallel(type="mpi_openmp", levels=[processes, threads])
    job = Job(application=Application(executable="a", parallel=parallel), resources=Resources(**stated))
    plan, refusals = planned(job, on, can)
    if "Topology" in refusals:
        return
    assert bool(refusals) == (not any(allocations(job)))
    if refusals:
        return
    shape = plan.shape
    assert can.node_ranges or not plan.requested_shape.moldable
    assert level_allows(threads, prod(shape.least_threads), may_shrink=True)
    assert not threads.malleable or shape.cpus_per_process or shape.thread_count == 1
    for nodes in shape.nodes or ():
        assert_allocation_holds(job.resources, plan, nodes)
        count = shape.processes.at_most(nodes * shape.per_node) if shape.moldable else shape.least_processes
        assert level_allows(processes, count, may_shrink=False)
        assert not shape.moldable or (ceil(count / shape.per_node) == nodes and shape.cpus_per_process)
