import pytest

from jsdl_lrms import Application, Client, Job, Limits, Range, Refused, Resources, Spmd
from jsdl_lrms.backends.slurm.backend import Slurm
from jsdl_lrms.model.cluster import Cluster, Host
from jsdl_lrms.model.site import Site
from jsdl_lrms.planner.room import depends_on_cluster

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


@pytest.mark.parametrize(
    ("command", "literal"),
    [("bash -c $A", []), ("/bin/sh -e -lc $A $B", ["$B"]), ("bash run.sh $A", ["$A"]), ("ssh -c $A", ["$A"])],
)
def test_the_variables_of_a_shells_code_are_not_said_to_stay_text(command, literal):
    executable, *arguments = command.split()
    report = Client("slurm").explain(Job(application=Application(executable=executable, arguments=arguments)))
    assert [each.cause.split()[0] for each in report.warnings] == literal


NODES = Cluster(
    hosts=tuple(
        Host(name=f"n{n}", cpus=16, free_cpus=16, memory=32 * GIB, gpus=2, free_gpus=2) for n in range(4)
    )
)
UP_TO_FOUR = Range.between(1, 4)


@pytest.mark.parametrize(
    ("job", "nodes", "memory", "gpus"),
    [
        (spmd(4, total_resource_count=UP_TO_FOUR, gpus_per_process=1), "2", None, 2),
        (
            spmd(individual_cpu_count=4, total_resource_count=UP_TO_FOUR, gpus_per_process=1),
            "1 to 4",
            None,
            2,
        ),
        (
            spmd(4, candidate_hosts=["n1", "n2", "n3"], total_physical_memory=Range.at_least(60 * GIB)),
            "2",
            30 * GIB,
            None,
        ),
        (
            spmd(per_host=1, total_resource_count=UP_TO_FOUR, total_physical_memory=Range.at_least(60 * GIB)),
            "2 to 4",
            30 * GIB,
            None,
        ),
        (spmd(per_host=1, total_resource_count=UP_TO_FOUR, total_physical_memory=4 * GIB), "4", GIB, None),
        (
            spmd(20, individual_physical_memory=GIB, total_physical_memory=Range.between(GIB, 3 * GIB)),
            "2",
            GIB,
            None,
        ),
        (spmd(20, exclusive_execution=True, total_physical_memory=4 * GIB), "2", 2 * GIB, None),
        (spmd(5, 2, total_physical_memory=Range.at_most(6 * GIB)), "3", 2 * GIB, None),
        (spmd(4, None, 2, total_cpu_count=9, gpus_per_process=1), "2", None, 2),
        (spmd(4, None, 2, total_cpu_count=9, total_physical_memory=60 * GIB), "2", 30 * GIB, None),
    ],
)
def test_the_nodes_are_enough_for_memory_and_gpus_too(job, nodes, memory, gpus):
    plan, refusals = planned(job, NODES)
    assert depends_on_cluster(job, Slurm.capabilities, Site()) or plan.shape == planned(job)[0].shape
    assert (str(plan.shape.nodes), plan.amounts.memory_per_node, plan.amounts.gpus_per_node, refusals) == (
        nodes,
        memory,
        gpus,
        {},
    )


@pytest.mark.parametrize(
    ("launch", "resources", "per_node", "per_cpu"),
    [
        (Spmd(variation="MPI", processes=4), Resources(total_cpu_count=2), None, 2 * GIB),
        (Spmd(variation="MPI", processes=3, threads=4), Resources(total_cpu_count=16), None, 192 * MIB),
        (Spmd(variation="MPI", processes=2), Resources(exclusive_execution=True), 2 * GIB, None),
        (Spmd(variation="MPI", processes="actual"), Resources(exclusive_execution=True), None, GIB),
    ],
)
def test_a_memory_limit_comes_to_the_same_for_each_process_however_they_lie(
    launch, resources, per_node, per_cpu
):
    amounts = planned(limited(launch, resources, memory=GIB), NODES)[0].amounts
    assert (amounts.memory_per_node, amounts.memory_per_cpu) == (per_node, per_cpu)


def test_a_nodes_cpu_time_and_disk_are_shared_by_what_is_really_on_it():
    plan, _ = planned(spmd(20, individual_cpu_time=100, total_disk_space=2 * GIB), NODES)
    assert (plan.ulimits[0].value, plan.amounts.disk_per_node) == (10, GIB)


def test_processes_that_fill_whole_nodes_share_cpu_time_at_start_and_cannot_count_gpus():
    plan, refusals = planned(
        spmd("actual", exclusive_execution=True, individual_cpu_time=160, gpus_per_process=1)
    )
    assert (plan.ulimits[0].value, plan.ulimits[0].shared, list(refusals)) == (160, True, ["GPUsPerProcess"])


def test_a_variable_that_something_else_would_override_is_not_reported_as_set():
    launch, variables = Spmd(variation="MPI"), {"OMP_THREAD_LIMIT": "3", "CUDA_VISIBLE_DEVICES": "1"}
    application = Application(
        executable="a", spmd=launch, environment=variables, limits=Limits(thread_count=8)
    )
    entries = Client("slurm").explain(Job(application=application)).entries
    assert [entry.fate for entry in entries if entry.element == "Environment"] == ["refused", "unchecked"]


@pytest.mark.parametrize(
    ("memory", "in_all"),
    [({"individual_physical_memory": 7 * GIB}, 21 * GIB), ({"total_physical_memory": 5 * GIB}, 5 * GIB)],
)
def test_memory_that_is_counted_by_cpu_is_not_multiplied_by_an_uneven_spread(memory, in_all):
    plan, _ = planned(spmd(40, total_resource_count=3, **memory), memory_style="cpu")
    assert in_all <= plan.amounts.memory_per_cpu * plan.shape.total_cpus < in_all + 42 * MIB
