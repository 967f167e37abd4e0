import sys

import pytest

from jsdl_lrms import Application, Job, Level, Parallel, Range, Resources, Spmd
from jsdl_lrms.model.cluster import Capabilities
from jsdl_lrms.planner.shape_notes import describe

from .support import cluster, planned, serial, spmd

IDLE, GIB = cluster(16, 16, 16, 16), 2**30
between, at_least, at_most = Range.between, Range.at_least, Range.at_most


def parallel(kind, *levels, launch=None, environment=(), **resources):
    levels = [level if isinstance(level, Level) else Level(parallelism=level) for level in levels]
    application = Application(
        executable="a", parallel=Parallel(type=kind, levels=levels), spmd=launch, environment=environment
    )
    return Job(application=application, resources=Resources(**resources))


def with_threads(text, launch=None):
    return Job(application=Application(executable="a", environment={"OMP_NUM_THREADS": text}, spmd=launch))


MALLEABLE_16 = Level(parallelism=16, malleable=True)
PAPER = parallel("mpi_openmp", at_least(4), Level(parallelism=at_most(16), topology="power2", malleable=True))
SHAPES = {
    "serial": (serial(), None, "1 node of 1 CPU; 1 process with 1 thread"),
    "starts once": (
        serial(total_resource_count=3, individual_cpu_count=4),
        None,
        "3 nodes of 4 CPUs; 1 process with 1 thread",
    ),
    "a range that the launch cannot use": (
        serial(total_resource_count=between(2, 8)),
        IDLE,
        "2 nodes of 1 CPU; 1 process with 1 thread",
    ),
    "threads by variable": (with_threads("16\n"), None, "1 node of 16 CPUs; 1 process with 16 threads"),
    "free placement": (spmd(8, threads=2), None, "16 CPUs on any nodes; 8 processes with 2 threads"),
    "remainder": (spmd(5, 2), None, "5 CPUs on 3 nodes; 5 processes with 1 thread, 2 to a node"),
    "a total alone may be uneven": (
        spmd(10, total_cpu_count=10, total_resource_count=3),
        None,
        "10 CPUs on 3 nodes; 10 processes with 1 thread",
    ),
    "individual times nodes is total": (
        spmd(individual_cpu_count=4, total_cpu_count=12),
        None,
        "3 nodes of 4 CPUs; 12 processes with 1 thread, 4 to a node",
    ),
    "memory counts nodes": (
        spmd(individual_physical_memory=2 * GIB, total_physical_memory=6 * GIB),
        None,
        "3 nodes of 1 CPU; 3 processes with 1 thread, 1 to a node",
    ),
    "least CPUs that serve": (
        spmd(2, 2, 3, individual_cpu_count=between(2, 16)),
        None,
        "1 node of 6 CPUs; 2 processes with 3 threads, 2 to a node",
    ),
    "least nodes that serve": (
        spmd(40, total_resource_count=between(1, 8)),
        IDLE,
        "40 CPUs on 3 nodes; 40 processes with 1 thread",
    ),
    "nodes that exist": (
        spmd(32, individual_cpu_count=at_least(2)),
        IDLE,
        "2 nodes of 16 CPUs; 32 processes with 1 thread, 16 to a node",
    ),
    "spmd over a range": (
        spmd(per_host=2, total_resource_count=between(2, 4)),
        None,
        "2 to 4 nodes of 2 CPUs; 4 to 8 processes with 1 thread, 2 to a node",
    ),
    "an open range is capped": (
        spmd(per_host=1, total_resource_count=at_least(2)),
        None,
        "2 to 8 nodes of 1 CPU; 2 to 8 processes with 1 thread, 1 to a node",
    ),
    "power2": (
        parallel("mpi", Level(parallelism=at_least(6), topology="power2"), individual_cpu_count=4),
        None,
        "2, 4 nodes of 4 CPUs; 8, 16 processes with 1 thread, 4 to a node",
    ),
    "square": (
        parallel("mpi", Level(parallelism=between(2, 10), topology="square"), individual_cpu_count=1),
        None,
        "4, 9 nodes of 1 CPU; 4, 9 processes with 1 thread, 1 to a node",
    ),
    "explicit": (
        parallel("mpi", Level(parallelism=Range.exact(2, 3), topology="explicit")),
        None,
        "2 to 3 nodes of 1 CPU; 2 to 3 processes with 1 thread, 1 to a node",
    ),
    "processes before threads": (
        PAPER,
        IDLE,
        "1 to 4 nodes of 16 CPUs; 4 to 16 processes with 4 threads, 4 to a node",
    ),
    "what is free": (
        PAPER,
        cluster(8, 8, 0, 0),
        "1 to 2 nodes of 8 CPUs; 8 to 16 processes with 1 thread, 8 to a node",
    ),
    "nothing known": (PAPER, None, "4 to 16 nodes of 1 CPU; 4 to 16 processes with 1 thread, 1 to a node"),
    "rigid threads overcommit": (
        parallel("mpi_openmp", 2, 16, individual_cpu_count=8, total_resource_count=1),
        None,
        "1 node of 8 CPUs; 2 processes with 16 threads, 2 to a node",
    ),
    "malleable threads fit": (
        parallel("mpi_openmp", 2, MALLEABLE_16, individual_cpu_count=8, total_resource_count=1),
        None,
        "1 node of 8 CPUs; 2 processes with 4 threads, 2 to a node",
    ),
    "malleable threads get all where they can": (
        parallel("openmp", MALLEABLE_16),
        None,
        "1 node of 16 CPUs; 1 process with 16 threads",
    ),
    "a range does not overcommit": (
        parallel("openmp", between(2, 64), total_cpu_count=6),
        None,
        "1 node of 6 CPUs; 1 process with 6 threads",
    ),
    "nodes are filled": (
        parallel("mpi", between(12, 20), individual_cpu_count=16),
        None,
        "1 to 2 nodes of 16 CPUs; 16 to 20 processes with 1 thread, 16 to a node",
    ),
    "a small size is kept": (
        parallel("mpi", Range.exact(4, 6), individual_cpu_count=4),
        None,
        "1 to 2 nodes of 4 CPUs; 4, 6 processes with 1 thread, 4 to a node",
    ),
    "one size is spread evenly": (
        parallel("mpi", between(4, 16), individual_cpu_count=8, total_resource_count=4),
        None,
        "4 nodes of 8 CPUs; 16 processes with 1 thread, 4 to a node",
    ),
    "a total that does not divide": (
        parallel("mpi_openmp", 2, MALLEABLE_16, total_cpu_count=7),
        IDLE,
        "1 node of 7 CPUs; 2 processes with 3 threads, 2 to a node",
    ),
    "nor by nodes": (
        parallel("mpi_openmp", 2, MALLEABLE_16, total_cpu_count=17),
        IDLE,
        "17 CPUs on 2 nodes; 2 processes with 8 threads, 1 to a node",
    ),
    "unequal nodes are free": (
        parallel("mpi", between(18, 40)),
        cluster(0, 0, 4, 16),
        "20 CPUs on any nodes; 20 processes with 1 thread",
    ),
    "room to shrink": (
        parallel("mpi", Level(parallelism=between(2, 8), malleable=True)),
        IDLE,
        "1 to 2 nodes of 4 CPUs; 4 to 8 processes with 1 thread, 4 to a node",
    ),
    "nested threads": (parallel("openmp", 4, 2), None, "1 node of 8 CPUs; 1 process with 4 x 2 threads"),
}


@pytest.mark.parametrize(("job", "on", "summary"), SHAPES.values(), ids=SHAPES)
def test_the_shape(job, on, summary):
    plan, refusals = planned(job, on)
    assert (describe(plan.shape), refusals) == (summary, {})


@pytest.mark.parametrize(("free", "nodes"), [((16, 16, 16, 16), 4), ((16, 8, 16, 7), 2), ((0, 0, 0, 0), 1)])
def test_a_scheduler_with_no_ranges_is_asked_for_the_largest_size_that_is_free(free, nodes):
    job = parallel(
        "mpi_openmp", Level(parallelism=between(2, 8), topology="power2"), 4, individual_cpu_count=8
    )
    plan, _ = planned(job, cluster(*free), Capabilities())
    assert list(plan.requested_shape.nodes) == [nodes]


@pytest.mark.parametrize(
    ("processes", "exclusive", "summary"),
    [
        (between(2, 64), None, "1 to 4 nodes of 2 CPUs"),
        (between(16, 32), None, "2 to 4 nodes of 8 CPUs"),
        (between(2, 64), True, "1 to 4 nodes of 16 CPUs"),
    ],
)
def test_on_a_full_cluster_a_range_starts_once_its_least_size_is_free(processes, exclusive, summary):
    plan, _ = planned(parallel("mpi", processes, exclusive_execution=exclusive), cluster(0, 0, 0, 0))

    shape = plan.shape
    assert (
        f"{shape.nodes.least} to {min(4, shape.nodes.greatest)} nodes of {shape.cpus_per_node} CPUs"
        == summary
    )


REFUSALS = {
    "hosts": (
        spmd(4, 2, total_resource_count=4),
        {"NumberOfProcesses", "ProcessesPerHost", "TotalResourceCount"},
    ),
    "product": (
        serial(individual_cpu_count=4, total_cpu_count=10, total_resource_count=at_least(1)),
        {"IndividualCPUCount", "TotalCPUCount"},
    ),
    "candidates": (serial(candidate_hosts=["a"], total_resource_count=2), {"HostName", "TotalResourceCount"}),
    "actual": (
        spmd("actual", 2, individual_cpu_count=4),
        {"NumberOfProcesses", "ProcessesPerHost", "IndividualCPUCount"},
    ),
    "fraction": (serial(total_cpu_count=2.5), {"TotalCPUCount"}),
    "zero": (serial(total_resource_count=0), {"TotalResourceCount"}),
    "huge": (serial(total_cpu_count=1e300), {"TotalCPUCount"}),
    "too many on a node": (spmd(10**6, total_resource_count=1), {"Resources"}),
    "negative memory": (serial(total_physical_memory=-1), {"TotalPhysicalMemory"}),
    "two thread counts": (with_threads("2", Spmd(variation="MPI", threads=4)), {"Environment"}),
    "no thread count": (with_threads("many"), {"Environment"}),
    "level against variable": (parallel("openmp", 4, environment={"OMP_NUM_THREADS": "2"}), {"Environment"}),
    "level against spmd": (
        parallel("mpi", between(2, 4), launch=Spmd(variation="MPI", processes=8)),
        {"NumberOfProcesses"},
    ),
    "threads against spmd": (
        parallel("mpi_openmp", 2, 4, launch=Spmd(variation="MPI", threads=8)),
        {"ThreadsPerProcess"},
    ),
    "topology": (parallel("mpi", Level(parallelism=6, topology="power2")), {"Topology"}),
    "explicit range": (parallel("mpi", Level(parallelism=between(2, 4), topology="explicit")), {"Topology"}),
    "hybrid with one level": (parallel("mpi_openmp", 2), {"Levels"}),
    "GPUs": (spmd(4, 4, individual_gpu_count=2, gpus_per_process=1), {"GPUsPerProcess"}),
}


@pytest.mark.parametrize(("job", "elements"), REFUSALS.values(), ids=REFUSALS)
def test_a_refusal_names_the_elements(job, elements):
    assert planned(job)[1].keys() == elements


def calls_to_plan(job):
    calls = 0

    def count(*_):
        nonlocal calls
        calls += 1

    sys.setprofile(count)
    try:
        planned(job, IDLE)
    finally:
        sys.setprofile(None)
    return calls


@pytest.mark.parametrize(
    "make",
    [
        lambda prime: spmd(
            prime, total_cpu_count=prime, individual_cpu_count=at_least(2), total_resource_count=at_least(2)
        ),
        lambda prime: spmd(prime, 7, total_cpu_count=at_least(prime)),
        lambda prime: parallel(
            "mpi_openmp", between(1, prime), between(1, prime), total_resource_count=at_most(prime)
        ),
        lambda prime: serial(individual_physical_memory=between(1, prime), total_physical_memory=prime**2),
    ],
)
def test_the_work_does_not_grow_with_the_numbers(make):
    assert calls_to_plan(make(99_999_989)) < 1.2 * calls_to_plan(make(10_007))
