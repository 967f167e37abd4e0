"""Every ending is brought about once, and judged twice: while the controller knows the job, and after."""

import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from jsdl_lrms import Application, Job, Limits, Resources, Spmd
from jsdl_lrms.testing import Sandbox

from ...requirements import require
from ...support import User, shell_job, until
from .support import await_output, folder, native_id, output, queue, site, statuses, submit_all

SETTINGS = [
    "ReturnToService=0",  # Or a node that was set down could come back before it is resumed.
    "KillWait=15",  # For a script that is told to stop to write its record.
    "PreemptType=preempt/partition_prio",
    "PreemptMode=CANCEL",
    "PartitionName=main Nodes=n1,n2 Default=YES",
    "PartitionName=low Nodes=n3",
    "PartitionName=warned Nodes=n6 GraceTime=120",
    "PartitionName=urgent Nodes=n3,n6 PriorityTier=10",
    "PartitionName=frail Nodes=n4,n7",
    "PartitionName=busy Nodes=n5",
]
PAIR = Spmd(variation="other", processes=2, processes_per_host=1)
MPI = Spmd(variation="OpenMPI", processes=2, processes_per_host=1)
WAIT = "echo ready; while :; do sleep 1 & wait; done"
POLITE = f"trap 'echo TERM; exit 0' TERM; {WAIT}"
# Slurm may signal srun's step first, and logs the cause only if the script is still there at its turn.
LOGGED = 'grep -qs CANCELLED "$JSDL_TASK_FOLDER"/scheduler-*.log'
POLITE_ONCE_LOGGED = f"trap 'until {LOGGED}; do sleep 0.1; done; exit 0' TERM; {WAIT}"
DEAF = f"trap 'echo TERM' TERM; {WAIT}"
SECOND_TIME = f'echo "attempt ${{SLURM_RESTART_COUNT:-0}}"; [[ $SLURM_RESTART_COUNT ]] || {{ {POLITE}; }}'
BRIEF, LATER = Resources(wall_time=25), Resources(scheduler_options=["--begin=now+1hour"])
AGAIN = Resources(rerunnable=True)
RANK_FAILS = """
#include <mpi.h>
int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 1) return 7;
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
"""

SLURMS_CLOCK = "is out of time by Slurm's clock"
WITH_NOTICE = "is preempted with notice"
RERUN = "loses its node and runs again"
# Each job, and its state, reason and exit code; ... stands for any.
ENDINGS = {
    "finishes": (shell_job("true"), "finished", None, 0),
    "finishes under srun": (shell_job("true", spmd=PAIR), "finished", None, 0),
    "finishes within its time": (shell_job("true", Resources(wall_time=600)), "finished", None, 0),
    "exits 3": (shell_job("exit 3"), "failed", "exit-code", 3),
    "exits as a script with no folder does": (shell_job("exit 73"), "failed", "exit-code", 73),
    "exits as a script out of time does": (shell_job("exit 124"), "failed", "exit-code", 124),
    "exits 255": (shell_job("exit 255"), "failed", "exit-code", 255),
    "one process exits 5": (
        shell_job(f"((SLURM_PROCID == 1)) && exit 5; {WAIT}", spmd=PAIR),
        *("failed", "exit-code", 5),
    ),
    "one MPI rank exits 7": (
        Job(application=Application(executable="./rank-fails", spmd=MPI)),
        *("failed", "exit-code", 7),
    ),
    "crashes": (shell_job("kill -SEGV $$"), "failed", "signal", 139),
    "one process crashes": (
        shell_job(f"((SLURM_PROCID == 1)) && kill -SEGV $$; {WAIT}", spmd=PAIR),
        *("failed", "signal", 139),
    ),
    "script is killed": (shell_job("kill -KILL $PPID"), "failed", "signal", None),
    "has no directory": (shell_job("true", working_directory="/no/such/place"), "failed", "setup", None),
    "has no executable": (Job(application=Application(executable="no-such-thing")), "failed", "setup", None),
    "has no input": (shell_job("true", input="no-such-input"), "failed", "setup", None),
    "cannot write its output": (shell_job("true", output="/dev/null/out"), "failed", "setup", None),
    "has no module": (shell_job("true", Resources(modules=["no-such"])), "failed", "setup", None),
    "finds its folder empty": (shell_job("touch ran", LATER), "failed", "setup", None),
    "cannot see its folder": (shell_job("touch ran", LATER), "failed", "setup", None),
    "runs out of time": (shell_job("sleep 600", BRIEF), "failed", "time-limit", 143),
    "exits 0 at its time limit": (shell_job(POLITE, BRIEF), "failed", "time-limit", 0),
    "ignores its time limit": (shell_job(DEAF, BRIEF), "failed", "time-limit", 137),
    "exits 0 at its time limit under srun": (shell_job(POLITE, BRIEF, spmd=PAIR), "failed", "time-limit", 0),
    "ignores its time limit under srun": (shell_job(DEAF, BRIEF, spmd=PAIR), "failed", "time-limit", ...),
    SLURMS_CLOCK: (shell_job(POLITE), "failed", "time-limit", ...),
    "runs out of CPU time": (
        shell_job("while :; do :; done", limits=Limits(cpu_time=1)),
        *("failed", "time-limit", 152),
    ),
    "cancelled waiting": (shell_job("touch ran", LATER), "cancelled", "user", None),
    "cancelled running": (shell_job(WAIT), "cancelled", "user", ...),
    "cancelled and exits 0": (shell_job(POLITE), "cancelled", "user", ...),
    "cancelled and exits 0 under srun": (shell_job(POLITE, spmd=PAIR), "cancelled", "user", ...),
    "cancelled and ignores it": (shell_job(DEAF), "cancelled", "user", ...),
    "cancelled once requeued": (shell_job(POLITE, AGAIN), "cancelled", "user", ...),
    "scancelled waiting": (shell_job("touch ran", LATER), "cancelled", "user", None),
    "scancelled and exits 0": (shell_job(POLITE), "cancelled", "user", ...),
    "scancelled and exits 0 under srun": (shell_job(POLITE_ONCE_LOGGED, spmd=PAIR), "cancelled", "user", ...),
    "scancelled once requeued": (shell_job(POLITE, AGAIN), "cancelled", "user", ...),
    "loses its node": (shell_job(POLITE, Resources(queue="frail")), "failed", "node-failure", ...),
    "is preempted": (shell_job(POLITE, Resources(queue="low")), "failed", "preempted", ...),
    WITH_NOTICE: (
        shell_job(POLITE, Resources(queue="warned"), spmd=Spmd(variation="other", processes=1)),
        *("failed", "preempted", ...),
    ),
    "misses its deadline": (
        shell_job(
            "touch ran", Resources(queue="busy", wall_time=60, scheduler_options=["--deadline=now+70"])
        ),
        *("failed", "deadline", None),
    ),
    RERUN: (shell_job(SECOND_TIME, Resources(queue="frail", rerunnable=True)), "finished", None, 0),
    "is requeued": (shell_job(SECOND_TIME, AGAIN), "finished", None, 0),
}
# Only the controller knew of these endings.
UNTRACEABLE = {
    "script is killed",
    "finds its folder empty",
    "cannot see its folder",
    "scancelled waiting",
    "scancelled once requeued",
    "misses its deadline",
}


@dataclass
class Run:
    user: User
    ids: dict
    requeued: dict
    known: dict
    forgotten: dict
    stored: dict


@pytest.fixture(scope="module")
def run(public_folder):
    require("sbatch", "slurmctld", "slurmd", "munged", "mpicc.openmpi", "modulecmd")
    with Sandbox.start(cpus=(64, 64, 1, 1, 1, 1, 1), settings=SETTINGS) as sandbox:
        user = User(Path(tempfile.mkdtemp(dir=public_folder)), sandbox.environment)
        user.run("mpicc.openmpi", user.write("rank-fails.c", RANK_FAILS), "-o", "rank-fails")
        user.run("sbatch", "--partition=busy", "--wrap=sleep 600")
        jobs = {name: job for name, (job, *_) in ENDINGS.items()}
        ids = submit_all(user, jobs, *site(user, "grace = 10\nfile_lag = 2"))
        requeued = interfere(sandbox, user, ids)
        # A copy is asked first, so that the store itself learns nothing while the controller knows.
        user.run("cp", "-r", "--parents", "store/submissions", user.run("mktemp", "-dp.").stdout.strip())
        early = {"JSDL_LRMS_HOME": str(next(user.home.glob("tmp.*/store")))}
        known = statuses(user, "wait", ids, env=early)
        forget(sandbox, user)
        forgotten, stored = statuses(user, "wait", ids), statuses(user, "status", ids, env=early)
    return Run(user, ids, requeued, known, forgotten, stored)


def interfere(sandbox, user, ids):
    """Returns the statuses of the requeued jobs as they wait again."""

    def named(start):
        return {name: id for name, id in ids.items() if start in name}

    def native(name):
        return native_id(user, ids[name])

    def administer(*argv):
        subprocess.run([shutil.which("scontrol"), *argv], env=sandbox.environment, check=True)

    for name, (job, *_) in ENDINGS.items():
        spmd = job.application.spmd
        if WAIT in "".join(job.application.arguments) and not name.startswith("one "):
            await_output(user, ids[name], "ready\n" * (spmd.processes if spmd else 1))
    user.run("scontrol", "update", f"JobId={native(SLURMS_CLOCK)}", "EndTime=now+2")
    user.run("scontrol", "requeue", ",".join(map(native, named("requeue"))))
    until(lambda: all(f"{native(name)} PENDING" in queue(user) for name in named("requeue")))
    requeued = statuses(user, "status", named("requeue"))
    user.jsdl("cancel", *(id for name, id in ids.items() if name.startswith("cancelled")))
    user.run("scancel", *map(native, named("scancelled")))
    administer("update", "NodeName=n4,n7", "State=DOWN", "Reason=broken")
    administer("update", "NodeName=n4,n7", "State=RESUME")
    until(lambda: f"{native(RERUN)} PENDING" in queue(user))
    user.run("sbatch", "--partition=urgent", "--nodes=2", "--wrap=true")
    # With no script there, the folder counts as another, such as a node's own /home.
    (folder(user, ids["finds its folder empty"]) / "job.sh").unlink()
    shutil.rmtree(folder(user, ids["cannot see its folder"]))
    for name in (*named("its folder"), "is requeued", RERUN):
        user.run("scontrol", "update", f"JobId={native(name)}", "StartTime=now+1")
    return requeued


def forget(sandbox, user):
    user.run("scancel", "--me")
    until(lambda: not queue(user))
    sandbox.stop_daemon("slurmctld")
    with (sandbox.folder / "daemons.conf").open("a") as configuration:
        configuration.write("MinJobAge=2\nDebugFlags=NO_CONF_HASH\n")
    sandbox.start_daemon("slurmctld")
    until(lambda: not queue(user, "%i", "--states=all"), timeout=120)


def assert_ending(status, name):
    _, state, reason, exit_code = ENDINGS[name]
    assert (status["state"], status["reason"]) == (state, reason), status
    assert exit_code in (..., status["exit_code"]), status


@pytest.mark.parametrize("name", ENDINGS)
def test_the_ending_while_the_controller_knows_the_job(run, name):
    assert_ending(run.known[name], name)


@pytest.mark.parametrize("name", [name for name in ENDINGS if name not in {*UNTRACEABLE, WITH_NOTICE}])
def test_the_ending_is_the_same_once_the_controller_has_forgotten(run, name):
    assert_ending(run.forgotten[name], name)


@pytest.mark.parametrize("name", sorted(UNTRACEABLE))
def test_a_job_gone_without_evidence_is_unknown(run, name):
    assert run.forgotten[name]["state"] == "unknown"
    assert "forgotten" in run.forgotten[name]["message"]


def test_a_forgotten_job_that_heeded_a_notice_is_known_to_have_been_stopped(run):
    status = run.forgotten[WITH_NOTICE]

    assert (status["state"], status["reason"], status["exit_code"]) == ("failed", "signal", 0)


def test_a_stored_ending_never_changes(run):
    assert run.stored == run.known


def test_a_job_that_never_started_says_so_and_ran_nothing(run):
    for name in ("scancelled waiting", "misses its deadline", "finds its folder empty"):
        assert "never started" in run.known[name]["message"]
    assert not (run.user.home / "ran").exists()


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("has no directory", "/no/such/place"),
        ("has no executable", "no-such-thing"),
        ("has no input", "no-such-input"),
        ("has no module", "module no-such"),
        ("finds its folder empty", "job_folders"),
        ("cannot see its folder", "job_folders"),
        ("crashes", "SEGV"),
    ],
)
def test_the_message_names_the_cause(run, name, words):
    assert words in run.known[name]["message"]


@pytest.mark.parametrize("name", [name for name in ENDINGS if "its time limit" in name])
def test_every_process_gets_term_at_the_time_limit_from_the_script(run, name):
    processes = 2 if "srun" in name else 1
    assert output(run.user, run.ids[name]).split().count("TERM") == processes
    # Slurm's own limit, of a minute, would have given TIMEOUT.
    assert run.known[name]["native_state"] == "FAILED"


def test_a_rerunnable_job_outlasts_its_node(run):
    assert run.known[RERUN]["attempt"] == run.forgotten[RERUN]["attempt"] == 2


def test_a_requeued_job_waits_again_and_counts_its_attempts(run):
    id = run.ids["is requeued"]

    assert {(status["state"], status["attempt"]) for status in run.requeued.values()} == {("pending", 2)}
    assert run.known["is requeued"]["attempt"] == run.forgotten["is requeued"]["attempt"] == 2
    assert output(run.user, id).splitlines() == ["attempt 0", "ready", "TERM", "attempt 1"]
    assert "attempt=1" in output(run.user, id, "record.before-2")
