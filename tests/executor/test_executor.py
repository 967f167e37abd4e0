"""Python functions as jobs."""

import os
import signal
import stat
import sys
import threading
import time
from concurrent.futures import FIRST_COMPLETED, CancelledError, as_completed, wait
from pathlib import Path

import pytest

from jsdl_lrms import Client, ClusterExecutor, JobFailed, Refused, Resources

from ..support import until

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def in_own_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def slurm(sandbox, monkeypatch):
    for name, value in sandbox.environment.items():
        monkeypatch.setenv(name, value)
    return "slurm"


def blocker():
    """A function that returns once there is a file `go`. It is local, so a job need not import this file."""

    def block():
        while not Path("go").exists():
            time.sleep(0.05)
        return "went"

    return block


def test_map_packs_its_calls_into_at_most_so_many_jobs(slurm, tmp_path):
    offset = 10
    with ClusterExecutor(slurm, workers=3, resources=Resources(wall_time="5m")) as pool:
        results = list(
            pool.map(lambda a, b: (a * b + offset, os.environ["SLURM_JOB_ID"]), range(50), range(99))
        )
        assert list(pool.map(abs, [])) == []
    assert [value for value, _ in results] == [n * n + 10 for n in range(50)]
    assert len({job for _, job in results}) == len(Client().jobs()) == 3
    (results_file,) = tmp_path.glob("store/jobs/*/work/results-0")
    assert not stat.S_IMODE(results_file.parents[1].stat().st_mode) & 0o077


def test_results_and_exceptions_come_back(tmp_path):
    class Odd(Exception):
        def __init__(self, needs, two):
            super().__init__(needs + two)

    def fail(error):
        raise error()

    with ClusterExecutor("local") as pool:
        here, keyword = pool.submit(Path.cwd), pool.submit(int, "11", base=2)
        raised, odd = pool.submit(fail, KeyError), pool.submit(fail, lambda: Odd("a", "b"))
        exited, unpicklable = pool.submit(fail, SystemExit), pool.submit(lambda: threading.Lock())
    assert (here.result(0), keyword.result(0)) == (tmp_path, 3)
    assert [type(each.exception(0)) for each in (raised, odd, exited, unpicklable)] == [
        *(KeyError, RuntimeError, SystemExit, TypeError)
    ]
    assert f"line {fail.__code__.co_firstlineno + 1}, in fail" in str(raised.exception().__cause__)
    assert "Odd: ab" in str(odd.exception().__cause__)
    with pytest.raises(RuntimeError, match="after shutdown"):
        pool.submit(int)


def test_a_job_that_is_killed_says_why_and_keeps_its_earlier_results():
    with ClusterExecutor("local", workers=1) as pool:
        results = pool.map(lambda n: n or os.kill(os.getpid(), signal.SIGKILL), [7, 0, 8])
        assert next(results) == 7
        with pytest.raises(JobFailed, match=r"failed \(signal\)") as raised:
            next(results)
    assert raised.value.status.reason == "signal"
    with ClusterExecutor("local", resources=Resources(wall_time=1)) as pool:
        assert pool.submit(time.sleep, 170).exception().status.reason == "time-limit"


def test_only_a_call_that_has_not_started_can_be_cancelled():
    with ClusterExecutor("local", workers=1) as pool:
        try:
            running, cancelled, last = (
                pool.submit(blocker()),
                pool.submit(Path("ran").touch),
                pool.submit(int),
            )
            until(running.running)
            assert (running.cancel(), cancelled.cancel()) == (False, True)
            assert wait([running, cancelled, last], return_when=FIRST_COMPLETED).done == {cancelled}
            with pytest.raises(TimeoutError):
                next(pool.map(Path.touch, [Path("ran")], timeout=0))
        finally:
            Path("go").touch()
        assert list(as_completed([running, last])).count(last) == 1
    assert (running.result(0), last.result(0), Path("ran").exists()) == ("went", 0, False)
    with pytest.raises(CancelledError):
        cancelled.result()


def test_shutdown_takes_waiting_jobs_out_of_the_queue(slurm):
    pool = ClusterExecutor(slurm, resources=Resources(candidate_hosts=["n1"], exclusive_execution=True))
    try:
        running = pool.submit(blocker())
        until(running.running)
        queued = pool.submit(Path("ran").touch)
        until(lambda: [each.state for each in Client().jobs()] == ["running", "pending"])
        pool.shutdown(wait=False, cancel_futures=True)
        assert (running.running(), queued.cancelled()) == (True, True)
    finally:
        Path("go").touch()
        pool.shutdown()
    assert [each.state for each in Client().jobs()] == ["finished", "cancelled"]
    assert (running.result(0), Path("ran").exists()) == ("went", False)


def test_ctrl_c_cancels_the_jobs():
    def interrupted():
        with ClusterExecutor("local") as pool:
            futures.append(pool.submit(time.sleep, 170))
            until(futures[0].running)
            raise KeyboardInterrupt

    futures = []
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert futures[0].exception(60).status.state == "cancelled"


def test_calls_go_over_ssh(traveller, server):
    program = f"""
import os, sys, jsdl_lrms
with jsdl_lrms.ClusterExecutor(site={str(server.profile())!r}, python=sys.executable, workers=2) as pool:
    print(*pool.map(lambda n: f"{{n}}:{{'SLURM_JOB_ID' in os.environ}}", range(3)))
"""
    assert traveller.run(sys.executable, "-c", program).stdout == "0:True 1:True 2:True\n"


def test_an_untrusted_site_and_a_bad_request_are_refused_at_once():
    Path("portal.toml").write_text('backend = "local"\n[untrusted]\n')
    with pytest.raises(Refused, match="runs no pickled code"):
        ClusterExecutor(site="portal.toml")
    with pytest.raises(Refused, match="WallTime"):
        ClusterExecutor("local", resources=Resources(wall_time=0))
