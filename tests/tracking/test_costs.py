"""What waiting and cancelling cost, in file operations, ssh sessions and function calls."""

import cProfile
import os
import pstats
import sys
from pathlib import Path

import pytest

from jsdl_lrms import Client, Flow, State, Sweep
from jsdl_lrms.backends.slurm.backend import Slurm
from jsdl_lrms.testing.fake.backend import Fake
from jsdl_lrms.tracking.job_files import encoded_line
from jsdl_lrms.tracking.waiting import watch
from jsdl_lrms.transports.base import Reply
from jsdl_lrms.transports.ssh import SshTransport

from ..submit.simulation import Scheduler
from ..support import shell_job

_OF_FILES = {"open", "os.listdir", "os.scandir", "os.mkdir", "os.rename", "os.link", "os.remove"}
_counts = []
sys.addaudithook(lambda event, _: _counts and event in _OF_FILES and _counts[0].append(event))


@pytest.fixture
def operations(monkeypatch):
    """Gets an item for each call that names a file, and so would go to a file server."""
    made, stat = [], os.stat
    monkeypatch.setattr(os, "stat", lambda *given, **named: made.append("stat") or stat(*given, **named))
    _counts.append(made)
    yield made
    _counts.clear()


def queued(scheduler, members):
    jobs = scheduler.new_jobs(members=tuple(range(members)))
    for job in jobs:
        scheduler.list(job, State.PENDING)
    return jobs


def test_a_wait_for_2000_queued_members_makes_at_most_20_file_operations_a_second(
    scheduler, clock, operations
):
    looks = watch({scheduler.tracker: queued(scheduler, 2000)}, None)
    operations.clear()

    while clock() < 60:
        next(looks)

    assert scheduler.queries > 3
    assert 0 < len(operations) <= 20 * 60


def test_a_wait_over_ssh_opens_one_session(scheduler, server, clock):
    server.write("home/.bashrc", "echo >>~/sessions\n")
    scheduler.transport = SshTransport("cluster", server.options, 60)
    (job,) = scheduler.new_jobs(folder=str(server.home / "job"))
    scheduler.list(job, State.PENDING)
    looks = watch({scheduler.tracker: [job]}, None)

    while clock() < 15:
        next(looks)
    scheduler.transport.close()

    assert (server.home / "sessions").read_text() == "\n"


def as_a_flow(client, names):
    return [client.submit(Flow(jobs=[shell_job("", name=it) for it in names], order=" ; ".join(names))).id]


def one_after_another(client, names):
    ids = []
    for name in names:
        ids.append(client.submit(shell_job("", name=name), after=ids[-1:]).id)
    return ids


def only_the_last(client, names):
    return one_after_another(client, names)[-1:]


def run_in_turn(jobs, second):
    """Each job runs for a second, and writes what its script would."""
    ended = encoded_line("record", {"attempt": 1, "exit_code": 0, "reason": ""})
    for turn, job in enumerate(jobs[: int(second) + 1]):
        if job.state is not (state := State.RUNNING if turn == int(second) else State.FINISHED):
            claim = f"format=2\njob={job.id}\nsize\tattempt=1\tstarted=1\n".encode()
            Path(job.params.folder, "claim").write_bytes(claim + ended * (state is State.FINISHED))
            job.state = state


@pytest.mark.slow
@pytest.mark.parametrize("submit", [as_a_flow, one_after_another, only_the_last])
def test_the_file_operations_of_a_wait_grow_as_the_chain_does(
    submit, tmp_path, monkeypatch, clock, operations
):
    def cost(length):
        scheduler, home = Scheduler(), tmp_path / str(length)
        for method in ("submit", "query", "cancel", "release"):
            monkeypatch.setattr(Fake, method, getattr(scheduler, method))
        ids = submit(Client("fake", home=home), [f"job{number}" for number in range(length)])
        context, began = Client(home=home).context, clock()
        operations.clear()
        jobs = context.find(ids)
        for _ in watch(context.by_tracker(jobs), 1000):
            run_in_turn(scheduler.jobs, clock() - began)
        assert {job.ending.state for job in jobs} == {State.FINISHED}
        return len(operations)

    monkeypatch.setattr(Fake, "queries_are_free", False)
    # The first wait imports and compiles.
    _, short, long = map(cost, (2, 10, 100))
    assert long <= 12 * short


@pytest.mark.slow
def test_cancelling_a_sweep_takes_linear_work_and_one_argument_for_each_array(tmp_path, monkeypatch):
    def calls(members):
        scheduler, commands = Scheduler(), []
        monkeypatch.setattr(Slurm, "submit", scheduler.submit)
        monkeypatch.setattr(Slurm, "query", scheduler.query)
        monkeypatch.setattr(Slurm, "run", lambda _, *argv: commands.append(argv) or Reply(0, "", ""))
        id = client.submit(Sweep(shell_job("echo {n}"), [{"n": n} for n in range(members)])).id
        commands.clear()
        with cProfile.Profile() as profile:
            client.cancel(id)
        ((program, *arguments),) = commands
        arrays = {job.id.partition("_")[0] for job in scheduler.jobs}
        assert (program, sorted(arguments)) == ("scancel", sorted(f"{it}_[0-499]" for it in arrays))
        return pstats.Stats(profile).total_calls

    (tmp_path / "site.toml").write_text('backend = "slurm"\nmax_array_size = 500\nmax_queued_jobs = 20000\n')
    client = Client(site=tmp_path / "site.toml")
    assert calls(10_000) <= 10 * calls(1000)
