"""Every kind of submission, killed at every write and every call of the scheduler, and taken up again."""

import errno
from collections import Counter
from contextlib import suppress
from dataclasses import replace

import pytest

from jsdl_lrms import Application, Client, DataStaging, Flow, Job, JsdlError, Reason, State, Sweep, files
from jsdl_lrms.model.cluster import Cluster
from jsdl_lrms.model.status import LIVE
from jsdl_lrms.testing.fake.backend import Fake

from .simulation import World

pytestmark = pytest.mark.slow

PROFILE = """backend = "fake"
max_array_size = 2
file_lag = 0
network = false
transfer_queue = "main"
schemes.far.fetch = ["touch", "{file}", "{uri}"]
schemes.far.send = ["true", "{file}", "{uri}"]
"""


def job(name):
    """It adds its name to the file `ran`."""
    code = 'echo "$0" >>ran'
    return Job(name=name, application=Application(executable="sh", arguments=["-c", code, name]))


def sweep():
    return Sweep(job("m{n}"), [{"n": number} for number in range(3)])


def with_transfers():
    return replace(job("a"), data_staging=[DataStaging(file_name="data", source="far:in", target="far:out")])


# Each has the names of its jobs, and how it is submitted with a key. A job named `first` is queued already.
KINDS = {
    "job": ("a", lambda client, key: [client.submit(job("a"), key=key)]),
    "sweep": ("m0 m1 m2", lambda client, key: [client.submit(sweep(), key=key)]),
    "batch": ("a b", lambda client, key: client.submit_many(map(job, "ab"), [key, key and "other"])),
    "transfer jobs": ("a", lambda client, key: [client.submit(with_transfers(), key=key)]),
    "flow": (
        "a b",
        lambda client, key: [client.submit(Flow(jobs=list(map(job, "ab")), order="a ; b"), key=key)],
    ),
    "after": ("a", lambda client, key: [client.submit(job("a"), key=key, after=client.jobs()[0].id)]),
}


@pytest.fixture
def world(tmp_path, monkeypatch):
    made = World(tmp_path)
    (tmp_path / "site.toml").write_text(PROFILE)
    for method in ("submit", "query", "cancel", "release"):
        monkeypatch.setattr(Fake, method, lambda _, *given, method=method: made.call(method, *given))
    monkeypatch.setattr(Fake, "cluster", lambda _: Cluster(hosts=()))
    monkeypatch.setattr("jsdl_lrms.transports.local.LocalTransport.directory", lambda _: str(made.folder))
    return made


def client_of(world):
    """A new one, which knows only what is stored."""
    return Client(site=world.folder.with_name("site.toml"), home=world.folder / "store")


def runs(world):
    path = world.folder / "ran"
    return Counter(name for name in (path.read_text().split() if path.exists() else []) if name != "first")


def own(statuses):
    return [status for status in statuses if status.name != "first"]


def killed(world, kind, key):
    if kind == "after":
        client_of(world).submit(job("first"))
    with world.recording_kills():
        KINDS[kind][1](client_of(world), key)
    return world.after_each_kill()


def come_to_rest(world, state):
    """Lets the late request arrive and all run. Returns the statuses, which must be true."""
    world.scheduler.deliver()
    world.scheduler.run(newest_first=True)
    client_of(world).jobs()
    world.scheduler.run()
    statuses, ran = own(client_of(world).jobs()), runs(world)
    assert world.scheduler.live() == [], state
    assert set(ran.values()) <= {1}, state
    assert Counter(each.name for each in statuses if each.state is State.FINISHED) == ran, state
    assert not [each for each in statuses if each.state in LIVE], state
    return statuses


@pytest.mark.parametrize("kind", KINDS)
def test_a_repeat_runs_each_job_once(world, kind):
    names, submit = KINDS[kind]
    for state in killed(world, kind, "k"):
        ids = [each.id for each in submit(client_of(world), "k")]
        come_to_rest(world, state)

        assert runs(world) == Counter(names.split()), state
        assert {each.state for each in client_of(world).status(*ids)} == {State.FINISHED}, state
        assert [each.id for each in submit(client_of(world), "k")] == ids, state


@pytest.mark.parametrize("kind", ["job", "flow"])
def test_a_repeat_on_a_full_disk_comes_to_an_end_and_loses_nothing(world, kind, monkeypatch):
    def is_full(*_):
        writes.append(None)
        assert len(writes) < 50, state
        raise OSError(errno.ENOSPC, "No space left on device")

    names, submit = KINDS[kind]
    for state in killed(world, kind, "k"):
        writes = []
        with monkeypatch.context() as patch, suppress(JsdlError):
            patch.setattr(files, "_write", is_full)
            submit(client_of(world), "k")
        submit(client_of(world), "k")
        come_to_rest(world, state)

        assert runs(world) == Counter(names.split()), state


def test_a_full_disk_hides_no_ending_of_a_flow_whose_caller_died(world, monkeypatch):
    def is_full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    for state in killed(world, "flow", "k"):
        world.scheduler.run()
        with monkeypatch.context() as patch:
            patch.setattr(files, "_write", is_full)
            if runs(world):
                assert [each.state for each in client_of(world).jobs()] == [State.FINISHED] * 2, state


@pytest.mark.parametrize("key", ["k", None])
@pytest.mark.parametrize("kind", KINDS)
def test_a_status_lets_each_job_run_or_says_that_it_will_not(world, kind, key):
    for state in killed(world, kind, key):
        told = own(client_of(world).jobs())
        statuses = come_to_rest(world, state)

        never = [each for each in told if each.state is State.FAILED]
        assert all(each.reason is Reason.SETUP and not runs(world)[each.name] for each in never), state
        assert {each.state for each in statuses} <= {State.FINISHED, State.FAILED, State.UNKNOWN}, state
        # Only a request that may still be on its way, or a key that can send the rest, leaves a doubt.
        if unknown := [each.submission for each in statuses if each.state is State.UNKNOWN]:
            assert kind in ("job", "sweep", "batch"), state
            client_of(world).cancel(*unknown)
            assert State.UNKNOWN not in {each.state for each in client_of(world).jobs()}, state


@pytest.mark.parametrize("repeated", [False, True], ids=["at once", "after a repeat"])
@pytest.mark.parametrize("kind", KINDS)
def test_nothing_runs_after_a_cancel(world, kind, repeated):
    for state in killed(world, kind, "k"):
        if repeated:
            KINDS[kind][1](client_of(world), "k")
        client = client_of(world)
        client.cancel(*(id for id in client.context.store.ids() if own(client.stored_status(id))))
        statuses = come_to_rest(world, state)

        assert not runs(world), state
        assert {each.reason for each in statuses} <= {Reason.USER, Reason.SETUP}, state


@pytest.mark.parametrize("kind", KINDS)
def test_a_clean_costs_no_job_and_doubles_none(world, kind):
    names, submit = KINDS[kind]
    for state in killed(world, kind, "k"):
        client_of(world).clean()
        submit(client_of(world), "k")
        come_to_rest(world, state)

        assert runs(world) == Counter(names.split()), state
