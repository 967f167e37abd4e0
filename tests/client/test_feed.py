"""The feed of changes, read by a notifier that starts afresh for each call."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from jsdl_lrms import Application, Client, Job, Refused, Sweep, TryLater

JOB = Job(application=Application(executable="solver", arguments=["{index}"]))


class Notifier:
    def __init__(self, owner=None):
        self.owner, self.cursor = owner, None
        assert self.news() == []

    def news(self):
        with Client() as client:
            page = (client.scoped(self.owner) if self.owner else client).changes(self.cursor)
        self.cursor = page.cursor
        return [(status.id, status.state) for status in page.statuses]


def test_each_change_comes_once_whoever_submitted_or_stored_it(jsdl_fake):
    client = Client()
    over, earlier = client.submit(JOB).id, client.submit(JOB).id
    jsdl_fake.job(over).finish()
    notifier = Notifier()
    assert notifier.news() == []

    jsdl_fake.job(earlier).start()
    assert notifier.news() == [(earlier, "running")]

    jsdl_fake.job(earlier).fail()
    jsdl_fake.finish_next()
    (quick,) = client.submit(JOB).wait(60)
    assert notifier.news() == [(earlier, "failed"), (quick.id, "finished")]
    assert notifier.news() == []


def test_a_cursor_that_is_used_again_gives_the_same_endings(jsdl_fake):
    cursor = Client().changes().cursor
    jsdl_fake.finish_next()
    Client().submit(JOB)
    first, again = (Client().changes(cursor).statuses for _ in range(2))
    assert (first, [each.state for each in first]) == (again, ["finished"])


def test_members_come_one_by_one(jsdl_fake):
    sweep = Client().submit(Sweep(JOB, range(3)))
    notifier = Notifier()
    for number in (2, 0, 1):
        jsdl_fake.job(f"1_{number}").finish()
        assert notifier.news() == [(sweep.jobs[number], "finished")]


def test_an_ending_outlasts_its_cleaning_and_reaches_only_its_owner(jsdl_fake, monkeypatch):
    mine, theirs = Notifier("me"), Notifier("you")
    jsdl_fake.fail_next()
    id = Client().scoped("me").submit(JOB).id
    assert Client().clean(id) == [id]
    later = time.time() + 7 * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    Client().clean()

    assert (mine.news(), mine.news(), theirs.news()) == ([(id, "failed")], [], [])


def test_an_outage_or_a_refusal_is_no_change_and_loses_none(jsdl_fake):
    id = Client().submit(JOB).id
    notifier = Notifier()
    jsdl_fake.refuse_next(for_now=True)
    with pytest.raises(TryLater):
        Client().submit(JOB)
    jsdl_fake.job(id).finish()
    with jsdl_fake.outage():
        assert notifier.news() == []
    assert notifier.news() == [(id, "finished")]


def test_a_record_that_shows_later_than_its_line_is_not_missed(jsdl_fake):
    notifier, id = Notifier(), Client().submit(JOB).id
    record = jsdl_fake.home / f"submissions/{id}.json"
    hidden = record.rename(record.with_name("hidden"))
    assert notifier.news() == []
    hidden.rename(record)
    assert notifier.news() == [(id, "pending")]


def test_a_line_that_nfs_still_shows_as_zeros_is_not_passed(jsdl_fake):
    notifier = Notifier("me")
    ids = [Client().scoped("me").submit(JOB).id for _ in range(2)]
    (log,) = jsdl_fake.home.glob("index/??/*.added")
    content = log.read_bytes()
    log.write_bytes(bytes(20) + content[20:])
    assert notifier.news() == []
    log.write_bytes(content)
    assert notifier.news() == [(id, "pending") for id in ids]


def test_what_is_not_this_clients_cursor_is_refused(jsdl_fake):
    for cursor in ("", "é", "abcd", Client().changes().cursor[:-9], Notifier("me").cursor):
        with pytest.raises(Refused, match="cursor"):
            Client().changes(cursor)


def test_no_ending_is_lost_or_doubled_while_others_submit_wait_and_clean(jsdl_fake):
    def work(number):
        with Client() as client:
            jsdl_fake.finish_next()
            (status,) = client.scoped(f"user{number}").submit(JOB).wait(120)
            return client.clean(status.id)[0] if number % 2 else status.id

    notifier, news = Notifier(), []
    with ThreadPoolExecutor(4) as pool:
        working = [pool.submit(work, number) for number in range(12)]
        while not all(each.done() for each in working):
            news += notifier.news()
    endings = [id for id, state in news + notifier.news() if state == "finished"]
    assert sorted(endings) == sorted(each.result() for each in working)
