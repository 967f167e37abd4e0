"""How often a wait asks, by a clock of the test's own."""

import time

import pytest

from jsdl_lrms import State, Unreachable
from jsdl_lrms.client.waiting import watch


@pytest.fixture
def clock(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    monkeypatch.setattr(time, "thread_time", lambda: 0.0)
    monkeypatch.setattr(time, "sleep", lambda seconds: now.append(now.pop() + seconds))
    return lambda: now[0]


def running(scheduler, count):
    jobs = [scheduler.new_job() for _ in range(count)]
    for job in jobs:
        scheduler.list(job, State.RUNNING)
    return jobs


def test_a_long_wait_backs_off_and_still_notices_the_end_at_once(scheduler, clock):
    (job,) = running(scheduler, 1)
    looks = watch({scheduler.tracker: [job]}, None)
    while clock() < 300:
        next(looks)
    assert scheduler.queries <= 20

    scheduler.exit_0(job)
    # The scheduler takes a moment to hear of it.
    scheduler.meanwhile = lambda: scheduler.list(job, State.FINISHED)

    assert [status.state for changes in looks for status in changes][-1] is State.FINISHED
    assert clock() < 300.5


def test_jobs_that_keep_ending_cost_a_query_a_second(scheduler, clock):
    jobs = running(scheduler, 100)
    left = list(jobs)

    for _ in watch({scheduler.tracker: jobs}, None):
        if left:
            scheduler.exit_0(left[-1])
            scheduler.list(left.pop(), State.FINISHED)

    assert clock() < 11.5
    assert scheduler.queries <= 23


def test_a_scheduler_that_stays_silent_is_given_up_on(scheduler, clock):
    def fail():
        scheduler.meanwhile = fail
        raise Unreachable("silence")

    scheduler.meanwhile = fail

    with pytest.raises(Unreachable):
        list(watch({scheduler.tracker: running(scheduler, 1)}, None))
    assert clock() >= scheduler.site.patience
    assert scheduler.queries <= 22
