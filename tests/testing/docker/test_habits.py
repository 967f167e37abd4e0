"""What the cluster has in common with real ones: a node prolog, Lmod, a user of tcsh and a mandatory QoS."""

from dataclasses import replace

import pytest

from jsdl_lrms import Client, Event, Reason, Resources, Spmd, State

from ...support import shell_job
from .support import PATIENCE

GREETER = Resources(modules=["greeter"])


def test_the_prolog_has_made_the_jobs_scratch_folder(bench):
    status = bench.run(bench.job('stat --format=%U "/scratch/$SLURM_JOB_ID"'))

    assert bench.log(status.id) == "alice\n"


@pytest.fixture
def faulty_node(cluster):
    cluster.run("n1", "touch", "/run/faulty")
    yield "n1"
    cluster.run("n1", "rm", "/run/faulty")
    cluster.run("login", "scontrol", "update", "nodename=n1", "state=resume")


def test_a_job_whose_prolog_fails_was_not_cancelled_by_its_user(bench, faulty_node):
    status = bench.run(bench.job("true", resources=Resources(candidate_hosts=[faulty_node])))

    assert (status.state, status.reason) == (State.FAILED, Reason.NODE_FAILURE), status


def test_a_handler_for_node_failures_runs_after_a_prolog_failed(bench, faulty_node):
    restarts = [Event(messages=["node failure"], handlers=["restart"])]

    # Slurm gives the job the first node.
    status = bench.run(replace(bench.job("true"), events=restarts))

    assert status.state is State.FINISHED, status
    assert "restarted on node failure" in [each.text for each in status.history]


def test_a_module_is_loaded_by_lmod(bench):
    status = bench.run(bench.job('echo "$GREETING ${LMOD_CMD##*/}"', resources=GREETER))

    assert bench.log(status.id) == "hello lmod\n", bench.log(status.id, "stderr")


def test_a_user_of_tcsh_runs_a_job_with_a_module_on_several_hosts(cluster):
    spmd = Spmd(variation="OpenMPI", processes=2, processes_per_host=1)
    job = shell_job('echo "$(id -un) $(hostname) $GREETING"', GREETER, spmd=spmd)

    with Client(site=cluster.tcsh_site) as client:
        (status,) = client.submit(job).wait(PATIENCE)
        lines = b"".join(client.logs(status.id)).decode().splitlines()

    assert status.state is State.FINISHED, status
    assert sorted(lines) == ["bob n1.cluster.test hello", "bob n2.cluster.test hello"]


def test_a_job_that_names_the_default_qos_cannot_start(bench):
    id = bench.submit(bench.job("true", resources=Resources(qos="normal")))

    bench.until(lambda: "can never start" in bench.client.status(id)[0].message)
