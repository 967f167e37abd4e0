"""Jobs on a real PBS with the settings that sites have. The tests change those, and put them back."""

import shutil
from dataclasses import replace

import pytest

from jsdl_lrms import Resources, load

from ...compile.flows.support import endings, flow, on, ran, step
from ...compile.sweeps.support import counting, statuses
from ...support import exact, shell_job, until
from .live import CASES, IS_MANAGER, ON_SITE, hosts, keeps_history, needs_chunks, reaches

pytestmark = [
    needs_chunks,
    pytest.mark.skipif(not IS_MANAGER, reason="needs a PBS to experiment on: set JSDL_TEST_PBS_MANAGER"),
]


def whole_cluster(user, code, **resources):
    nodes = hosts(user).values()
    cpus = min(node["resources_available"]["ncpus"] for node in nodes)
    return shell_job(code, Resources(total_resource_count=len(nodes), individual_cpu_count=cpus, **resources))


@pytest.mark.parametrize("limit", ["resources_max.ncpus=8", 'max_run_res.ncpus="[u:PBS_GENERIC=8]"', "hosts"])
def test_a_range_runs_at_the_largest_size_that_its_queue_allows(user, manager, hello, limit):
    shutil.copy(hello["openmpi"], user.home / "hello")
    queue = manager.queue(*([limit] if limit != "hosts" else []))
    if limit == "hosts":
        host = list(hosts(user))[-1]
        manager.run(f"set node {host} queue={queue}", f"unset node {host} queue")

    status = user.outcome(load(CASES / "moldable.jsdl"), *ON_SITE, "--queue", queue)

    assert (status["state"], status["nodes"], status["processes"]) == ("finished", 1, 2), status


def test_a_job_that_a_routing_queue_rejects_later_has_failed(user, manager):
    if not keeps_history(user):
        pytest.skip("only the history tells how a job ended that never ran")
    router = manager.queue(f"route_destinations={manager.queue('resources_max.ncpus=2')}", kind="route")
    job = shell_job("true", Resources(individual_cpu_count=4, queue=router))
    assert "takes 2 at most" in user.jsdl("explain", "--check", *ON_SITE, user.save(job), expect=None).stderr
    id = user.submit(replace(job, resources=replace(job.resources, scheduler_options=["-h"])), *ON_SITE)

    user.jsdl("release", id)

    status = user.wait(id)
    assert (status["state"], status["reason"]) == ("failed", "setup")
    assert router in status["message"]
    assert "job_folders" not in status["message"]


def test_a_job_that_is_deleted_for_an_urgent_one_was_preempted(user, manager):
    if not keeps_history(user):
        pytest.skip("only the history tells who deleted a job")
    manager.preempt_by("D")
    id = user.submit(whole_cluster(user, "sleep 600"), *ON_SITE)
    reaches(user, id, "running")

    user.outcome(shell_job("true", Resources(queue=manager.queue("priority=200"))), *ON_SITE)

    status = user.wait(id)
    assert (status["state"], status["reason"]) == ("failed", "preempted")
    assert "terminated by Scheduler" in status["message"]


def test_its_handler_for_preemption_runs(user, manager):
    if not keeps_history(user):
        pytest.skip("only the history tells who deleted a job")
    manager.preempt_by("D")
    job = replace(whole_cluster(user, "touch started; sleep 600"), name="a", events=[on("preempted", "b")])
    id = user.submit(flow("a", job, "b"), *ON_SITE)
    until((user.home / "started").exists)

    user.outcome(shell_job("true", Resources(queue=manager.queue("priority=200"))), *ON_SITE)

    assert endings(user, id, expect=None) == {"a": "preempted", "b": "finished"}


def test_members_that_are_requeued_for_an_urgent_job_were_preempted_and_do_not_run_again(user, manager):
    manager.preempt_by("R")
    # The second is killed before its script can end.
    code = """cd; (($0 == 0)) || trap '' TERM; echo "$0" >>ran; sleep 600"""
    id = user.submit(counting(code, 2, resources=exact("IndividualCPUCount", 1)), *ON_SITE)
    until(lambda: len(ran(user)) == 2)

    user.outcome(whole_cluster(user, "true", queue=manager.queue("priority=200")), *ON_SITE)

    assert [each["reason"] for each in statuses(user, "wait", id)] == ["preempted"] * 2
    assert sorted(ran(user)) == ["0", "1"]


@pytest.mark.parametrize("limit", [1, 2])
def test_under_a_limit_on_running_jobs_a_flow_runs_or_is_refused_beforehand(user, manager, limit):
    queue = manager.queue(f'max_run="[u:PBS_GENERIC={limit}]"')
    jobs = flow("a ; c", step("a", "exit 1", on("process failure", "b")), "b", "c")

    done = user.jsdl("submit", *ON_SITE, "--queue", queue, user.save(jobs), expect=None)

    if limit == 1:
        assert (done.stdout, "your limit is 1" in done.stderr) == ("", True)
    else:
        assert endings(user, done.stdout.strip(), expect=None)["c"] == "finished"
