"""The wall time stops a job as the other times do."""

import os
import signal
import subprocess

import pytest

from jsdl_lrms import Client, DataStaging, Spmd

from ...requirements import require
from .support import FOR_EVER, await_output, ending, job, locally, on, on_slurm, output, started, verdict

# The process that saves is a child of one that dies at once. One rank saves long after the other ends.
SAVES = f"(trap 'sleep $((2 + 5 * JSDL_RANK)); echo saved; exit' TERM; {FOR_EVER}) & wait"
AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


@pytest.fixture
def patient(client, home):
    """Its jobs get a long grace period, and tell their script's process id."""
    (home / "patient.toml").write_text(f'backend = "local"\ngrace = 90\nprologue = "echo $$ >{home}/pid"')
    with Client(site=home / "patient.toml") as patient:
        yield patient


def tell_script(home, number):
    os.kill(int((home / "pid").read_text()), number)


@locally
@pytest.mark.parametrize("variation", [None, "other", "MPICH", "OpenMPI"])
def test_every_process_gets_the_grace_period(patient, home, variation):
    require("mpiexec.mpich", "mpiexec.openmpi")
    launch = {"spmd": Spmd(variation=variation, processes=2), "environment": AS_ROOT} if variation else {}
    count = 2 if variation else 1
    id = started(patient, job(SAVES, application=launch, wall_time=3000), count)
    # As its clock does.
    tell_script(home, signal.SIGALRM)
    assert (ending(patient, id).reason, output(patient, id).count("saved")) == ("time-limit", count)


@locally
def test_a_job_that_was_told_to_stop_just_before_keeps_its_grace_period(patient, home):
    code = "trap '' TERM; until [ -e go ]; do echo ready; sleep 0.2; done; echo saved"
    id = started(patient, job(code, wall_time=3000))
    for number in (signal.SIGTERM, signal.SIGALRM):
        tell_script(home, number)
        await_output(patient, id, "ready", output(patient, id).count("ready") + 3)
    (home / "go").touch()
    assert (ending(patient, id).exit_code, output(patient, id).count("saved")) == (0, 1)


@locally
def test_a_signal_to_the_clocks_sleep_is_not_time_passing(client):
    require("pkill")
    cut_short = 'until pkill -x sleep -P "$(pgrep -d, -P $PPID)"; do :; done'
    id = client.submit(job(f"for _ in {{1..60}}; do {cut_short}; done", wall_time=300)).id
    assert ending(client, id).state == "finished"


@on_slurm
def test_the_event_and_the_stage_out_come_if_slurm_is_first(client, home):
    """Imitated, since the sandbox's KILL comes too soon for a busy machine."""
    reason = 'squeue() { if [[ $* == *%r ]]; then echo TimeLimit; else command squeue "$@"; fi; }'
    (home / "early.toml").write_text(f"backend = 'slurm'\nprologue = '{reason}'")
    code = f"printf half >result; {FOR_EVER}"
    staging = [DataStaging(file_name="result", target=f"file://{home}/kept")]
    with Client(site=home / "early.toml") as early:
        id = started(early, job(code, on("time limit", "complete"), staging=staging, wall_time=3000))
        subprocess.run(["scancel", "--batch", "--signal=TERM", early.status(id)[0].native_id], check=True)
        assert verdict(ending(early, id)) == ("cancelled", "event", "completed")
    assert (home / "kept").read_text() == "half"


@pytest.mark.parametrize("backend", ["pbs"])
def test_the_event_comes_if_pbs_is_first(client):
    id = started(client, job(FOR_EVER, on("time limit", "complete"), wall_time=3000))
    subprocess.run(["qalter", "-l", "walltime=1", client.status(id)[0].native_id], check=True)
    assert verdict(ending(client, id)) == ("cancelled", "event", "completed")
