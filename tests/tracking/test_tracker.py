import pytest

from jsdl_lrms import Reason, State


def run_out_of_memory(scheduler, job):
    scheduler.exit_0(job)
    scheduler.list(job, State.FAILED, Reason.OUT_OF_MEMORY)


def test_an_answer_from_before_the_job_arrived_does_not_make_it_forgotten(scheduler):
    job = scheduler.new_job(receipt=None)
    assert scheduler.tracker.statuses([job])[0].state is State.UNKNOWN

    run_out_of_memory(scheduler, job)

    assert scheduler.tracker.statuses([job], max_age=3600)[0].reason is Reason.OUT_OF_MEMORY


@pytest.mark.parametrize("receipt", [None, "2"], ids=["lost reply", "twin"])
def test_a_job_that_runs_between_the_query_and_the_look_at_its_folder_is_asked_for_again(scheduler, receipt):
    job = scheduler.new_job(receipt)
    scheduler.meanwhile = lambda: run_out_of_memory(scheduler, job)

    assert scheduler.tracker.statuses([job])[0].reason is Reason.OUT_OF_MEMORY


def test_the_first_ending_stands_and_costs_no_more_queries(scheduler):
    job = scheduler.new_job()
    run_out_of_memory(scheduler, job)
    first = scheduler.tracker.statuses([job])

    scheduler.list(job, State.FINISHED)

    assert scheduler.tracker.statuses([job]) == first
    assert scheduler.queries == 1
