"""How often a wait asks, by a clock of the test's own."""

import heapq
import time

import pytest

from jsdl_lrms import Reason, State, Unreachable, files
from jsdl_lrms.model.tracking import NativeId
from jsdl_lrms.store.record import StartLimits
from jsdl_lrms.tracking.waiting import steps, watch


@pytest.fixture
def opened(monkeypatch):
    paths, read = [], files.read
    monkeypatch.setattr(files, "read", lambda path: paths.append(path) or read(path))
    return paths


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


def waiting(scheduler, count):
    jobs = (
        scheduler.new_jobs(members=tuple(range(count)))
        if count > 1000
        else [scheduler.new_job() for _ in range(count)]
    )
    for job in jobs:
        scheduler.list(job, State.PENDING)
    return jobs


def test_ten_thousand_waiting_jobs_cost_a_query_in_30_s_and_20_looks_a_second(scheduler, clock, opened):
    looks = watch({scheduler.tracker: waiting(scheduler, 10_000)}, None)
    assert len(next(looks)) == 10_000
    opened.clear()

    while scheduler.queries < 2:
        assert next(looks) == []

    assert 30 <= clock() <= 40
    assert {str(path).rpartition("/")[2] for path in opened} == {"claim"}
    assert len(opened) / clock() <= 20


@pytest.mark.parametrize("state", [State.HELD, State.RUNNING, State.CANCELLED])
def test_a_change_that_leaves_no_file_is_seen_at_the_next_query(scheduler, clock, state):
    jobs = waiting(scheduler, 3)
    looks = watch({scheduler.tracker: jobs}, None)
    while clock() < 100:
        next(looks)
    before = scheduler.queries

    scheduler.list(jobs[1], state, Reason.USER if state is State.CANCELLED else None)

    assert [(status.id, status.state) for status in next(filter(None, looks))] == [(jobs[1].id, state)]
    assert scheduler.queries == before + 1


def test_a_job_that_is_too_late_to_start_is_noticed_at_once(scheduler, clock, monkeypatch):
    limits = StartLimits(waiting=300)
    job, cancelled = scheduler.new_job(limits=limits), []
    monkeypatch.setattr(time, "time", lambda: int(job.journal.record.created.timestamp()) + clock())
    monkeypatch.setattr(scheduler, "cancel", cancelled.extend)
    scheduler.list(job, State.PENDING)

    *_, last = (status for changes in watch({scheduler.tracker: [job]}, None) for status in changes)

    assert (last.reason, cancelled) == (Reason.WAITING_TIME, [NativeId("1")])
    assert 306 <= clock() < 306.5
    assert scheduler.queries <= 21


def side_by_side(waits, clock, until):
    """Steps each wait when its pause is over, and returns the changes."""
    turns, seen = [(clock(), number) for number in range(len(waits))], []
    while turns and turns[0][0] < until:
        when, number = heapq.heappop(turns)
        time.sleep(when - clock())
        if step := next(waits[number], None):
            seen += step[0]
            heapq.heappush(turns, (when + step[1], number))
    return seen


def test_many_waits_share_their_queries(scheduler, clock):
    jobs = waiting(scheduler, 300)
    waits = [steps({scheduler.tracker: [job]}, None) for job in jobs]

    assert len(side_by_side(waits, clock, until=100)) == 300
    assert scheduler.queries <= 45

    before = scheduler.queries
    side_by_side(waits, clock, until=400)
    assert scheduler.queries - before <= 11

    for job in jobs:
        scheduler.exit_0(job)
        scheduler.list(job, State.FINISHED)
    assert [status.state for status in side_by_side(waits, clock, until=405)] == [State.FINISHED] * 300
    assert scheduler.tracker.poller.pace.watched() == []


def test_a_wait_asks_once_before_it_times_out_however_many_have_asked(scheduler, clock):
    others = [steps({scheduler.tracker: [job]}, None) for job in waiting(scheduler, 30)]
    for other in others:
        next(other)
    time.sleep(0.01)
    job = scheduler.new_job()
    scheduler.exit_0(job)
    scheduler.list(job, State.FINISHED)
    assert not scheduler.tracker.poller.pace.allows_query()

    assert [status.state for changes in watch({scheduler.tracker: [job]}, 0) for status in changes] == [
        State.FINISHED
    ]
