import asyncio
import inspect
import logging
import os
import shutil
import sys
import threading
from contextlib import aclosing

import pytest

from jsdl_lrms import AsyncClient, AsyncSubmission, Client, PartlySubmitted, Refused, Submission

from ...support import shell_job
from .support import GATED, counted, queued, too_long_to_wait_for, unique

pytestmark = pytest.mark.slow


def methods(kind):
    return {name: each for name, each in inspect.getmembers(kind, inspect.isfunction) if name[0] != "_"}


@pytest.mark.parametrize(("blocking", "mirror"), [(Client, AsyncClient), (Submission, AsyncSubmission)])
def test_it_mirrors_the_blocking_api(blocking, mirror):
    assert methods(mirror).keys() == methods(blocking).keys()
    for name, method in methods(blocking).items():
        twin, signature = getattr(mirror, name), inspect.signature(method)
        assert inspect.signature(twin).parameters == signature.parameters, name
        if str(signature.return_annotation).startswith("Iterator"):
            assert inspect.isasyncgenfunction(twin), name
        else:
            assert inspect.iscoroutinefunction(twin) == (name != "scoped"), name
    assert inspect.signature(AsyncClient).parameters == inspect.signature(Client).parameters


async def until(condition):
    async with asyncio.timeout(120):
        while not condition():
            await asyncio.sleep(0.05)


@pytest.fixture
def new_threads():
    before = set(threading.enumerate())
    return lambda: set(threading.enumerate()) - before


def test_a_whole_life_does_no_blocking_work_on_the_loop(slurm, new_threads):
    """The interpreter's audit events tell which thread opens files, lists folders and starts programs."""
    loop_thread, blocking = [], []

    def audit(event, arguments):
        kinds = ("open", "os.listdir", "os.scandir", "os.mkdir", "os.link", "subprocess.Popen", "time.sleep")
        if event in kinds and threading.get_ident() in loop_thread:
            blocking.append((event, arguments[0]))

    async def main():
        job = shell_job("cat in; cp in out")
        loop_thread.append(threading.get_ident())
        async with AsyncClient(site=slurm) as everyones:
            client = everyones.scoped("alice")
            assert (await client.explain(job)).faults == ()
            assert "#SBATCH" in await client.script(job)
            submission = await client.submit(job, files={"in": b"data"})
            assert [piece async for piece in client.logs(submission.id, follow=True)] == [b"data"]
            (status,) = await (await client.submission(submission.id)).wait(240)
            assert [each async for each in client.watch(status.id)] == await client.jobs() == [status]
            assert await client.files(status.id) == {"in": 4, "out": 4}
            assert [piece async for piece in client.fetch(status.id, "out")] == [b"data"]
            with pytest.raises(Refused, match="no job"):
                await everyones.scoped("bob").wait(status.id)
            assert await client.clean(status.id) == [status.id]
        assert (status.state, blocking) == ("finished", [])
        slurm.read_text()
        assert blocking, "the audit sees nothing"

    # A hook cannot be removed, but this one is idle once the list is empty.
    sys.addaudithook(audit)
    try:
        asyncio.run(main(), debug=False)
    finally:
        loop_thread.clear()
    assert new_threads() == set()


def test_hundreds_of_waits_take_a_few_threads_and_hold_up_no_call(profile, tmp_path, new_threads):
    async def main():
        async with AsyncClient(site=profile()) as client:
            submission = await client.submit(shell_job(GATED))
            watches = [client.watch(submission.id, timeout=240) for _ in range(200)]
            await asyncio.gather(*map(anext, watches))

            async def last(watch):
                return [status async for status in watch][-1].state

            waits = asyncio.gather(*map(last, watches))
            assert [each.state for each in await (await client.submit(shell_job("true"))).wait(240)] == [
                "finished"
            ]
            assert len(new_threads()) <= 20
            (tmp_path / "go").touch()
            assert set(await waits) == {"finished"}

    asyncio.run(main())


def test_leaving_a_wait_leaves_the_job_alone(profile):
    async def main():
        async with AsyncClient(site=profile()) as client:
            submission = await client.submit(too_long_to_wait_for())
            with pytest.raises(TimeoutError, match="had not ended"):
                await submission.wait(0.1)
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(submission.wait(), 0.1)
            async with aclosing(client.watch(submission.id)) as changes:
                assert (await anext(changes)).state in ("pending", "running")
            await submission.cancel()
            assert (await submission.wait(240))[0].state == "cancelled"

    asyncio.run(main())


@pytest.fixture
def sbatch_with(slurm, tmp_path, monkeypatch):
    """Puts lines of shell around the real sbatch."""

    def wrap(before="", after=""):
        (tmp_path / "bin").mkdir()
        lines = ["#!/bin/bash", f"cd {tmp_path}", before, f'{shutil.which("sbatch")} "$@" || exit', after]
        (tmp_path / "bin/sbatch").write_text("\n".join(lines))
        (tmp_path / "bin/sbatch").chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")

    yield wrap
    (tmp_path / "go").touch()


@pytest.mark.parametrize("when", ["before", "after"])
def test_a_submit_that_is_cancelled_in_flight_is_neither_lost_nor_doubled(slurm, sbatch_with, tmp_path, when):
    sbatch_with(**{when: f"touch reached; {GATED}"})
    name = unique()

    async def main():
        async with AsyncClient(site=slurm) as client:
            first = asyncio.create_task(client.submit(counted(name), key="k"))
            await until((tmp_path / "reached").exists)
            first.cancel()
            # While sbatch still hangs.
            with pytest.raises(asyncio.CancelledError):
                await first
            again = asyncio.create_task(client.submit(counted(name), key="k"))
            (tmp_path / "go").touch()
            assert await (await again).wait(240) == await client.jobs()

    asyncio.run(main())
    assert (queued(name), (tmp_path / name).read_text()) == (1, "ran\n")


def test_closing_one_users_client_does_not_wait_for_the_calls_of_others(slurm, sbatch_with, tmp_path):
    sbatch_with(before=f"touch reached; {GATED}")

    async def main():
        async with AsyncClient(site=slurm) as client:
            hers = asyncio.create_task(client.scoped("alice").submit(shell_job("true")))
            await until((tmp_path / "reached").exists)
            async with client.scoped("bob") as bob:
                assert await bob.jobs() == []
            assert not hers.done()
            (tmp_path / "go").touch()
            await hers

    asyncio.run(main())


def test_with_no_key_it_is_seen_through_listed_and_logged(slurm, sbatch_with, tmp_path, caplog):
    sbatch_with(before=f"touch reached; {GATED}")

    async def main():
        async with AsyncClient(site=slurm) as client:
            submitting = asyncio.create_task(client.submit(shell_job("true")))
            await until((tmp_path / "reached").exists)
            submitting.cancel()
            await asyncio.wait([submitting])
            (tmp_path / "go").touch()

    with caplog.at_level(logging.WARNING, "jsdl_lrms"):
        asyncio.run(main())
    (status,) = Client().jobs()
    assert status.native_id
    assert f"{status.id} was queued although its caller was cancelled" in caplog.text


def test_submit_many_gives_submissions_to_await_even_if_it_stops_part_way(slurm, sbatch_with):
    refuse = "echo 'sbatch: error: Batch job submission failed: Invalid account' >&2; exit 1"
    sbatch_with(before=f"mkdir once 2>/dev/null || {{ {refuse}; }}")

    async def main():
        async with AsyncClient(site=slurm) as client:
            with pytest.raises(PartlySubmitted) as partly:
                await client.submit_many([shell_job("true"), shell_job("true", output="unlike")])
            submission, error = partly.value.outcomes
            assert ((await submission.wait(240))[0].state, type(error)) == ("finished", Refused)

    asyncio.run(main())
