"""Finding jobs in the store: filters, pages, short ids, and the index under them."""

import shutil
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from jsdl_lrms import Application, Client, Flow, Job, NotFound, Refused, Sweep, files
from jsdl_lrms.store import index

JOB = Job(application=Application(executable="solver", arguments=["{index}"]))


@pytest.fixture
def client(jsdl_fake):
    with Client() as client:
        yield client


def submit(client, name):
    return client.submit(replace(JOB, name=name)).id


def ids(statuses):
    return [status.id for status in statuses]


def test_filters_choose_by_state_name_and_time(jsdl_fake, client):
    done, failed, running, waiting = (submit(client, name) for name in ("run-1", "run-2", "run-3", "other"))
    jsdl_fake.job(done).finish()
    jsdl_fake.job(failed).fail()
    jsdl_fake.job(running).start()

    assert ids(client.jobs(state="failed")) == [failed]
    assert ids(client.jobs(state=["running", "pending"])) == [running, waiting]
    assert ids(client.jobs(name="run-*", state=["finished", "pending"])) == [done]
    assert ids(client.jobs(since=timedelta(hours=1))) == [done, failed, running, waiting]
    assert ids(client.jobs(since=datetime.now(UTC) + timedelta(minutes=1))) == [running, waiting]
    with pytest.raises(Refused, match="no state 'done'"):
        client.jobs(state="done")
    with pytest.raises(TypeError, match="since is a datetime or a timedelta, not str"):
        client.jobs(since="2d")


@pytest.mark.parametrize("age", [0, "30d"])
def test_clean_says_what_an_age_is_even_before_any_job_has_ended(client, age):
    with pytest.raises(TypeError, match=f"older_than is a timedelta, not {type(age).__name__}"):
        client.clean(older_than=age)


@pytest.mark.parametrize("newest_first", [False, True])
def test_pages_give_each_job_once_even_if_the_last_was_cleaned(jsdl_fake, client, newest_first):
    every = [submit(client, "a"), *client.submit(Sweep(JOB, range(3))).jobs, submit(client, "b")]
    every += [submit(client, "c")]
    client.cancel_all()

    seen = []
    while page := client.jobs(limit=2, after=seen[-1] if seen else None, newest_first=newest_first):
        assert len(page) == 2
        seen += ids(page)
        client.clean(seen[-1])
    assert seen == every[:: -1 if newest_first else 1]


def test_an_owners_page_reads_no_record_but_its_own(jsdl_fake, client, monkeypatch):
    for number in range(5):
        submit(client.scoped(f"user{number}"), "x")
    mine = [submit(client.scoped("me"), "x") for _ in range(4)]
    client.scoped("me").jobs()
    read, paths = files.read, []
    monkeypatch.setattr(files, "read", lambda path: paths.append(str(path)) or read(path))

    assert ids(Client().scoped("me").jobs(limit=2)) == mine[:2]
    assert {path.rpartition("/")[2][:12] for path in paths if "/submissions/" in path} == set(mine[:2])


def test_machines_and_months_merge_in_order_past_a_line_that_was_cut_short(jsdl_fake, client, monkeypatch):
    made = []
    for machine in "abab":
        monkeypatch.setattr(index, "_machine", lambda machine=machine: machine)
        made.append(submit(client.scoped("me"), "x"))
        for log in client.home.glob("index/*/*.added"):
            files.append(log, b"\n17985")
    assert ids(client.scoped("me").jobs()) == ids(client.jobs()) == made


def test_submissions_with_no_index_are_listed_for_their_owners(jsdl_fake, client):
    mine, theirs = (submit(client.scoped(owner), "x") for owner in ("me", "you"))
    shutil.rmtree(client.home / "index")
    later = submit(client.scoped("me"), "x")
    assert (ids(client.scoped("me").jobs()), ids(client.jobs())) == ([mine, later], [mine, theirs, later])


def test_the_index_of_an_old_month_goes_with_its_last_job(jsdl_fake, client, monkeypatch):
    first, second = (submit(client.scoped("me"), "x") for _ in range(2))
    client.cancel_all()
    later = time.time() + 100 * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    client.clean(first)
    assert ids(client.scoped("me").jobs()) == [second]
    client.clean(second)
    assert list(client.home.glob("index/*/*")) == []


def test_a_job_is_found_by_prefix_name_or_the_schedulers_id(jsdl_fake, client):
    id, sweep = submit(client, "wing"), client.submit(Sweep(replace(JOB, name="scan"), range(3)))
    flow = client.submit(Flow(name="chain", jobs=[replace(JOB, name=name) for name in "ab"], order="a ; b"))

    assert [client.job_ids(text) for text in (id[:6], "wing", "1")] == [[id]] * 3
    assert [client.job_ids(text) for text in ("scan", "2")] == [list(sweep.jobs)] * 2
    assert client.job_ids("2_1") == client.job_ids(f"{sweep.id[:6]}.1") == [sweep.jobs[1]]
    assert (client.job_ids("chain"), client.job_ids("b")) == (list(flow.jobs), [flow.jobs[1]])
    assert client.submission("wing").id == id
    for text in ("", "nothing", id[:2], "b" * 12):
        with pytest.raises(NotFound):
            client.status(text)
    with pytest.raises(NotFound):
        client.scoped("other").status("wing")


def test_an_ambiguous_name_lists_the_candidates_and_acts_on_none(jsdl_fake, client):
    first, second, other = (submit(client, name) for name in ("train", "train", "other"))
    with pytest.raises(Refused, match=f"{second} .*{first} "):
        client.cancel(other, "train")
    assert {status.state for status in client.jobs()} == {"pending"}


def test_cancel_all_takes_the_owners_live_jobs_and_no_others(jsdl_fake, client):
    me = client.scoped("me")
    done, live, theirs = submit(me, "a"), submit(me, "b"), submit(client.scoped("you"), "c")
    jsdl_fake.job(done).finish()

    assert me.cancel_all() == [live]
    assert [each.state for each in client.status(done, live, theirs)] == ["finished", "cancelled", "pending"]


def test_a_listing_waits_briefly_for_a_scheduler_and_less_for_one_that_was_silent(jsdl_fake, client):
    id = submit(client, "x")
    (job,) = client.context.find([id])

    def patience():
        return client.context.schedulers.hurried_tracker_for(job.journal.record).backend.site.command_timeout

    assert patience() == 10
    with jsdl_fake.outage():
        assert [each.state for each in client.jobs()] == ["unknown"]
    assert patience() == 2
    client.status(id)
    assert patience() == 10
