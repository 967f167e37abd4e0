"""Planning and checking on a recorded site that has limits on its queues, and resources of its own."""

from dataclasses import replace

import pytest

from jsdl_lrms import Application, Job, Level, Parallel, Range, Refused, Resources, load
from jsdl_lrms.model.cluster import QueueLimits

from ...support import shell_job
from .live import CASES
from .replay import Planned, backend

GIB = 2**30


def planned(job, **changes):
    return Planned(job, backend("limited-site", **changes))


def plain(**resources):
    return shell_job("true", Resources(**resources))


def moldable(**resources):
    """One, two or four hosts of 8 CPUs."""
    job = load(CASES / "moldable.jsdl")
    return Job(application=job.application, resources=replace(job.resources, **resources))


def hosts_of(plan):
    return int(plan.select.partition(":")[0])


@pytest.mark.parametrize(
    ("resources", "hosts"),
    [
        ({"queue": "workq"}, 2),
        ({"queue": "narrow"}, 1),
        ({"queue": "fair"}, 1),
        ({"queue": "favoured"}, 2),
        ({"queue": "tied"}, 1),
        ({"queue": "router"}, 1),
        ({"queue": "lean", "individual_physical_memory": 3 * GIB}, 1),
        ({"queue": "lean", "individual_physical_memory": 2 * GIB}, 2),
        ({"constraint": "scratch_local=10gb"}, 2),
        ({"constraint": "seats=2"}, 1),
    ],
    ids=str,
)
def test_a_range_takes_the_largest_size_that_the_queue_allows(resources, hosts):
    plan = planned(moldable(**resources))

    assert hosts_of(plan) == hosts
    assert "PBS has hosts for the job" in plan.check()


def test_the_shape_on_a_host_is_chosen_within_the_queues_limit_too():
    parallel = Parallel(type="mpi", levels=[Level(parallelism=Range.between(2, 64))])
    job = Job(
        application=Application(executable="a.out", parallel=parallel), resources=Resources(queue="narrow")
    )

    assert planned(job).select == "1:ncpus=8:mpiprocs=8:ompthreads=1"


def test_on_a_full_cluster_a_range_waits_at_the_least_size_that_the_queue_allows():
    def busy(text):
        return text.replace("state = free", "state = job-busy")

    assert hosts_of(planned(moldable(queue="wide"), pbsnodes=busy)) == 2
    assert hosts_of(planned(moldable(), pbsnodes=busy)) == 1


def test_a_default_resource_of_the_server_selects_hosts_unless_the_job_replaces_it():
    def with_default(text):
        return text.replace("default_chunk.ncpus = 1", "default_chunk.Qlist = tied")

    assert hosts_of(planned(moldable(), qstat=with_default)) == 1
    assert hosts_of(planned(moldable(constraint="Qlist=other"), qstat=with_default)) == 2


def test_the_limits_on_a_users_jobs_are_read():
    cluster = backend("limited-site").cluster()

    assert cluster.limits_of("few") == QueueLimits(name="few", max_running_jobs=1, max_queued_jobs=5)
    assert cluster.limits_of(None) == QueueLimits(name="workq")


@pytest.mark.parametrize(
    ("constraint", "hosts"),
    [
        ("scratch_local=10gb", 2),
        ("scratch_local=102400MB", 2),
        ("scratch_local=101gb", 0),
        ("seats=5", 1),
        ("seats=6", 0),
        ("rack=3", 1),
        ("rack=2", 0),
        ("fast", 1),
        ("fast=true", 1),
        ("fast=False", 2),
        ("Qlist=spare", 1),
    ],
)
def test_check_compares_amounts_as_amounts_and_words_as_words(constraint, hosts):
    if hosts:
        assert planned(plain(constraint=constraint, total_resource_count=hosts)).check()
    with pytest.raises(Refused, match=f"only {hosts} of the hosts"):
        planned(plain(constraint=constraint, total_resource_count=hosts + 1)).check()


@pytest.mark.parametrize(
    ("resources", "words"),
    [
        ({"queue": "fair", "total_cpu_count": 9}, r"takes 8 at most \(max_run_res.ncpus\)"),
        ({"queue": "favoured", "total_cpu_count": 5, "scheduler_options": ["-P small"]}, "takes 4 at most"),
        ({"queue": "wide"}, "takes 2 at least"),
        ({"queue": "tied", "total_resource_count": 2}, "only 1 of the hosts"),
        ({"queue": "router", "total_cpu_count": 9}, "(?s)queue tight takes 2 .*queue narrow takes 8 "),
    ],
)
def test_check_names_the_limit(resources, words):
    with pytest.raises(Refused, match=words):
        planned(plain(**resources)).check()


def test_check_names_the_queue_that_a_job_would_be_routed_to():
    assert "queue narrow, to which router routes" in planned(plain(queue="router", total_cpu_count=4)).check()


def test_check_lets_a_job_replace_its_queues_default_resource():
    assert planned(plain(queue="tied", constraint="Qlist=other", total_resource_count=2)).check()


def test_control_and_transfer_jobs_carry_the_options_that_a_site_demands_of_any_job():
    options = [
        "-P p7 -m abe",
        "-l storage=scratch/p7,seats=2,gpu_type=a100",
        "-W group_list=g7",
        "-q few",
        "-h",
    ]
    of_any_job = ["-P p7", "-l storage=scratch/p7", "-W group_list=g7"]

    assert backend().carried_options(options, same_queue=False) == of_any_job
    assert {*backend().carried_options(options, same_queue=True)} == {
        *of_any_job,
        "-l gpu_type=a100",
        "-q few",
    }
