"""One client, new and not yet connected, in many threads that are switched as often as can be."""

import logging
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from jsdl_lrms import Client, Resources

from ...script.staging.support import put_on_path
from ...support import shell_job, until
from .support import GATED, counted, fetched, queued, too_long_to_wait_for, unique

THREADS = 12


@pytest.fixture(autouse=True)
def restless():
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(before)


def all_at_once(work):
    start = threading.Barrier(THREADS)

    def run(number):
        start.wait(timeout=120)
        return work(number)

    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(run, range(THREADS)))


def test_racing_for_keys_queues_each_job_once(slurm, tmp_path):
    client, names = Client(site=slurm), [unique() for _ in range(3)]

    def work(number):
        # Each thread comes to the keys in another order.
        turn = names[number % 3 :] + names[: number % 3]
        ids = sorted(client.submit(counted(name), key=name).id for name in turn)
        return tuple((status.id, status.state) for status in client.wait(*ids, timeout=240))

    (seen,) = set(all_at_once(work))
    assert [state for _, state in seen] == ["finished"] * 3
    assert [(queued(name), (tmp_path / name).read_text()) for name in names] == [(1, "ran\n")] * 3


def test_each_thread_gets_its_own_answers_while_others_list_cancel_and_clean(slurm):
    client = Client(site=slurm)

    def work(number):
        own = client.scoped(f"user-{number}")
        job = shell_job(f"cat in; cp in out; exit {number}") if number % 3 else too_long_to_wait_for()
        submission = own.submit(job, key="same", files={"in": b"%d" % number})
        assert submission.id in {status.id for status in client.jobs()}
        if not number % 3:
            submission.cancel()
        (status,) = submission.wait(timeout=240)
        if number % 3:
            assert (status.exit_code, b"".join(own.logs(status.id))) == (number, b"%d" % number)
            assert fetched(own, status.id)["out"] == b"%d" % number
        assert (own.jobs(), own.clean(force=True)) == ([status], [status.id])
        client.close()
        return status.state

    assert all_at_once(work) == ["cancelled", "failed", "failed"] * (THREADS // 3)
    assert client.jobs() == []


def test_a_scheduler_that_hangs_for_one_thread_holds_up_no_other(slurm, client, tmp_path, monkeypatch):
    put_on_path(monkeypatch, tmp_path, "sinfo", before=f"touch reached; {GATED}")
    with ThreadPoolExecutor(2) as pool:
        try:
            hanging = pool.submit(
                Client(site=slurm).check, shell_job("true", Resources(candidate_hosts=["n1"]))
            )
            until((tmp_path / "reached").exists)
            client.submit(shell_job("true"))
            assert not hanging.done()
        finally:
            (tmp_path / "go").touch()
        hanging.result()


def process_state():
    loggers = [logging.getLogger(), logging.getLogger("jsdl_lrms")]
    return (
        dict(os.environ),
        os.getcwd(),  # noqa: PTH109
        [signal.getsignal(number) for number in signal.valid_signals()],
        [(logger.level, list(logger.handlers)) for logger in loggers],
    )


def test_clients_share_nothing_and_leave_the_process_as_it_was(slurm, profile, tmp_path):
    before, threads = process_state(), set(threading.enumerate())
    with Client(site=slurm, home=tmp_path / "a") as one, Client(site=profile(), home=tmp_path / "b") as other:
        submissions = [each.submit(shell_job("true"), key="k") for each in (one, other)]
        assert [each.wait(timeout=240) for each in submissions] == [one.jobs(), other.jobs()]
    assert (process_state(), set(threading.enumerate()) - threads) == (before, set())


PROGRAM = """
import logging, sys
from jsdl_lrms import Application, Client, Job, Resources

if sys.argv[1:]:
    logging.basicConfig(level=logging.INFO, format="%(name)s %(levelname)s %(message)s")
job = Job(application=Application(executable="true"), resources=Resources(candidate_hosts=["n1", "n2"]))
# With no scheduler to ask for its nodes, this is worth a warning.
Client("slurm").explain(job)
Client("local").scoped("alice").submit(Job(application=Application(executable="echo"))).wait(120)
"""


def test_it_prints_nothing_and_logs_to_those_who_listen(tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/sinfo").write_text("#!/bin/sh\nexit 1\n")
    (tmp_path / "bin/sinfo").chmod(0o755)
    environment = os.environ | {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
    quiet, logged = (
        subprocess.run(
            [sys.executable, "-c", PROGRAM, *more],
            env=environment,
            capture_output=True,
            text=True,
            check=True,
        )
        for more in ([], ["log"])
    )
    assert (quiet.stdout, quiet.stderr, logged.stdout) == ("", "", "")
    warning, news = logged.stderr.splitlines()
    assert warning.startswith("jsdl_lrms.compile.compiler WARNING")
    assert news.startswith("jsdl_lrms.client.prepared INFO queued")
