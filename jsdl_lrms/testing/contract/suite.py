"""The tests. Each asserts what a job really got, or how it ended."""

import os
import secrets
from collections import Counter
from collections.abc import Iterator

import pytest

from ... import Client, Fate, Limits, Reason, Refused, Resources, Spmd, State
from ...frozen import replace
from .bench import Bench

_AWKWARD = [
    "",
    "two words",
    "it's",
    '"',
    "$HOME",
    "$(touch x)",
    "`touch x`",
    "*",
    "a\nb",
    "\\n",
    "-n",
    "é%j!",
]
_UNTIL_TOLD = "touch started; until [[ -e go ]]; do sleep 0.2; done"


class Contract:
    """Subclass it under a name that starts with Test, and give it two fixtures.

    `client` is a Client. `work_folder` is the absolute path of a folder that the cluster's nodes share.
    """

    # The SPMDVariation of the parallel test, and over how many nodes it spreads.
    launcher = "MPI"
    nodes = 2
    # A SchedulerOption that keeps a job waiting. With None, holding is not tested.
    postponement: str | None = None
    # Seconds that a job may take to get through the queue.
    patience = 300.0

    @pytest.fixture
    def bench(self, client: Client, work_folder: str | os.PathLike[str]) -> Iterator[Bench]:
        bench = Bench(client, f"{os.fspath(work_folder)}/contract {secrets.token_hex(4)}", self.patience)
        bench.write("made")
        yield bench
        bench.close()

    def test_arguments_and_variables_arrive_as_written(self, bench: Bench) -> None:
        variables = {f"V{place}": text for place, text in enumerate(_AWKWARD)}
        code = f"""printf '%s\\0' "$@" {" ".join(f'"${{{name}-unset}}"' for name in variables)}"""

        status = bench.run(bench.job(code, *_AWKWARD, environment=variables))

        assert (status.state, status.reason, status.exit_code) == (State.FINISHED, None, 0)
        assert bench.log(status.id).split("\0")[:-1] == _AWKWARD * 2
        assert bench.read("x") is None

    def test_a_job_gets_its_directory_streams_and_limits_and_no_secret(
        self, bench: Bench, monkeypatch: pytest.MonkeyPatch
    ) -> None:
        monkeypatch.setenv("CONTRACT_TOKEN", "secret")
        bench.write("in put", "read\n")
        bench.write("out %j", "from before\n")
        code = 'cat; echo "$PWD"; ulimit -n; echo "${CONTRACT_TOKEN-unset}" >&2'
        limits = Limits(open_descriptors=99)

        status = bench.run(bench.job(code, input="in put", output="out %j", error="new/err", limits=limits))

        assert (status.state, status.nodes, status.processes) == (State.FINISHED, 1, 1)
        assert bench.read("out %j") == bench.log(status.id) == f"read\n{bench.folder}\n99\n"
        assert bench.read("new/err") == bench.log(status.id, "stderr") == "unset\n"

    def test_each_way_to_fail_has_its_reason(self, bench: Bench) -> None:
        cases = [
            (bench.job("exit 3"), Reason.EXIT_CODE, 3),
            (bench.job("exit 255"), Reason.EXIT_CODE, 255),
            (bench.job("kill -KILL $$"), Reason.SIGNAL, 137),
            (bench.job("", executable="no-such-program"), Reason.SETUP, None),
            (bench.job("touch ran", input="absent"), Reason.SETUP, None),
            (bench.job("true", working_directory=f"{bench.folder}/absent"), Reason.SETUP, None),
        ]

        ids = [bench.submit(job) for job, _, _ in cases]

        endings = [(status.state, status.reason, status.exit_code) for status in map(bench.wait, ids)]
        assert endings == [(State.FAILED, reason, code) for _, reason, code in cases]
        assert bench.read("ran") is None

    def test_a_job_that_exits_0_at_its_time_limit_has_failed(self, bench: Bench) -> None:
        code = "trap 'echo told; exit 0' TERM; sleep 600 & wait"

        status = bench.run(bench.job(code, resources=Resources(wall_time=10)))

        assert (status.state, status.reason) == (State.FAILED, Reason.TIME_LIMIT)
        assert bench.log(status.id) == "told\n"

    def test_a_cancelled_job_is_told_and_has_not_finished(self, bench: Bench) -> None:
        id = bench.start("trap 'echo told; exit 0' TERM; sleep 600 & touch started; wait; sleep 600 & wait")
        with pytest.raises(Refused):
            bench.client.hold(id)

        bench.client.cancel(id)

        status = bench.wait(id)
        assert (status.state, status.reason) == (State.CANCELLED, Reason.USER)
        assert bench.until(lambda: bench.log(id)).startswith("told\n")

    def test_a_waiting_job_is_held_released_and_cancelled(self, bench: Bench) -> None:
        if self.postponement is None:
            pytest.skip("no postponement is given, so no job waits")
        client = bench.client
        id = bench.submit(bench.job("touch ran", resources=Resources(scheduler_options=[self.postponement])))

        for command, state in ((client.hold, State.HELD), (client.release, State.PENDING)):
            command(id)
            assert client.status(id)[0].state is state
        client.cancel(id)

        status = bench.wait(id)
        assert (status.state, status.reason, status.started) == (State.CANCELLED, Reason.USER, None)
        assert bench.read("ran") is None

    def test_processes_are_spread_over_the_nodes(self, bench: Bench) -> None:
        spmd = Spmd(variation=self.launcher, processes=2 * self.nodes, processes_per_host=2, threads=1)
        code = 'echo "${SLURMD_NODENAME:-$HOSTNAME}|$1|$V|$OMP_NUM_THREADS|$JSDL_PROCESSES|$PWD"'

        status = bench.run(bench.job(code, "a $b", spmd=spmd, environment={"V": "c 'd"}))

        assert (status.state, status.nodes) == (State.FINISHED, self.nodes), status.message
        lines = [line.split("|", 1) for line in bench.log(status.id).splitlines()]
        assert list(Counter(host for host, _ in lines).values()) == [2] * self.nodes
        assert {got for _, got in lines} == {f"a $b|c 'd|1|{2 * self.nodes}|{bench.folder}"}

    def test_a_key_runs_a_job_once_and_an_ending_stays_until_it_is_cleaned(self, bench: Bench) -> None:
        client, key = bench.client, secrets.token_hex(8)
        job = bench.job("echo ran | tee -a runs", output="out")

        id = bench.submit(job, key)
        assert bench.submit(job, key) == id
        status = bench.wait(id)
        assert bench.submit(job, key) == id
        with pytest.raises(Refused, match="key"):
            bench.submit(bench.job("true"), key)
        client.cancel(id)

        assert status.state is State.FINISHED
        assert client.status(id) == [status]
        assert client.clean(id) == [id]
        with pytest.raises(Refused, match="no job"):
            client.status(id)
        assert bench.read("runs") == bench.read("out") == "ran\n"

    def test_another_client_follows_a_running_job_to_its_end(self, bench: Bench) -> None:
        id = bench.start(f"echo first; {_UNTIL_TOLD}; echo second; echo remark >&2; exit 7")
        bench.client.close()

        with bench.another_client() as other:
            bench.until(lambda: other.status(id)[0].state is State.RUNNING)
            with pytest.raises(Refused, match="running"):
                other.clean(id)
            pieces = other.logs(id, follow=True)
            assert next(pieces) == b"first\n"
            bench.write("go")
            assert b"".join(pieces) == b"second\n"
            (status,) = other.status(id)

        assert (status.state, status.exit_code) == (State.FAILED, 7)
        assert status.native_id
        assert status.started
        assert status.ended
        assert status.started <= status.ended
        assert bench.log(id, "stderr") == "remark\n"

    def test_the_report_has_every_element_and_a_dry_run_submits_nothing(self, bench: Bench) -> None:
        resources = Resources(wall_time=60, total_resource_count=1, individual_physical_memory=2**27)
        job = bench.job("echo from-the-document", resources=resources, output="o", environment={"A": "b"})
        job, before = replace(job, name="a name", description="words"), bench.client.jobs()

        report, script = bench.client.explain(job), bench.client.script(job)

        assert report.faults == ()
        assert {entry.element for entry in report.entries} == {
            *("JobName", "Description", "Executable", "Argument", "Output", "WorkingDirectory"),
            *("Environment", "WallTime", "TotalResourceCount", "IndividualPhysicalMemory"),
        }
        assert all(entry.detail for entry in report.entries)
        # What is said to be the scheduler's must have been asked of it, and what is unchecked be warned of.
        assert all(entry.options for entry in report.entries if entry.fate is Fate.SCHEDULER)
        unchecked = {entry.element for entry in report.entries if entry.fate is Fate.UNCHECKED}
        assert unchecked <= {warning.element for warning in report.warnings}
        assert script.startswith("#!")
        assert "echo from-the-document" in script
        assert [status.id for status in bench.client.jobs()] == [status.id for status in before]
