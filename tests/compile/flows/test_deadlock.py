"""Flows under a limit on what a user may have running, on a recorded PBS."""

import pytest

from jsdl_lrms import Client, Refused
from jsdl_lrms.backends.pbs.backend import Pbs
from jsdl_lrms.model.cluster import Cluster
from jsdl_lrms.model.errors import refusal

from ...backends.pbs.replay import backend
from .support import flow, on, step


@pytest.fixture
def faults(monkeypatch):
    def with_room_for_two(text):
        return text.replace("max_run = [u:PBS_GENERIC=1]", "max_run = [u:PBS_GENERIC=2]")

    def explain(order, *jobs, queue, has_room_for_two=False):
        recorded = backend("limited-site", **({"qstat": with_room_for_two} if has_room_for_two else {}))
        cluster = recorded.cluster()
        monkeypatch.setattr(Pbs, "cluster", lambda _: cluster)
        return "\n".join(map(str, Client("pbs").explain(flow(order, *jobs), queue=queue).faults))

    return explain


def with_fallback(name, **resources):
    return step(name, "", on("process failure", f"{name}2")), step(f"{name}2", **resources)


def test_a_control_job_that_would_take_the_only_turn_is_refused(faults):
    assert "takes 2 running jobs, and your limit is 1" in faults(
        "a ; c", *with_fallback("a"), "c", queue="few"
    )
    assert not faults("a ; c", *with_fallback("a"), "c", queue="workq")


def test_control_jobs_that_do_not_wait_need_no_room(faults):
    assert not faults("a ; c", step("a", "", on("node failure", "terminate")), "c", queue="few")


def test_only_control_jobs_that_can_run_together_add_up(faults):
    jobs = [job for name in "abc" for job in with_fallback(name)]

    assert not faults("a ; b ; c", *jobs, queue="few", has_room_for_two=True)
    assert "takes 3 running jobs" in faults("(a || b) ; c", *jobs, queue="few", has_room_for_two=True)


def test_a_limit_on_running_cpus_counts_too(faults):
    assert "takes 9 running CPUs" in faults("a", *with_fallback("a", total_cpu_count=8), queue="fair")
    assert not faults("a", *with_fallback("a", total_cpu_count=7), queue="fair")


def test_a_site_that_demands_a_time_limit_of_a_waiting_control_job_draws_the_right_advice(monkeypatch):
    def hook(_, plan, script, environment):
        assert "#PBS -P p7" in script
        if "#PBS -l walltime" not in script:
            raise refusal("every job needs a walltime")
        return "it could run"

    monkeypatch.setattr(Pbs, "check", hook)
    monkeypatch.setattr(Pbs, "cluster", lambda _: Cluster(hosts=()))
    stated = {"wall_time": 60, "scheduler_options": ["-P p7"]}
    jobs = flow("a", step("a", "", on("process failure", "b"), **stated), step("b", **stated))

    with pytest.raises(Refused, match=r"control-choice-a: every job needs a walltime.*defaults\.wall_time"):
        Client("pbs").check(jobs)
