import shutil
import socket
import subprocess
from dataclasses import replace

import pytest

from jsdl_lrms import Client, Fate, Level, Limits, Parallel, Range, Refused, Resources, Spmd

from ...requirements import require
from ...support import User, shell_job

EVERYTHING = Resources(
    candidate_hosts=[socket.gethostname()],
    exclusive_execution=True,
    individual_cpu_count=2,
    total_cpu_count=2,
    total_resource_count=1,
    individual_physical_memory=2**30,
    total_physical_memory=2**30,
    individual_disk_space=2**30,
    queue="short",
    qos="high",
    reservation="ours",
    constraint="fast",
    individual_gpu_count=1,
    gpu_type="big",
    threads_per_core=1,
    rerunnable=True,
    scheduler_options=["--nice"],
)


@pytest.fixture
def someone(home):
    return User(home, {})


def test_nothing_is_said_to_be_enforced_by_a_scheduler(client):
    job = shell_job("true", EVERYTHING, name="n", limits=Limits(memory=2**31))

    report = client.explain(replace(job, projects=["p"]))

    assert report.faults == ()
    assert [entry.element for entry in report.entries if entry.fate is Fate.SCHEDULER] == []
    assert {warning.element for warning in report.warnings} >= {
        *("ExclusiveExecution", "IndividualPhysicalMemory", "TotalPhysicalMemory", "MemoryLimit"),
        *("IndividualDiskSpace", "Queue", "QoS", "Reservation", "Constraint", "IndividualGPUCount"),
    }


def test_only_what_the_document_states_is_warned_of_or_strictly_refused(client):
    job = shell_job("true", Resources(total_physical_memory=2**30))

    assert [warning.element for warning in client.explain(job).warnings] == ["TotalPhysicalMemory"]
    assert [fault.element for fault in client.explain(job, strict=True).faults] == ["TotalPhysicalMemory"]


@pytest.mark.parametrize(
    ("job", "element"),
    [
        (shell_job("true", Resources(total_resource_count=2)), "TotalResourceCount"),
        (shell_job("true", Resources(total_cpu_count=4, individual_cpu_count=2)), "IndividualCPUCount"),
        (
            shell_job("true", spmd=Spmd(variation="MPI", processes=4, processes_per_host=2)),
            "ProcessesPerHost",
        ),
        (shell_job("true", Resources(candidate_hosts=["no-such-host"])), "HostName"),
    ],
)
def test_a_job_that_needs_another_node_is_refused_by_name(client, job, element):
    with pytest.raises(Refused) as refused:
        client.submit(job)

    assert [fault.element for fault in refused.value.faults] == [element]
    assert client.jobs() == []


@pytest.mark.parametrize(
    "job",
    [
        shell_job("true", spmd=Spmd(variation="MPI", processes=4096)),
        shell_job("true", Resources(total_cpu_count=4096)),
        shell_job("true", Resources(total_resource_count=Range.between(1, 4))),
        shell_job(
            "true", parallel=Parallel(type="mpi", levels=[Level(parallelism=Range.between(512, 4096))])
        ),
        shell_job("true", Resources(individual_cpu_count=2), spmd=Spmd(variation="MPI", processes="actual")),
        shell_job("true", Resources(total_cpu_count=2), spmd=Spmd(variation="MPI", threads="actual")),
    ],
)
@pytest.mark.slow
def test_a_job_that_can_fit_one_node_gets_one_and_a_clean_script(client, job):
    require("shellcheck")

    assert client.explain(job).summary.startswith("1 node ")
    subprocess.run(["shellcheck", "-"], input=client.script(job), text=True, check=True)


def test_it_is_never_chosen_unasked(laptop):
    done = laptop.jsdl("submit", laptop.save(shell_job("true")), expect=2)

    assert "no scheduler was found" in done.stderr


def test_it_refuses_ssh(tmp_path):
    (tmp_path / "site.toml").write_text('backend = "local"\nssh = "127.0.0.1"\n')

    with pytest.raises(Refused, match="not over ssh"):
        Client(site=tmp_path / "site.toml").explain(shell_job("true"))


@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
def test_an_mpi_program_runs_as_one_world(someone, hello, mpi):
    shutil.copy(hello[mpi], someone.home / "hello")
    job = shell_job("", spmd=Spmd(variation="MPI", processes=3, threads=2))
    job = replace(job, application=replace(job.application, executable="hello", arguments=()))
    if someone.account.pw_uid == 0:
        allowed = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
        job = replace(job, application=replace(job.application, environment=allowed))

    status = someone.outcome(job, "--backend", "local")

    assert status["state"] == "finished", status
    expected = [f"rank {rank} of 3 on {socket.gethostname()} with 2 threads" for rank in range(3)]
    assert sorted(status["stdout"].splitlines()) == expected


def test_a_job_outlives_its_terminal_and_inherits_no_ignored_signal(someone):
    job = someone.save(
        shell_job("until [[ -e go ]]; do sleep 0.1; done; trap -p; grep SigBlk /proc/self/status")
    )
    terminal = 'trap "" TERM USR2; jsdl submit --backend local "$0" >id; kill -HUP 0'

    someone.run("bash", "-c", terminal, job, start_new_session=True, expect=-1)
    id = (someone.home / "id").read_text().strip()
    someone.write("go", "")

    assert someone.wait(id)["state"] == "finished"
    assert someone.jsdl("logs", id).stdout.split() == ["SigBlk:", "0" * 16]


def test_a_dry_run_is_a_script_for_plain_bash(someone):
    script = someone.jsdl(
        "submit", "--backend", "local", "--dry-run", someone.save(shell_job("echo hi"))
    ).stdout

    assert someone.run("bash", someone.write("job.sh", script)).stdout == "hi\n"


def test_check_answers_and_starts_nothing(someone):
    done = someone.jsdl("explain", "--check", "--backend", "local", someone.save(shell_job("true")))

    assert "would start at once" in done.stdout
    assert someone.jsdl("list", "--json").stdout == ""
