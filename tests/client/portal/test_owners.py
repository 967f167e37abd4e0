import inspect
import json

import pytest

from jsdl_lrms import Client, loads

from ...compile.sweeps.support import counting
from ...support import shell_job
from .support import counted, refusal, too_long_to_wait_for

# What a method needs besides the id.
MORE = {"fetch": ["file"], "event": ["alarm"]}
BY_ID = [
    name
    for name, method in inspect.getmembers(Client, inspect.isfunction)
    if not name.startswith("_") and {"id", "ids"} & set(inspect.signature(method).parameters)
]


def ids(client):
    return [status.id for status in client.jobs()]


def test_no_call_reaches_the_job_of_another_owner_or_tells_it_from_none(client):
    job = client.scoped("alice").submit(too_long_to_wait_for(), files={"file": b"hers"}).id
    nobodys = client.submit(too_long_to_wait_for()).id
    bob = client.scoped("bob")

    assert {"status", "cancel", "logs", "fetch", "clean", "submission"} <= set(BY_ID)
    for name in BY_ID:
        for id in (job, nobodys, "bbbbbbbbbbbb"):
            assert refusal(getattr(bob, name), id, *MORE.get(name, ())) == f"there is no job {id}"
    assert (bob.jobs(), bob.clean(force=True)) == ([], [])
    assert {status.state for status in client.status(job, nobodys)} <= {"pending", "running"}


def test_a_call_with_one_foreign_id_changes_nothing(client):
    alice = client.scoped("alice")
    own, foreign = (each.submit(too_long_to_wait_for()).id for each in (alice, client.scoped("bob")))
    refusal(alice.cancel, own, foreign)
    assert {status.state for status in client.status(own, foreign)} <= {"pending", "running"}


def test_the_members_of_a_sweep_are_their_owners(client):
    sweep = client.scoped("alice").submit(loads(counting("true", 2)))
    assert ids(client.scoped("alice")) == list(sweep.jobs)
    assert "there is no job" in refusal(client.scoped("bob").status, sweep.jobs[1])


def test_each_scope_has_keys_of_its_own(client, tmp_path):
    scopes = [client, client.scoped("a"), client.scoped("b"), client.scoped("a", labels={"run": "1"})]
    firsts = [each.submit(counted("runs"), key="k") for each in scopes]
    assert [each.submit(counted("runs"), key="k") for each in scopes] == firsts
    # Not even a key that is written like a scope's.
    client.submit(counted("runs"), key=json.dumps(["a", []]) + "\xffk")

    client.wait(*ids(client), timeout=120)
    assert (tmp_path / "runs").read_text() == "ran\n" * 5


def test_labels_choose_what_is_listed_and_cancelled(client):
    alice = client.scoped("alice")
    first, second, bobs = (
        owner.scoped(labels={"study": "wing", "run": run}).submit(too_long_to_wait_for()).id
        for owner, run in ((alice, "1"), (alice, "2"), (client.scoped("bob"), "1"))
    )
    assert ids(alice) == [first, second]
    assert ids(client.scoped(labels={"run": "1"})) == [first, bobs]

    chosen = alice.scoped(labels={"run": "1"})
    refusal(chosen.cancel, second)
    chosen.cancel(*ids(chosen))

    assert client.wait(first, timeout=120)[0].state == "cancelled"
    assert {status.state for status in client.status(second, bobs)} <= {"pending", "running"}


def test_a_scope_only_narrows(client):
    alice = client.scoped("alice", labels={"run": "1"})
    assert "cannot change its owner" in refusal(alice.scoped, "bob")
    assert "cannot change its owner" in refusal(alice.scoped, labels={"run": "2"})
    assert alice.scoped(labels={"more": "x"}).submit(shell_job("true")).owner == "alice"


def test_a_missing_owner_does_not_give_the_run_of_the_store(client):
    assert "owner is None" in refusal(client.scoped, None, labels={"study": "wing"})
    assert "neither an owner nor a label" in refusal(client.scoped)
    assert "from 1 to 256 characters" in refusal(client.scoped, "")
    assert "owner is None" in refusal(client.scoped, None)
    with pytest.raises(TypeError, match="not int"):
        client.scoped(7)


def test_a_new_client_finds_a_submission_by_any_of_its_ids(client):
    made = client.scoped('é\n"', labels={"a": "b"}).submit(loads(counting("true", 2)))
    with Client() as restarted:
        found = restarted.submission(made.jobs[1])
        assert (found, found.owner, found.labels) == (made, 'é\n"', {"a": "b"})
        assert [status.state for status in found.wait(timeout=120)] == ["finished"] * 2
        refusal(restarted.submission, f"{made.id}.2")


def test_a_member_that_was_cleaned_is_gone_for_every_call(client):
    made = client.submit(loads(counting("true", 2)), files={"file": b""})
    made.wait(timeout=120)
    (gone,) = client.clean(made.jobs[0])
    for name in BY_ID:
        assert f"there is no job {gone}" in refusal(getattr(client, name), gone, *MORE.get(name, ()))


@pytest.mark.parametrize("name", BY_ID)
def test_a_list_is_not_taken_for_an_id(client, name):
    with pytest.raises(TypeError, match="an id is a str, not list"):
        getattr(client, name)(["bbbbbbbbbbbb"], *MORE.get(name, ()))


def test_like_jobs_of_two_owners_are_packed_apart(client):
    documents, keys = [shell_job(f"echo {number}") for number in range(3)], ["a", "b", "c"]
    hers, his = (client.scoped(owner).submit_many(documents, keys) for owner in ("alice", "bob"))

    assert ids(client.scoped("alice")) == [each.id for each in hers]
    assert ids(client.scoped("bob")) == [each.id for each in his]
    assert client.scoped("alice").submit_many(documents, keys) == hers
    assert (client.submission(his[1].id), client.submission(his[1].id).owner) == (his[1], "bob")
    assert "there is no job" in refusal(client.scoped("alice").submission, his[1].id)


def test_no_job_follows_that_of_another_owner(client):
    hers = client.scoped("alice").submit(shell_job("true")).id
    assert "there is no job" in refusal(client.scoped("bob").submit, shell_job("true"), after=hers)
