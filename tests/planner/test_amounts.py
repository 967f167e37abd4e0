import pytest

from jsdl_lrms import Application, Client, Job, Limits, Range, Refused, Resources, Spmd

from .support import planned, serial, spmd

MIB, GIB = 2**20, 2**30


@pytest.mark.parametrize(
    ("job", "per_node", "per_cpu"),
    [
        (serial(individual_physical_memory=Range.between(GIB, 2 * GIB)), GIB, None),
        (serial(individual_physical_memory=Range.at_most(2 * GIB)), 2 * GIB, None),
        (serial(individual_physical_memory=24e9), 22889 * MIB, None),
        (serial(individual_physical_memory=0.5), MIB, None),
        (serial(individual_physical_memory=Range.at_least(0)), None, None),
        (serial(total_physical_memory=6 * GIB, total_resource_count=3), 2 * GIB, None),
        (spmd(4, total_physical_memory=4 * GIB), None, GIB),
        (
            spmd(
                per_host=1,
                total_resource_count=Range.between(2, 4),
                total_physical_memory=Range.at_most(8 * GIB),
            ),
            2 * GIB,
            None,
        ),
        (
            spmd(
                per_host=1,
                total_resource_count=Range.between(2, 4),
                total_physical_memory=Range.at_least(8 * GIB),
            ),
            4 * GIB,
            None,
        ),
    ],
)
def test_memory_is_the_least_allowed_rounded_up_and_never_zero(job, per_node, per_cpu):
    amounts = planned(job)[0].amounts
    assert (amounts.memory_per_node, amounts.memory_per_cpu) == (per_node, per_cpu)


def limited(launch=None, resources=None, **limits):
    return Job(
        application=Application(executable="a", spmd=launch, limits=Limits(**limits)),
        resources=resources or Resources(),
    )


def test_a_memory_limit_is_allocated_for_each_process():
    job = limited(Spmd(variation="MPI", processes=4, processes_per_host=2), memory=GIB)
    assert planned(job)[0].amounts.memory_per_node == 2 * GIB


def test_cpu_time_takes_the_greatest_and_is_shared_by_a_nodes_processes():
    (limit,) = planned(spmd(4, 2, individual_cpu_time=Range.between(10, 100)))[0].ulimits
    assert (limit.flag, limit.value, limit.shared) == ("t", 50, False)


def test_the_shorter_wall_time_prevails_and_the_calls_over_both():
    job, client = limited(resources=Resources(wall_time=600), wall_time=60), Client("slurm")
    assert "--time=0-00:01:00" in client.script(job)
    assert "--time=1-06:00:00" in client.script(job, wall_time=30 * 3600)
    assert [entry.fate for entry in client.explain(job).entries[1:]] == ["enforced by the script", "adjusted"]


@pytest.mark.parametrize("limit", ["wall_time", "memory", "cpu_time", "thread_count"])
def test_a_limit_of_zero_is_not_taken_for_no_limit(limit):
    assert len(planned(limited(**{limit: 0}))[1]) == 1


def test_what_cannot_be_checked_is_a_warning_and_refused_if_strict():
    job, client = serial(operating_system="LINUX", individual_cpu_speed=Range.at_least(2e9)), Client("slurm")
    doubted = ["OperatingSystemName", "IndividualCPUSpeed"]
    assert sorted(warning.element for warning in client.explain(job).warnings) == sorted(doubted)
    with pytest.raises(Refused) as refused:
        client.script(job, strict=True)
    assert sorted(fault.element for fault in refused.value.faults) == sorted(doubted)


@pytest.mark.parametrize(
    ("job", "warning"),
    [
        (spmd(2, 2, 16, individual_cpu_count=4), "32 threads share 4 CPUs"),
        (serial(total_resource_count=2), "starts once"),
        (serial(total_cpu_count=8), "may lie on several nodes"),
        (serial(individual_physical_memory=4096), "the unit is bytes"),
        (Job(application=Application(executable="a", arguments=["$HOME/x"])), "$HOME is passed on as text"),
    ],
)
def test_what_is_probably_not_meant_is_a_warning(job, warning):
    (only,) = Client("slurm").explain(job).warnings
    assert warning in str(only)
